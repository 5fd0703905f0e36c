#include "tools/wavegate/flag_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace wavegate::command {
namespace {

std::string flagOf(const OptionName &option) {
  static const std::map<std::string_view, const char *> kIrregular{{"defines", "-D"},
                                                                   {"maxima", "--max"},
                                                                   {"output", "-o"},
                                                                   {"role", "--as"},
                                                                   {"source", "SOURCE"}};
  if (const auto found = kIrregular.find(option.name); found != kIrregular.end())
    return found->second;
  const bool isOff = option.value == "false";
  if (option.name == "optimise")
    return isOff ? "-O0" : "-O1";
  std::string flag = fmt::format("--{}{}{}{}", option.party, option.party.empty() ? "" : "-",
                                 isOff ? "no-" : "", option.name);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

} // namespace

std::string spellAsFlag(const OptionName &option) {
  if (option.value.empty() || option.value == "true" || option.value == "false")
    return flagOf(option);
  return fmt::format("{} {}", flagOf(option), option.value);
}

} // namespace wavegate::command
