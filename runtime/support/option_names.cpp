#include "runtime/support/option_names.h"

#include <fmt/core.h>

#include <atomic>

namespace wavegate {
namespace {

std::string asAssignment(const OptionName &option) {
  return fmt::format("{}{}{}", option.name, option.value.empty() ? "" : "=", option.value);
}

std::atomic<OptionSpelling> optionSpelling = asAssignment;

} // namespace

void spellOptionsBy(OptionSpelling spelling) { optionSpelling = spelling; }

std::string option(std::string_view name, std::string_view value, std::string_view party) {
  return optionSpelling.load()({name, value, party});
}

} // namespace wavegate
