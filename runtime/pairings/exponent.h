#pragma once

#include "runtime/curves/portable.h"

#include <cstdint>

namespace wavegate::pairings {

/// A public number above zero, as digits that a loop may branch on. The first, which is 1, is left
/// out, and the lowest comes last.
template <unsigned MostBits>
struct Exponent {
  enum class Digits { Binary, Signed };

  Exponent() = default;
  /// Of `length` bytes, the lowest first. Signed digits are the non-adjacent form.
  Exponent(const void *bytes, unsigned length, Digits form) {
    const auto bit = [&](unsigned at) {
      return at / 8 < length ? static_cast<const uint8_t *>(bytes)[at / 8] >> at % 8 & 1 : 0;
    };
    int8_t rising[MostBits + 1] = {};
    for (unsigned at = 0, carry = 0; at <= MostBits; ++at) {
      const unsigned sum = bit(at) + carry;
      const bool borrows = form == Digits::Signed && sum == 1 && bit(at + 1) == 1;
      rising[at] = static_cast<int8_t>(borrows ? -1 : static_cast<int>(sum % 2));
      carry = sum == 2 || borrows;
      count = rising[at] != 0 ? at : count;
    }
    for (unsigned i = 0; i < count; ++i)
      digits[i] = rising[count - 1 - i];
  }

  uint32_t count = 0;
  int8_t digits[MostBits] = {};
};

/// The exponent has binary digits.
template <typename Element, unsigned MostBits>
WAVEGATE_CALLED Element power(const Element &base, const Exponent<MostBits> &exponent) {
  Element result = base;
  WAVEGATE_ROLLED
  for (uint32_t i = 0; i < exponent.count; ++i) {
    result = result.squared();
    if (exponent.digits[i] != 0)
      result = result * base;
  }
  return result;
}

/// A number that may be secret: 32-bit words, the lowest first.
struct SecretNumber {
  const uint32_t *words;
  uint32_t count;
};

/// In constant time. A multiple of a point is such a power too.
template <typename Element, typename Square, typename Multiply>
WAVEGATE_PORTABLE Element secretPower(Element result, const Element &base, SecretNumber exponent,
                                      const Square &square, const Multiply &multiply) {
  WAVEGATE_ROLLED
  for (uint32_t bit = 32 * exponent.count; bit-- > 0;) {
    result = square(result);
    result.assignIf(exponent.words[bit / 32] >> bit % 32 & 1, multiply(result, base));
  }
  return result;
}

} // namespace wavegate::pairings
