// The subcommands of `authority`.
#include "runtime/membership/authority.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"

#include <CLI/CLI.hpp>

namespace wavegate::command {
namespace {

struct AuthorityArguments {
  std::string folder;
  std::string output;
  membership::Authority::Terms terms;
  std::vector<std::string> credentials;
};

} // namespace

void addAuthority(CLI::App &app) {
  using membership::Authority;
  const auto given = std::make_shared<AuthorityArguments>();
  const auto addCommand = [&](const char *name, const char *description,
                              const char *aboutOutput = nullptr) {
    CLI::App *command = app.add_subcommand(name, description);
    command->add_option("DIR", given->folder, "The authority's folder")
        ->type_name("DIR")
        ->required();
    if (aboutOutput != nullptr)
      command->add_option("-o,--output", given->output, aboutOutput)->type_name("FILE")->required();
    return command;
  };
  app.require_subcommand(1);

  addCommand("init", "Make an authority, and print its public key")->callback([given] {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    printResult(Authority::create(given->folder).name() + '\n');
  });

  CLI::App *issue =
      addCommand("issue", "Make a member's credential, and print its id", "The new credential");
  issue->add_option("--role", given->terms.role, "A class of members, or one lab's name")
      ->type_name("ROLE")
      ->required();
  takingCount(issue->add_option("--months", given->terms.months,
                                "How long it holds, with this month; 12 by default"),
              "N", 1, membership::kMaxMonths);
  takingCount(issue->add_option("--pseudonyms", given->terms.pseudonyms,
                                "The runs in a month that cannot be linked; 32 by default"),
              "N", 1, membership::kMaxPseudonyms);
  issue->callback([given] {
    given->terms.first = membership::periodAt(std::time(nullptr));
    printResult(Authority(given->folder).issue(given->terms, given->output) + '\n');
  });

  CLI::App *revoke = addCommand("revoke", "Revoke credentials, and write the list of all so far",
                                "The new list, which members give as --revoked");
  revoke->add_option("CREDENTIAL", given->credentials, "Its id, or its file")->type_name("FILE");
  revoke->callback([given] {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    Authority(given->folder).revoke(given->credentials, given->output);
  });
}

} // namespace wavegate::command
