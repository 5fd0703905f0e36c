#include "runtime/values/integer.h"

#include "runtime/plan/type.h"
#include "runtime/values/lines.h"

#include <fmt/core.h>
#include <openssl/bn.h>
#include <openssl/crypto.h>

#include <new>

namespace wavegate::values {
namespace {

/// A digit is worth more than three bits.
constexpr size_t kMostDigits = plan::kMaxScalarBits / 3;

/// Given valid arguments, BIGNUM functions fail only for want of memory.
template <typename Result>
Result check(Result result) {
  if (!result)
    throw std::bad_alloc();
  return result;
}

bool isHexDigit(char c) { return isDigit(c) || (toUpper(c) >= 'A' && toUpper(c) <= 'F'); }

} // namespace

Integer::Integer() : pattern_(check(BN_new()), BN_clear_free) {}

std::optional<Integer> Integer::parse(std::string_view text) {
  const bool minus = text.starts_with('-');
  text.remove_prefix(minus || text.starts_with('+'));
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  text.remove_prefix(hex ? 2 : 0);
  if (!consistsOf(text, [hex](char c) { return hex ? isHexDigit(c) : isDigit(c); }))
    return std::nullopt;
  Integer result;
  const size_t start = text.find_first_not_of('0');
  if (start == std::string_view::npos)
    return result;
  text = text.substr(start, kMostDigits);
  SecretVector<char> digits(text.size() + 1);
  text.copy(digits.data(), text.size());
  BIGNUM *pattern = result.pattern_.get();
  check(hex ? BN_hex2bn(&pattern, digits.data()) : BN_dec2bn(&pattern, digits.data()));
  result.negative_ = minus;
  check(BN_sub_word(pattern, minus));
  return result;
}

Integer Integer::fromBits(std::span<const uint8_t> bits, bool isSigned) {
  Integer result;
  result.negative_ = isSigned && !bits.empty() && bits.back() != 0;
  // From the top, so that the number is allocated once.
  for (size_t i = bits.size(); i-- > 0;)
    if ((bits[i] != 0) != result.negative_)
      check(BN_set_bit(result.pattern_.get(), static_cast<int>(i)));
  return result;
}

size_t Integer::width(bool isSigned) const {
  const size_t count = BN_num_bits(pattern_.get());
  return count + (isSigned && (negative_ || count > 0));
}

void Integer::appendBits(size_t count, SecretBits &bits) const {
  for (size_t i = 0; i < count; ++i)
    bits.push_back(BN_is_bit_set(pattern_.get(), static_cast<int>(i)) ^ negative_);
}

std::string Integer::magnitude(char *(*print)(const BIGNUM *)) const {
  const Number number(check(BN_dup(pattern_.get())), BN_clear_free);
  check(BN_add_word(number.get(), negative_));
  const auto release = [](char *digits) { OPENSSL_free(digits); };
  return std::unique_ptr<char, decltype(release)>(check(print(number.get()))).get();
}

std::string Integer::decimal() const { return (negative_ ? "-" : "") + magnitude(BN_bn2dec); }

std::string Integer::hexadecimal(size_t digits) const {
  std::string text = magnitude(BN_bn2hex);
  text.erase(0, text.find_first_not_of('0'));
  for (char &digit : text)
    digit |= 'a' - 'A'; // Decimal digits have this bit already.
  return fmt::format("{}0x{:0>{}}", negative_ ? "-" : "", text, std::max<size_t>(digits, 1));
}

} // namespace wavegate::values
