#include "runtime/plan/link_speed.h"

#include "runtime/support/error.h"
#include "runtime/support/option_names.h"

#include <array>
#include <charconv>
#include <optional>
#include <span>

namespace wavegate::plan {
namespace {

struct Unit {
  std::string_view name;
  double size;
};
/// Rising. Case counts, since MB/s and mb/s are not Mb/s.
constexpr std::array kRateUnits = {Unit{"b/s", 1}, Unit{"kb/s", 1e3}, Unit{"Mb/s", 1e6},
                                   Unit{"Gb/s", 1e9}, Unit{"Tb/s", 1e12}};
constexpr std::array kTimeUnits = {Unit{"us", 1e-6}, Unit{"ms", 1e-3}, Unit{"s", 1}};

std::string_view withoutSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

/// A decimal number with no sign or exponent, and then one of the units.
std::optional<double> quantityOf(std::string_view text, std::span<const Unit> units) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error == std::errc() && end == digits.data() + digits.size())
    for (const Unit &unit : units)
      if (withoutSpaces(text.substr(digits.size())) == unit.name)
        return number * unit.size;
  return std::nullopt;
}

std::string inLargestUnit(double quantity, std::span<const Unit> units) {
  while (units.size() > 1 && quantity < 0.9995 * units.back().size)
    units = units.first(units.size() - 1);
  return fmt::format("{:.3g} {}", quantity / units.back().size, units.back().name);
}

} // namespace

LinkSpeed LinkSpeed::parse(std::string_view text) {
  if (text == "loopback")
    return kLoopback;
  const size_t comma = text.find(',');
  if (comma == std::string_view::npos || comma != text.rfind(','))
    fail(Fault::Usage,
         "{} takes a rate and a round trip, such as 1Gb/s,10ms, or loopback; not '{}'",
         option("link"), text);
  const std::string_view rateText = withoutSpaces(text.substr(0, comma));
  const std::string_view timeText = withoutSpaces(text.substr(comma + 1));
  const std::optional<double> rate = quantityOf(rateText, kRateUnits);
  const std::optional<double> time = quantityOf(timeText, kTimeUnits);
  if (!rate)
    fail(Fault::Usage, "{}: the rate is a number of kb/s, Mb/s, Gb/s or Tb/s, not '{}'{}",
         option("link"), rateText,
         rateText.ends_with("B/s") ? "; it counts bits, of which a byte has 8" : "");
  if (!time)
    fail(Fault::Usage, "{}: the round trip is a number of s, ms or us, not '{}'", option("link"),
         timeText);
  if (!LinkSpeed{*rate, *time}.isPlausible())
    fail(Fault::Usage, "{} takes 1 kb/s to 100 Tb/s, and a round trip of at most 60 s; not '{}'",
         option("link"), text);
  return {*rate, *time};
}

std::string LinkSpeed::format() const {
  if (*this == kLoopback)
    return "loopback";
  return inLargestUnit(bitsPerSecond, kRateUnits) + ", " +
         inLargestUnit(roundTripSeconds, kTimeUnits);
}

bool LinkSpeed::isPlausible() const {
  return bitsPerSecond >= 1e3 && bitsPerSecond <= 100e12 && roundTripSeconds >= 0 &&
         roundTripSeconds <= 60;
}

} // namespace wavegate::plan
