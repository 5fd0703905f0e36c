#pragma once

#include "runtime/curves/natural.h"
#include "runtime/curves/ristretto255.h"

#include <sodium/utils.h>

#include <span>

namespace wavegate::curves {

/// A secret multiplier of ristretto255. It is below the group's order, and is wiped at its end.
class Scalar {
public:
  /// Uniform, and not zero.
  [[nodiscard]] static Scalar draw();
  /// Of a little-endian number, which it reduces.
  explicit Scalar(std::span<const uint8_t, 32> bytes);
  Scalar(const Scalar &) = delete;
  Scalar &operator=(const Scalar &) = delete;
  ~Scalar() { sodium_memzero(&number_, sizeof number_); }

  [[nodiscard]] Scalar inverse() const;

  /// These are for a back end, which wipes what it copies.
  [[nodiscard]] const uint8_t *exposeBytes() const {
    return reinterpret_cast<const uint8_t *>(number_.limbs);
  }
  template <unsigned Bits>
  void exposeDigits(SignedDigits<Bits> &result) const {
    unsigned carry = 0;
    for (unsigned place = 0; place < SignedDigits<Bits>::kCount; ++place) {
      unsigned digit = carry;
      for (unsigned k = 0; k < Bits; ++k)
        digit += (byteOf(number_, (place * Bits + k) / 8) >> (place * Bits + k) % 8 & 1) << k;
      carry = (digit + (1U << (Bits - 1))) >> Bits;
      result.digits[place] = static_cast<int8_t>(digit - (carry << Bits));
    }
  }

private:
  using Number = Natural256<uint64_t>;
  explicit Scalar(const Number &number) : number_(number) {}

  Number number_;
};

} // namespace wavegate::curves
