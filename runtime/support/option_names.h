// A message often names the option that would help. The command, Python and C++ each write an
// option in their own way, so the library asks the front door how.
#pragma once

#include <string>
#include <string_view>

namespace wavegate {

struct OptionName {
  std::string_view name;  ///< In snake case, such as "peer_records".
  std::string_view value; ///< If the advice has one. That of a switch is "true" or "false".
  std::string_view party; ///< "alice" or "bob", where each party has its own.
};

using OptionSpelling = std::string (*)(const OptionName &);

/// For the whole process. Until it is called, an option is written as `name=value`.
void spellOptionsBy(OptionSpelling spelling);

[[nodiscard]] std::string option(std::string_view name, std::string_view value = {},
                                 std::string_view party = {});

} // namespace wavegate
