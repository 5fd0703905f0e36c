#include "runtime/values/fraction.h"

#include "runtime/values/integer.h"
#include "runtime/values/lines.h"

#include <bit>
#include <charconv>
#include <cmath>

namespace wavegate::values {
namespace {

/// A number's magnitude, as its text has it.
struct Numeral {
  std::string_view whole;    ///< Less the zeros in front.
  std::string_view fraction; ///< Less the zeros behind.
  int64_t exponent = 0;

  [[nodiscard]] bool isBelowOne() const {
    return (whole.empty() ? -static_cast<int64_t>(fraction.find_first_not_of('0'))
                          : std::ssize(whole)) <= -exponent;
  }
};

/// Removes a sign, and returns whether it was a minus.
bool takeSign(std::string_view &text) {
  const bool isNegative = text.starts_with('-');
  text.remove_prefix(isNegative || text.starts_with('+'));
  return isNegative;
}

Numeral numeralOf(std::string_view text, const Place &place) {
  // No file has the digits to make up for a larger one.
  constexpr int64_t kLargestExponent = int64_t{1} << 40;
  Numeral numeral{takeDigits(text)};
  text.remove_prefix(text.starts_with('.'));
  numeral.fraction = takeDigits(text);
  bool isValid = !numeral.whole.empty() || !numeral.fraction.empty();
  if (!text.empty() && toUpper(text.front()) == 'E') {
    text.remove_prefix(1);
    const bool isNegative = takeSign(text);
    const std::string_view digits = takeDigits(text);
    for (const char digit : digits)
      numeral.exponent = std::min(10 * numeral.exponent + (digit - '0'), kLargestExponent);
    numeral.exponent *= isNegative ? -1 : 1;
    isValid &= !digits.empty();
  }
  if (!isValid || !text.empty())
    place.refuse("expected a number such as -0.25 or 5e-8, with no groups or unit");
  numeral.whole.remove_prefix(std::min(numeral.whole.find_first_not_of('0'), numeral.whole.size()));
  numeral.fraction = numeral.fraction.substr(0, numeral.fraction.find_last_not_of('0') + 1);
  return numeral;
}

template <typename Float, typename Word>
Word nearest(std::string_view magnitude, const Place &place) {
  if (isAnyName(magnitude, {"inf", "infinity"}))
    return std::bit_cast<Word>(std::numeric_limits<Float>::infinity());
  if (isAnyName(magnitude, {"nan"}))
    return std::bit_cast<Word>(std::numeric_limits<Float>::quiet_NaN());
  const Numeral numeral = numeralOf(magnitude, place);
  Float value = 0;
  // A number that rounds to zero counts as out of range too, and leaves `value` alone.
  if (std::from_chars(magnitude.begin(), magnitude.end(), value).ec != std::errc() &&
      !numeral.isBelowOne())
    place.refuse("the value is too large for Float{}, which holds up to {}", 8 * sizeof(Float),
                 std::numeric_limits<Float>::max());
  return std::bit_cast<Word>(value);
}

template <typename Float>
std::string shortest(Float value) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> room;
  const std::string text(room.data(), std::to_chars(room.begin(), room.end(), value).ptr);
  return std::isinf(value) || holdsAny(text, ".e") ? text : text + ".0";
}

} // namespace

void appendDecimal(std::string_view text, const Type &type, const Place &place,
                   SecretVector<char> &digits, PackedBits &bits) {
  digits.assign(1, takeSign(text) ? '-' : '+');
  const Numeral numeral = numeralOf(text, place);
  digits.insert(digits.end(), numeral.whole.begin(), numeral.whole.end());
  digits.insert(digits.end(), numeral.fraction.begin(), numeral.fraction.end());
  int64_t places = std::ssize(numeral.fraction) - numeral.exponent;
  for (; digits.back() == '0'; --places)
    digits.pop_back();
  if (digits.size() == 1)
    return bits.resize(bits.size() + type.bits);
  if (places > type.places)
    place.refuse("the value has {} decimal place{}, but Decimal<{}, {}> has {}; round it, or give "
                 "the program more places",
                 places, places == 1 ? "" : "s", type.bits, type.places, type.places);
  // With as many zeros as the type has bits, it is too large already.
  digits.insert(digits.end(), std::min<int64_t>(type.places - places, type.bits), '0');
  appendInteger({digits.data(), digits.size()}, type, place, bits);
}

std::string formatDecimal(std::span<const uint8_t> bits, uint32_t places) {
  std::string text = formatInteger(bits, true, false);
  const size_t sign = text.starts_with('-');
  if (const size_t digits = text.size() - sign; digits <= places)
    text.insert(sign, places + 1 - digits, '0');
  return places == 0 ? text : text.insert(text.size() - places, ".");
}

void appendFloat(std::string_view text, const Type &type, const Place &place, PackedBits &bits) {
  const bool isNegative = takeSign(text);
  bits.append(type.bits == 32 ? nearest<float, uint32_t>(text, place)
                              : nearest<double, uint64_t>(text, place),
              type.bits - 1);
  bits.append(isNegative, 1);
}

std::string formatFloat(std::span<const uint8_t> bits) {
  const uint64_t word = PackedBits(bits).read(0, bits.size());
  return bits.size() == 32 ? shortest(std::bit_cast<float>(static_cast<uint32_t>(word)))
                           : shortest(std::bit_cast<double>(word));
}

} // namespace wavegate::values
