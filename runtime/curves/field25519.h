#pragma once

#include "runtime/curves/natural.h"

namespace wavegate::curves {

/// An integer modulo p = 2^255 - 19. It takes constant time.
template <typename Limb>
struct Field25519 {
  using Number = Natural256<Limb>;
  using Mask = Limb;
  static constexpr unsigned kLimbs = 32 / sizeof(Limb);
  static constexpr unsigned kTopBit = Number::kLimbBits - 1;

  /// From its four quarters, with the highest first.
  WAVEGATE_PORTABLE static Field25519 of(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return {natural256<Limb>(a, b, c, d)};
  }
  WAVEGATE_PORTABLE static Mask maskFor(uint32_t bit) { return maskOf<Limb>(bit); }

  /// The value of `low` + `high`·2^256, for a small `high`.
  WAVEGATE_PORTABLE static Field25519 folded(Number low, Limb high) {
    const Limb excess = high << 1 | low[kLimbs - 1] >> kTopBit;
    low[kLimbs - 1] &= ~Limb{0} >> 1;
    low.add({{19 * excess}});
    return {low};
  }

  WAVEGATE_PORTABLE static Field25519 folded(const Natural<Limb, 2 * kLimbs> &wide) {
    const Number high = wide.template part<kLimbs>(kLimbs);
    auto sum = wide.template part<kLimbs>(0).template part<kLimbs + 1>(0);
    Natural<Limb, kLimbs + 1> odd{};
    sum.addAlternate(0, high, 0, 38);
    odd.addAlternate(1, high, 1, 38);
    sum.add(odd);
    return folded(sum.template part<kLimbs>(0), sum[kLimbs]);
  }

  WAVEGATE_PORTABLE friend Field25519 operator+(Field25519 a, const Field25519 &b) {
    const Limb carry = a.number.add(b.number);
    return folded(a.number, carry);
  }

  /// A borrow has added 2^256, which is 38. Taking that off can borrow once more, but not twice.
  WAVEGATE_PORTABLE friend Field25519 operator-(Field25519 a, const Field25519 &b) {
    const Limb first = a.number.subtract(b.number);
    const Limb second = a.number.subtract({{first & 38}});
    a.number[0] -= second & 38;
    return a;
  }

  WAVEGATE_PORTABLE friend Field25519 operator*(const Field25519 &a, const Field25519 &b) {
    return folded(wideProduct(a.number, b.number));
  }

  [[nodiscard]] WAVEGATE_PORTABLE Field25519 squared() const { return folded(wideSquare(number)); }

  /// The number below p.
  [[nodiscard]] WAVEGATE_PORTABLE Number reduced() const {
    Number result = folded(number, 0).number;
    result.subtractUnlessBelow(natural256<Limb>(~0ULL >> 1, ~0ULL, ~0ULL, ~0ULL - 18));
    return result;
  }

  [[nodiscard]] WAVEGATE_PORTABLE Mask isOdd() const { return maskOf<Limb>(reduced()[0] & 1); }
  [[nodiscard]] WAVEGATE_PORTABLE Mask isZero() const { return reduced().equals({}); }

  WAVEGATE_PORTABLE void assignIf(Mask mask, const Field25519 &other) {
    number.assignIf(mask, other.number);
  }

  Number number; ///< Any value below 2^256.
};

} // namespace wavegate::curves
