#pragma once

#include "runtime/curves/natural.h"

namespace wavegate::curves {

/// Arithmetic modulo an odd prime p whose top bit is clear, in Montgomery's form: an element holds
/// x·R mod p, with R = 2^(its bits). It takes constant time.
template <typename Limb, unsigned Count>
class Modulus {
public:
  using Number = Natural<Limb, Count>;
  struct Element {
    Number form;
  };

  WAVEGATE_PORTABLE constexpr explicit Modulus(const Number &prime)
      : prime_(prime), negatedInverse_(negatedInverseOf(prime.limbs[0])) {}

  [[nodiscard]] WAVEGATE_PORTABLE const Number &prime() const { return prime_; }

  [[nodiscard]] WAVEGATE_PORTABLE Element sum(Element a, const Element &b) const {
    a.form.add(b.form);
    a.form.subtractUnlessBelow(prime_);
    return a;
  }

  [[nodiscard]] WAVEGATE_PORTABLE Element difference(Element a, const Element &b) const {
    Number correction{};
    correction.assignIf(a.form.subtract(b.form), prime_);
    a.form.add(correction);
    return a;
  }

  /// Each step adds a row of the product, and then the multiple of p that clears the lowest limb.
  [[nodiscard]] WAVEGATE_PORTABLE Element product(const Element &a, const Element &b) const {
    static_assert(Count % 2 == 0);
    Natural<Limb, 2 * Count> sums[2] = {};
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Count; ++i) {
      auto &aligned = sums[i % 2];
      auto &shifted = sums[1 - i % 2];
      Carries<Limb> carries;
      aligned[i] = carries.add(aligned[i], shifted[i]);
      shifted.addAlternate(i + 1, a.form, 1, b.form[i], carries);
      aligned.addAlternate(i, a.form, 0, b.form[i]);
      const Limb multiple = aligned[i] * negatedInverse_;
      shifted.addAlternate(i + 1, prime_, 1, multiple);
      aligned.addAlternate(i, prime_, 0, multiple);
    }
    return sum({sums[0].template part<Count>(Count)}, {sums[1].template part<Count>(Count)});
  }

private:
  Number prime_;
  Limb negatedInverse_;
};

/// A modulus with the way into Montgomery's form and back. A kernel gets it as an argument.
template <typename Limb, unsigned Count>
class PrimeField : public Modulus<Limb, Count> {
public:
  using Number = typename Modulus<Limb, Count>::Number;
  using Element = typename Modulus<Limb, Count>::Element;
  using Modulus<Limb, Count>::product;
  using Modulus<Limb, Count>::sum;

  explicit PrimeField(const Number &prime) : Modulus<Limb, Count>(prime) {
    for (unsigned bit = 0; bit < 2 * Count * Number::kLimbBits; ++bit)
      squareOfR_ = sum(squareOfR_, squareOfR_);
  }

  /// `number` need not be below p.
  [[nodiscard]] WAVEGATE_PORTABLE Element elementOf(const Number &number) const {
    return product(squareOfR_, {number});
  }
  /// Of `low` + `high`·R. That of random bits is as good as uniform.
  [[nodiscard]] WAVEGATE_PORTABLE Element elementOf(const Number &low, const Number &high) const {
    return sum(elementOf(low), elementOf(elementOf(high).form));
  }
  /// It is below p.
  [[nodiscard]] WAVEGATE_PORTABLE Number numberOf(const Element &a) const {
    return product(a, {{{1}}}).form;
  }

  /// By Fermat's theorem, so that of 0 is 0.
  [[nodiscard]] WAVEGATE_PORTABLE Element inverse(const Element &a) const {
    Number exponent = this->prime();
    exponent.subtract({{2}});
    Element power = elementOf({{1}});
    WAVEGATE_ROLLED
    for (unsigned bit = Count * Number::kLimbBits; bit-- > 0;) {
      power = product(power, power);
      if ((byteOf(exponent, bit / 8) >> bit % 8 & 1) != 0)
        power = product(power, a);
    }
    return power;
  }

private:
  Element squareOfR_ = {{{1}}};
};

} // namespace wavegate::curves
