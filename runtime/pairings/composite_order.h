// The Tate pairing in a group of composite order n, on y² = x³ + x over F_q, with q = l·n - 1.
// Nothing branches on a point.
#pragma once

#include "runtime/pairings/points.h"
#include "runtime/pairings/residue.h"

namespace wavegate::pairings {

/// Numbers are 32-bit words, the lowest first, and `q` and `n` have `words` of them.
struct CompositeParameters {
  const uint32_t *q;
  const uint32_t *n;
  uint32_t words;
  uint32_t l;
};

/// The constants of a group, which the host derives, and its pairing. A GPU gets a copy.
template <typename Limb, unsigned Lanes, unsigned Limbs>
class CompositeGroup {
public:
  static constexpr unsigned kLanes = Lanes;
  static constexpr unsigned kBits = 8 * sizeof(Limb) * Lanes * Limbs;
  using Modulus = WideModulus<Limb, Lanes, Limbs>;
  using Base = Residue<Modulus>;
  using Twisted = Base;
  using Value = Complex<Base>;

  explicit CompositeGroup(const CompositeParameters &given)
      : words_(given.words), order_(given.n, 4 * words_, Long::Digits::Signed),
        orderBits_(given.n, 4 * words_, Long::Digits::Binary),
        cofactor_(&given.l, sizeof given.l, Exponent<32>::Digits::Binary) {
    using Whole = curves::Natural<Limb, Lanes * Limbs>;
    Whole q = curves::naturalOfWords<Limb, Lanes * Limbs>(given.q, 0, words_);
    const auto split = [](const Whole &whole, Part(&parts)[Lanes]) {
      for (unsigned lane = 0; lane < Lanes; ++lane)
        parts[lane] = whole.template part<Limbs>(lane * Limbs);
    };
    split(q, modulus_.prime);
    modulus_.negatedInverse = curves::negatedInverseOf(q[0]);
    Whole powerOfTwo{{1}};
    for (unsigned bit = 1; bit <= 2 * kBits; ++bit) {
      powerOfTwo.add(Whole(powerOfTwo));
      powerOfTwo.subtractUnlessBelow(q);
      if (bit == kBits)
        split(powerOfTwo, one_);
    }
    split(powerOfTwo, squareOfR_);
    q.subtract({{2}});
    inversion_ = {&q, sizeof q, Long::Digits::Binary};
  }

  [[nodiscard]] WAVEGATE_PORTABLE uint32_t numberWords() const { return words_; }
  [[nodiscard]] WAVEGATE_PORTABLE Curve<Base, true> first() const {
    const Base unit = constant(one_);
    return {unit, unit.zero(), unit.zero()};
  }
  [[nodiscard]] WAVEGATE_PORTABLE Curve<Base, true> second() const { return first(); }
  [[nodiscard]] WAVEGATE_PORTABLE Value one() const { return {constant(one_), {{}, &modulus_}}; }

  /// Returns whether the number is below q.
  WAVEGATE_CALLED uint32_t read(const uint32_t *words, Base &element) const {
    Part part = curves::naturalOfWords<Limb, Limbs>(words, firstWord(), words_);
    element = constant(squareOfR_) * Base{part, &modulus_};
    return Modulus::subtract(part, modulus_.prime[Modulus::lane()]) & 1;
  }
  WAVEGATE_CALLED void write(const Base &element, uint32_t *words) const {
    const Base unit{{{Modulus::lane() == 0}}, &modulus_};
    curves::writeWords((element * unit).part, words, firstWord(), words_);
  }

  [[nodiscard]] WAVEGATE_PORTABLE Base inverse(const Base &a) const { return power(a, inversion_); }

  /// The curve has Montgomery's form, so his ladder multiplies by n with x alone.
  [[nodiscard]] WAVEGATE_CALLED uint32_t contains(const Affine<Base> &point) const {
    struct Rung {
      Base x, z;
    };
    Rung rungs[2] = {{constant(one_), point.x.zero()}, {point.x, constant(one_)}};
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i <= orderBits_.count; ++i) {
      const int bit = i == 0 ? 1 : orderBits_.digits[i - 1];
      Rung &doubled = rungs[bit];
      Rung &added = rungs[1 - bit];
      const Base sum = doubled.x + doubled.z;
      const Base difference = doubled.x - doubled.z;
      const Base left = (added.x - added.z) * sum;
      const Base right = (added.x + added.z) * difference;
      added = {(left + right).squared(), (left - right).squared() * point.x};
      const Base a = sum.squared();
      const Base b = difference.squared();
      doubled = {twice(a * b), (a - b) * (a + b)};
    }
    // The only point with x = 0, for which the ladder fails, stands for infinity.
    return first().has(point) & (rungs[0].z.isZero() | point.isInfinity());
  }

  /// Miller's loop, for two points that are not infinity. It multiplies `p` by n on its way, and so
  /// returns whether that is in the group.
  WAVEGATE_CALLED uint32_t loop(const Affine<Base> &p, const Affine<Base> &q, Value &f) const {
    Base x = p.x; // With y and z, in Jacobian coordinates.
    Base y = p.y;
    Base z = constant(one_);
    f = one();
    uint32_t endsAtInfinity = 0;
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i < order_.count; ++i) {
      const Base zz = z.squared();
      const Base twoYy = twice(y.squared());
      const Base m = thrice(x.squared()) + zz.squared();
      const Base s = twice(x * twoYy);
      z = twice(y * z);
      f = f.squared() * Value{m * (zz * q.x + x) - twoYy, z * zz * q.y};
      x = m.squared() - twice(s);
      y = m * (s - x) - twice(twoYy.squared());
      if (order_.digits[i] == 0)
        continue;
      const Base addedY = order_.digits[i] > 0 ? p.y : -p.y;
      const Base square = z.squared();
      const Base h = p.x * square - x;
      const Base r = addedY * square * z - y;
      // The last line is vertical, and the final power would remove it.
      if (i + 1 == order_.count) {
        endsAtInfinity = h.isZero() & (r + twice(y)).isZero() & ~z.isZero();
        break;
      }
      z = z * h;
      f = f * Value{r * (q.x + p.x) - z * addedY, z * q.y};
      const Base hh = h.squared();
      const Base cube = hh * h;
      const Base scaled = x * hh;
      x = r.squared() - cube - twice(scaled);
      y = r * (scaled - x) - y * cube;
    }
    return first().has(p) & (endsAtInfinity | p.isInfinity());
  }

  [[nodiscard]] WAVEGATE_CALLED Value finalPower(const Value &f) const {
    return power(f.conjugate().squared() * inverse(f.norm()), cofactor_);
  }

private:
  using Part = typename Modulus::Part;
  using Long = Exponent<kBits>;

  static WAVEGATE_PORTABLE uint32_t firstWord() { return Modulus::lane() * sizeof(Part) / 4; }
  [[nodiscard]] WAVEGATE_PORTABLE Base constant(const Part (&parts)[Lanes]) const {
    return {parts[Modulus::lane()], &modulus_};
  }

  Modulus modulus_;
  Part one_[Lanes];
  Part squareOfR_[Lanes];
  uint32_t words_;
  Long order_;
  Long orderBits_;
  Long inversion_;
  Exponent<32> cofactor_;
};

} // namespace wavegate::pairings
