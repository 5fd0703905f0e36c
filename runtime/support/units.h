#pragma once

#include <string>

namespace wavegate {

/// Three digits and a decimal prefix: "8.80 GB" for the unit "B".
[[nodiscard]] std::string formatQuantity(double amount, const char *unit);

/// "12 s", "3 min 05 s" or "2 h 10 min".
[[nodiscard]] std::string formatDuration(double seconds);

} // namespace wavegate
