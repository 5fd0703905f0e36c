#include "runtime/support/units.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace wavegate {

std::string formatQuantity(double amount, const char *unit) {
  constexpr std::array kPrefixes{"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  for (; amount >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix)
    amount /= 1000;
  const int decimals = prefix == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", amount, decimals, kPrefixes[prefix], unit);
}

std::string formatDuration(double seconds) {
  const long long whole = std::llround(seconds);
  if (whole < 60)
    return fmt::format("{} s", whole);
  if (whole < 3600)
    return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

} // namespace wavegate
