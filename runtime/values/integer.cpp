#include "runtime/values/integer.h"

#include "runtime/values/lines.h"

#include <openssl/bn.h>

#include <bit>
#include <charconv>

namespace wavegate::values {
namespace {

/// Given valid arguments, BIGNUM functions fail only for want of memory.
template <typename Result>
Result check(Result result) {
  return result ? result : throw std::bad_alloc();
}

auto newNumber() {
  return std::unique_ptr<BIGNUM, void (*)(BIGNUM *)>(check(BN_new()), BN_clear_free);
}

constexpr uint32_t kLimbBits = 64;

/// The number that some digits spell, less 0 or 1. Most fit in a word, and need no allocation.
class Magnitude {
public:
  Magnitude(std::string_view digits, bool isHex, bool less) {
    if (std::from_chars(digits.begin(), digits.end(), small_, isHex ? 16 : 10).ec == std::errc()) {
      small_ -= less;
      return;
    }
    SecretVector<char> text(digits.size() + 1);
    digits.copy(text.data(), digits.size());
    BIGNUM *number = large_.emplace(newNumber()).get();
    check((isHex ? BN_hex2bn : BN_dec2bn)(&number, text.data()));
    check(BN_sub_word(number, less));
  }

  [[nodiscard]] size_t width() const {
    return large_ ? BN_num_bits(large_->get()) : std::bit_width(small_);
  }

  [[nodiscard]] uint64_t limbAt(uint32_t firstBit) const {
    uint64_t limb = large_ || firstBit > 0 ? 0 : small_;
    for (uint32_t i = kLimbBits; large_ && i-- > 0;)
      limb = 2 * limb + BN_is_bit_set(large_->get(), static_cast<int>(firstBit + i));
    return limb;
  }

private:
  uint64_t small_ = 0;
  std::optional<decltype(newNumber())> large_;
};

} // namespace

void appendInteger(std::string_view text, const Type &type, const Place &place, PackedBits &bits) {
  const bool hasMinus = text.starts_with('-');
  text.remove_prefix(hasMinus || text.starts_with('+'));
  const bool isHex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(isHex ? 2 : 0);
  if (!consistsOf(
          text, [&](char c) { return isDigit(c) || (isHex && isLetter(c) && toUpper(c) <= 'F'); }))
    place.refuse("expected an integer, in decimal or after 0x, without a fraction or an exponent");
  const size_t mostBits = std::max(type.bits, plan::kMaxScalarBits);
  // A digit is worth over three bits, so a number that is cut here is still too wide.
  text = text.substr(std::min(text.find_first_not_of('0'), text.size() - 1), mostBits / 3);
  // The bits of -n are those of n - 1, inverted.
  const bool isNegative = hasMinus && text != "0";
  const Magnitude pattern(text, isHex, isNegative);
  const size_t width = pattern.width() + (type.isSigned() && text != "0");
  const char *name = type.isSigned() ? "Int" : "UInt";
  if (isNegative && !type.isSigned())
    place.refuse("the value is negative, but UInt<{}> is unsigned", type.bits);
  if (width > type.bits && type.form == Form::Decimal)
    place.refuse("the value is too large for Decimal<{}, {}>", type.bits, type.places);
  if (width > type.bits)
    place.refuse("the value needs {0}{1} bits{2}, but {3}<{4}> has {4}",
                 width > mostBits ? "more than " : "", std::min(width, mostBits),
                 type.isSigned() ? " with its sign" : "", name, type.bits);
  for (uint32_t first = 0; first < type.bits; first += kLimbBits)
    bits.append(pattern.limbAt(first) ^ -uint64_t{isNegative},
                std::min(type.bits - first, kLimbBits));
}

std::string formatInteger(std::span<const uint8_t> bits, bool isSigned, bool inHexadecimal) {
  const bool isNegative = isSigned && !bits.empty() && bits.back() != 0;
  if (bits.size() <= kLimbBits && !inHexadecimal) {
    uint64_t value = -uint64_t{isNegative};
    for (size_t i = bits.size(); i-- > 0;)
      value = 2 * value + bits[i];
    return isNegative ? std::to_string(static_cast<int64_t>(value)) : std::to_string(value);
  }
  const auto number = newNumber();
  // From the top, so that the number is allocated once.
  for (size_t i = bits.size(); i-- > 0;)
    if ((bits[i] != 0) != isNegative)
      check(BN_set_bit(number.get(), static_cast<int>(i)));
  check(BN_add_word(number.get(), isNegative));
  const auto release = [](char *digits) { OPENSSL_free(digits); };
  std::string text = std::unique_ptr<char, decltype(release)>(
                         check((inHexadecimal ? BN_bn2hex : BN_bn2dec)(number.get())))
                         .get();
  for (char &digit : text)
    digit |= 'a' - 'A'; // Decimal digits have this bit already.
  if (inHexadecimal)
    text = fmt::format("0x{:0>{}}", text.substr(text.size() > 1 && text[0] == '0'),
                       std::max<size_t>((bits.size() + 3) / 4, 1));
  return isNegative ? '-' + text : text;
}

std::string_view wholeNumber(std::string_view text, const Place &place,
                             SecretVector<char> &digits) {
  std::string_view rest = text.substr(text.starts_with('-') || text.starts_with('+'));
  const std::string_view whole = takeDigits(rest);
  if (whole.empty())
    place.refuse("expected an integer, in plain digits");
  if (rest.empty() || toUpper(rest.front()) == 'X')
    return text;
  digits.assign(text.begin(), whole.end());
  const char mark = rest.front();
  rest.remove_prefix(mark == '.' || mark == ',');
  std::string_view fraction = takeDigits(rest);
  if (rest.empty() && fraction.size() == 3 && whole.size() <= 3)
    place.refuse("the '{}' could mark thousands or decimals; save plain digits", mark);
  if (rest.size() > 1 && toUpper(rest.front()) == 'E') {
    size_t exponent = 0;
    const auto [end, error] =
        std::from_chars(rest.data() + 1 + (rest[1] == '+'), rest.end(), exponent);
    if (error != std::errc() || end != rest.end())
      place.refuse("the number has a fraction, or a wrong exponent; scale the values to integers");
    // Digits that are not shown may have been rounded away. R hides only zeros, where that is
    // shorter.
    const bool isFromR =
        rest.starts_with("e+") && text.end() - whole.end() < std::ptrdiff_t(exponent);
    constexpr size_t kExactDigits = 15; // Of a double.
    if (exponent >= kExactDigits || (exponent > fraction.size() && !isFromR))
      place.refuse("the number has an exponent, and may have lost digits; save it in full");
    for (size_t i = 0; i < exponent; ++i)
      digits.push_back(i < fraction.size() ? fraction[i] : '0');
    fraction.remove_prefix(std::min(exponent, fraction.size()));
  } else if (!rest.empty()) {
    place.refuse("expected an integer, in plain digits with no groups or unit");
  }
  if (fraction.find_first_not_of('0') != std::string_view::npos)
    place.refuse("the number has a fraction; scale the values to integers");
  return {digits.data(), digits.size()};
}

} // namespace wavegate::values
