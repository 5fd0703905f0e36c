#include "runtime/plan/link_speed.h"

#include "runtime/support/error.h"
#include "runtime/support/option_names.h"

#include <array>
#include <charconv>
#include <optional>
#include <span>
#include <vector>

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

double rateOf(std::string_view text) {
  const std::optional<double> rate = quantityOf(text, kRateUnits);
  if (!rate)
    fail(Fault::Usage, "{}: the rate is a number of kb/s, Mb/s, Gb/s or Tb/s, not '{}'{}",
         option("link"), text,
         text.ends_with("B/s") ? "; it counts bits, of which a byte has 8" : "");
  return *rate;
}

std::string prefixOf(Party sender) { return fmt::format("from-{}=", keyOf(sender)); }

/// One rate for both directions, or one for each sender, in any order.
std::optional<ByParty<double>> ratesOf(std::span<const std::string_view> parts) {
  if (parts.size() == 1 && parts[0].find('=') == std::string_view::npos)
    return ByParty<double>{rateOf(parts[0]), rateOf(parts[0])};
  ByParty<double> rates;
  for (const Party sender : kParties) {
    const std::string prefix = prefixOf(sender);
    const auto part = std::ranges::find_if(
        parts, [&](std::string_view each) { return each.starts_with(prefix); });
    if (parts.size() != kParties.size() || part == parts.end())
      return std::nullopt;
    rates[sender] = rateOf(withoutSpaces(part->substr(prefix.size())));
  }
  return rates;
}

} // namespace

LinkSpeed LinkSpeed::withoutLimit() const { return {kLoopback.slowerRate(), roundTripSeconds}; }

LinkSpeed LinkSpeed::parse(std::string_view text) {
  if (text == "loopback")
    return kLoopback;
  std::vector<std::string_view> rateTexts;
  std::string_view timeText = text;
  for (size_t comma = 0; (comma = timeText.find(',')) != std::string_view::npos;
       timeText.remove_prefix(comma + 1))
    rateTexts.push_back(withoutSpaces(timeText.substr(0, comma)));
  timeText = withoutSpaces(timeText);
  const std::optional<ByParty<double>> rates = ratesOf(rateTexts);
  if (!rates)
    fail(Fault::Usage,
         "{} takes a rate and a round trip, such as 1Gb/s,10ms or "
         "from-alice=1Gb/s,from-bob=50Mb/s,10ms, or loopback; not '{}'",
         option("link"), text);
  const std::optional<double> time = quantityOf(timeText, kTimeUnits);
  if (!time)
    fail(Fault::Usage, "{}: the round trip is a number of s, ms or us, not '{}'", option("link"),
         timeText);
  const LinkSpeed speed(rates->alice, rates->bob, *time);
  if (!speed.isPlausible())
    fail(Fault::Usage, "{} takes 1 kb/s to 100 Tb/s, and a round trip of at most 60 s; not '{}'",
         option("link"), text);
  return speed;
}

std::string LinkSpeed::format() const {
  if (*this == kLoopback)
    return "loopback";
  std::string rates = inLargestUnit(bitsPerSecond.alice, kRateUnits);
  if (const std::string bobs = inLargestUnit(bitsPerSecond.bob, kRateUnits); bobs != rates)
    rates = prefixOf(Party::Alice) + rates + ", " + prefixOf(Party::Bob) + bobs;
  return rates + ", " + inLargestUnit(roundTripSeconds, kTimeUnits);
}

bool LinkSpeed::isPlausible() const {
  const auto isRate = [](double rate) { return rate >= 1e3 && rate <= 100e12; };
  return isRate(bitsPerSecond.alice) && isRate(bitsPerSecond.bob) && roundTripSeconds >= 0 &&
         roundTripSeconds <= 60;
}

} // namespace wavegate::plan
