#include "tools/wavegate/completion.h"

#include <CLI/CLI.hpp>

namespace wavegate::command {
namespace {

std::string valuesOf(std::string type) {
  if (type == "FILE" || type == "OUT" || type == "DIR")
    return type == "DIR" ? ":folders\n" : ":files\n";
  const bool isChoice = type.find('|') != std::string::npos;
  std::ranges::replace(type, '|', '\n');
  return isChoice ? type + '\n' : "";
}

} // namespace

std::string completions(const CLI::App &root, const std::string &subcommand,
                        const std::string &previous, const std::string &current) {
  const auto chosen =
      root.get_subcommands([&](const CLI::App *each) { return each->get_name() == subcommand; });
  const CLI::App &app = chosen.empty() ? root : *chosen.front();
  if (const CLI::Option *option =
          previous.starts_with('-') ? app.get_option_no_throw(previous) : nullptr;
      option != nullptr && option->get_expected_min() > 0)
    return valuesOf(option->get_type_name());
  if (!current.starts_with('-') && app.get_option_no_throw("SOURCE") != nullptr)
    return ":files\n";
  std::string lines;
  if (!current.starts_with('-') && chosen.empty()) {
    for (const CLI::App *each : root.get_subcommands(nullptr))
      lines += fmt::format("{}\t{}\n", each->get_name(), each->get_description());
    return lines;
  }
  for (const CLI::Option *option : app.get_options()) {
    for (const std::string &name : option->get_snames())
      lines += fmt::format("-{}\t{}\n", name, option->get_description());
    for (const std::string &name : option->get_lnames())
      lines += fmt::format("--{}\t{}\n", name, option->get_description());
  }
  return lines;
}

} // namespace wavegate::command
