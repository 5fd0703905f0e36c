// The subcommands of the command line. docs/command-line.md is its manual.

#include "compiler/bundled.h"
#include "compiler/compile.h"
#include "compiler/program_source.h"
#include "tools/wavegate/commands.h"
#include "tools/wavegate/completion.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/flag_names.h"
#include "tools/wavegate/interruption.h"

#include <CLI/CLI.hpp>
#include <fmt/ranges.h>

namespace wavegate::command {
namespace {

void addCompile(CLI::App &app, CompileArguments &arguments) {
  addSource(app, arguments.source);
  CLI::Option *output =
      addText(app, "-o,--output", "OUT", arguments.output,
              "Where to write; by default NAME.plan for a plan, and standard output for text");
  CLI::Option *emit = app.add_option("--emit", arguments.emit, "What to write; a plan by default")
                          ->type_name("plan|llvm|shdl|bristol");
  app.add_flag("--shallow", arguments.isShallow,
               "Build the plan for few rounds on shares, at the price of more gates");
  app.add_flag("--reveal-outputs", arguments.revealsOutputs,
               "Accept that a Bristol circuit gives every output to both parties");
  addText(app, "--dump-after", fmt::format("{}", fmt::join(compiler::passNames(), "|")),
          arguments.dumpAfter, "Print the program as this pass leaves it")
      ->excludes(output, emit);
  app.callback([&] { compile(arguments); });
}

void addInspect(CLI::App &app, InspectArguments &arguments) {
  addSource(app, arguments.source);
  addSchedule(app, arguments.source);
  addJson(app, arguments.json);
  addGarbler(app, arguments.source);
  addChoice(app, arguments, "Show what a run would choose on this link, as 1Gb/s,10ms");
  addPairs(app, arguments);
  addTuning(app, arguments, "Where that run's gates would be; also ALICE,BOB");
  app.add_flag("--stages", arguments.showsStages, "Also show each stage, and the stored wires");
  addText(app, "--html", "FILE", arguments.html, "Also draw the plan, in one page for a browser");
  app.callback([&] { inspect(arguments); });
}

void addBench(CLI::App &app, BenchArguments &arguments) {
  addSource(app, arguments.source, false);
  addJson(app, arguments.json);
  addTuning(app, arguments, "By default, each back end that is usable");
  addText(app, "--instruction-set", "NAME", arguments.instructionSet,
          "Of the CPU back end, such as aes-ni; by default the fastest");
  addSchedule(app, arguments.source);
  app.callback([&] { runBench(arguments); });
}

void addKeygen(CLI::App &app, std::string &path) {
  app.add_option("-o,--output", path, "The new key's file")->type_name("FILE")->required();
  app.callback([&] {
    const DeferredStop stop(DeferredStop::Work::Finishes);
    printResult(session::makeKey(path) + "\n");
  });
}

void addList(CLI::App &app, std::optional<std::string> &name) {
  addText(app, "NAME", "", name, "Print this program's source, to read or to change");
  app.callback([&] {
    printResult(name ? compiler::sourceOfBundled(libraryFolder(), *name)
                     : compiler::describeBundled(libraryFolder()));
  });
}

void parseAndRun(const std::vector<std::string> &words) {
  CLI::App app("Private two-party computation with garbled circuits and secret sharing",
               "wavegate");
  bool wantsVersion = false;
  CompileArguments compileArguments;
  InspectArguments inspectArguments;
  RunArguments simulateArguments;
  RunArguments runArguments;
  RunArguments intersectArguments;
  BenchArguments benchArguments;
  std::string keyPath;
  std::optional<std::string> listedName;
  app.add_flag("--version", wantsVersion, "Print the version, and the back ends that are usable");
  app.require_subcommand(0, 1);
  addList(*app.add_subcommand("list", "Describe the programs that run by name"), listedName);
  addCompile(*app.add_subcommand("compile", "Compile to a plan, LLVM IR or one circuit"),
             compileArguments);
  addInspect(*app.add_subcommand("inspect", "Show who learns what, and what a run costs"),
             inspectArguments);
  addRunOptions(
      *app.add_subcommand("simulate", "Run in the clear, with both inputs")->callback([&] {
        simulate(simulateArguments);
      }),
      simulateArguments, RunCommand::Simulate);
  addRunOptions(*app.add_subcommand("run", "Run privately, as one party or as both")->callback([&] {
    run(runArguments);
  }),
                runArguments, RunCommand::Run);
  addIntersectOptions(
      *app.add_subcommand("intersect", "Find what two private sets share")->callback([&] {
        intersect(intersectArguments);
      }),
      intersectArguments);
  addBench(*app.add_subcommand("bench",
                               "Measure garbling, evaluating, triples, oblivious transfer, curves "
                               "and the link; or SOURCE's gates"),
           benchArguments);
  addKeygen(*app.add_subcommand("keygen", "Make a key, and print its fingerprint"), keyPath);
  addAuthority(
      *app.add_subcommand("authority", "Issue and revoke the credentials of a consortium"));

  if (words.size() == 4 && words[0] == "--complete")
    printResult(completions(app, words[1], words[2], words[3]));
  else if (const std::optional<std::string> help = parse(app, words))
    printResult(*help);
  else if (wantsVersion)
    printVersion();
  else if (app.get_subcommands().empty())
    fail(Fault::Usage, "give one of list, compile, inspect, simulate, run, intersect, bench, "
                       "keygen and authority; see "
                       "'wavegate --help'");
}

} // namespace

std::filesystem::path libraryFolder() {
  std::error_code unknown;
  return std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path().parent_path() /
         "share/wavegate";
}

std::shared_ptr<session::Source> loadSource(const SourceArguments &arguments) {
  return compiler::loadSource(arguments.path, arguments.options, {{libraryFolder()}});
}

} // namespace wavegate::command

int main(int argc, char **argv) {
  using namespace wavegate::command;
  try {
    reserveStandardStreams();
    handleSignals();
    wavegate::spellOptionsBy(spellAsFlag);
    parseAndRun({argv + 1, argv + argc});
    return 0;
  } catch (...) {
    printFailure(std::current_exception());
    // Not exit(): a compiler whose peer has left may still be running.
    std::_Exit(static_cast<int>(wavegate::asError(std::current_exception()).fault()));
  }
}
