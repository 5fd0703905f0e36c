// The optimal ate pairings on BLS12-381 and BN254. Nothing branches on a point.
#pragma once

#include "runtime/curves/prime_field.h"
#include "runtime/pairings/points.h"

namespace wavegate::pairings {

struct Bls12381Parameters {
  static constexpr bool kIsBls = true;
  static constexpr unsigned kBytes = 48, kXi = 1, kB = 4;
  static constexpr uint64_t kU = 0xd201000000010000; ///< Its size: u is negative.
  static WAVEGATE_PORTABLE constexpr uint64_t primeWord(unsigned index) {
    constexpr uint64_t kWords[] = {0xb9feffffffffaaab, 0x1eabfffeb153ffff, 0x6730d2a0f6b0f624,
                                   0x64774b84f38512bf, 0x4b1ba7b6434bacd7, 0x1a0111ea397fe69a};
    return kWords[index];
  }
};

struct Bn254Parameters {
  static constexpr bool kIsBls = false;
  static constexpr unsigned kBytes = 32, kXi = 9, kB = 3;
  static constexpr uint64_t kU = 4965661367192848881;
  static WAVEGATE_PORTABLE constexpr uint64_t primeWord(unsigned index) {
    constexpr uint64_t kWords[] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d,
                                   0x30644e72e131a029};
    return kWords[index];
  }
};

/// An element of F_p, in Montgomery's form. p is a constant, which a GPU has in its instructions.
template <typename Parameters, typename Limb>
struct Fp {
  static constexpr unsigned kLimbs = Parameters::kBytes / sizeof(Limb);
  using Modulus = curves::Modulus<Limb, kLimbs>;
  using Number = typename Modulus::Number;

  static WAVEGATE_PORTABLE constexpr Number prime() {
    Number number{};
    for (unsigned i = 0; i < kLimbs; ++i)
      number.limbs[i] = static_cast<Limb>(Parameters::primeWord(i * sizeof(Limb) / 8) >>
                                          (i * sizeof(Limb) % 8 * 8));
    return number;
  }
  static WAVEGATE_PORTABLE Modulus modulus() {
    constexpr Modulus kModulus(prime());
    return kModulus;
  }

  [[nodiscard]] WAVEGATE_PORTABLE Fp zero() const { return {}; }
  WAVEGATE_PORTABLE Fp operator+(const Fp &b) const { return {modulus().sum(element, b.element)}; }
  WAVEGATE_PORTABLE Fp operator-(const Fp &b) const {
    return {modulus().difference(element, b.element)};
  }
  WAVEGATE_PORTABLE Fp operator-() const { return zero() - *this; }
  WAVEGATE_PORTABLE Fp operator*(const Fp &b) const { return productOf(*this, b); }
  [[nodiscard]] WAVEGATE_PORTABLE Fp squared() const { return productOf(*this, *this); }
  [[nodiscard]] WAVEGATE_PORTABLE uint32_t isZero() const { return element.form.equals({}) & 1; }
  WAVEGATE_PORTABLE void assignIf(uint32_t condition, const Fp &other) {
    element.form.assignIf(curves::maskOf<Limb>(condition), other.element.form);
  }
  /// It is below p.
  [[nodiscard]] WAVEGATE_PORTABLE Number number() const {
    return (*this * Fp{{{{1}}}}).element.form;
  }

  static WAVEGATE_CALLED Fp productOf(Fp a, Fp b) {
    return {modulus().product(a.element, b.element)};
  }

  typename Modulus::Element element;
};

/// The constants of a curve, which the host derives, and its pairing. A GPU gets a copy.
template <typename Parameters, typename Limb>
class PrimeOrderGroups {
public:
  static constexpr unsigned kLanes = 1;
  using Base = Fp<Parameters, Limb>;
  using Twisted = Complex<Base>;
  using Value = Dodecic<Base, Parameters::kXi>;
  using FieldExponent = Exponent<8 * Parameters::kBytes>;

  PrimeOrderGroups() {
    const curves::PrimeField<Limb, Base::kLimbs> field(Base::prime());
    const Base one{field.elementOf({{1}})};
    squareOfR_ = {field.elementOf(one.element.form)};
    inversion_ = exponentOf(2, 1);
    const Twisted xi{elementOf({{Parameters::kXi}}), one};
    const Base b = elementOf({{Parameters::kB}});
    const Twisted twistedB = (kIsBls ? xi : inverse(xi)) * b;
    first_ = {one, b, thrice(b)};
    second_ = {{one, {}}, twistedB, thrice(twistedB)};
    frobenius_[0] = second_.one;
    frobenius_[1] = power(xi, exponentOf(1, 6));
    for (unsigned k = 2; k < 6; ++k)
      frobenius_[k] = frobenius_[k - 1] * frobenius_[1];
    psi_ = {kIsBls ? inverse(frobenius_[2]) : frobenius_[2],
            kIsBls ? inverse(frobenius_[3]) : frobenius_[3]};
    cubeRoot_ = power(twice(one), exponentOf(1, 3));
    const auto digitsOf = [](__uint128_t number) {
      return Short(&number, sizeof number, Short::Digits::Signed);
    };
    constexpr __uint128_t kU = Parameters::kU;
    u_ = digitsOf(kU);
    loop_ = digitsOf(kIsBls ? kU : 6 * kU + 2);
    eigenvalue_ = digitsOf(kIsBls ? kU : 6 * kU * kU);
  }

  /// (p - less) / divisor, rounded down.
  [[nodiscard]] static FieldExponent exponentOf(Limb less, unsigned divisor) {
    auto number = Base::prime();
    number.subtract({{less}});
    auto *bytes = reinterpret_cast<uint8_t *>(&number);
    for (unsigned at = sizeof number, rest = 0; at-- > 0;) {
      rest = rest << 8 | bytes[at];
      bytes[at] = static_cast<uint8_t>(rest / divisor);
      rest %= divisor;
    }
    return {bytes, sizeof number, FieldExponent::Digits::Binary};
  }

  [[nodiscard]] WAVEGATE_PORTABLE uint32_t numberWords() const { return Parameters::kBytes / 4; }
  [[nodiscard]] WAVEGATE_PORTABLE const Curve<Base> &first() const { return first_; }
  [[nodiscard]] WAVEGATE_PORTABLE const Curve<Twisted> &second() const { return second_; }
  [[nodiscard]] WAVEGATE_PORTABLE const Exponent<128> &sizeOfU() const { return u_; }
  [[nodiscard]] WAVEGATE_PORTABLE Value one() const { return {{second_.one}, {}}; }
  /// `number` need not be below p.
  [[nodiscard]] WAVEGATE_PORTABLE Base elementOf(const typename Base::Number &number) const {
    return squareOfR_ * Base{{number}};
  }

  /// Returns whether the number is below p.
  WAVEGATE_CALLED uint32_t read(const uint32_t *words, Base &element) const {
    auto number = curves::naturalOfWords<Limb, Base::kLimbs>(words, 0, numberWords());
    element = elementOf(number);
    return number.subtract(Base::prime()) & 1;
  }
  WAVEGATE_CALLED void write(const Base &element, uint32_t *words) const {
    curves::writeWords(element.number(), words, 0, numberWords());
  }

  [[nodiscard]] WAVEGATE_PORTABLE Base inverse(const Base &a) const { return power(a, inversion_); }
  [[nodiscard]] WAVEGATE_CALLED Twisted inverse(const Twisted &a) const {
    return a.conjugate() * inverse(a.norm());
  }

  [[nodiscard]] WAVEGATE_CALLED Projective<Twisted> psi(const Projective<Twisted> &q) const {
    return {q.x.conjugate() * psi_.x, q.y.conjugate() * psi_.y, q.z.conjugate()};
  }

  [[nodiscard]] WAVEGATE_CALLED uint32_t contains(const Affine<Base> &affine) const {
    uint32_t isMember = first_.has(affine);
    if constexpr (kIsBls) {
      const Projective<Base> p = first_.pointOf(affine);
      isMember &= first_.multiple(first_.multiple(p, u_), u_).equals({cubeRoot_ * p.x, -p.y, p.z});
    }
    return isMember;
  }

  [[nodiscard]] WAVEGATE_CALLED uint32_t contains(const Affine<Twisted> &affine) const {
    const Projective<Twisted> q = second_.pointOf(affine);
    return second_.has(affine) & second_.multiple(kIsBls ? -q : q, eigenvalue_).equals(psi(q));
  }

  /// Miller's loop, for two points that are not infinity. Returns whether `p` is in its group.
  WAVEGATE_CALLED uint32_t loop(const Affine<Base> &p, const Affine<Twisted> &q, Value &f) const {
    Projective<Twisted> moving{q.x, q.y, second_.one};
    const Projective<Twisted> start = moving;
    f = one();
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i < loop_.count; ++i) {
      f = f.squared();
      doubleStep(f, moving, p);
      if (loop_.digits[i] != 0)
        addStep(f, moving, loop_.digits[i] > 0 ? start : -start, p);
    }
    if constexpr (kIsBls) {
      f = f.conjugate();
    } else {
      const Projective<Twisted> image = psi(start);
      addStep(f, moving, image, p);
      addStep(f, moving, -psi(image), p);
    }
    return contains(p);
  }

  [[nodiscard]] WAVEGATE_CALLED Value finalPower(const Value &raw) const {
    Value f = raw.conjugate() * raw.inverse([&](const Twisted &a) { return inverse(a); });
    f = toP(f, 2) * f;
    if constexpr (kIsBls) {
      // (u - 1)²(u + p)(u² + p² - 1) + 3
      Value a = toU(f) * f.conjugate();
      a = toU(a) * a.conjugate();
      a = toU(a) * toP(a, 1);
      return toU(toU(a)) * toP(a, 2) * a.conjugate() * f.squared() * f;
    } else {
      // The chain of Scott and others, ePrint 2008/490.
      const Value once = toU(f);
      const Value second = toU(once);
      const Value third = toU(second);
      Value a = ((third * toP(third, 1)).squared() * once * toP(second, 1) * second).conjugate();
      Value b = (toP(once, 1) * second).conjugate() * a;
      a = a * toP(second, 2);
      b = (b.squared() * a).squared();
      return (b * f.conjugate()).squared() * b * toP(f, 1) * toP(f, 2) * toP(f, 3);
    }
  }

private:
  static constexpr bool kIsBls = Parameters::kIsBls;
  using Short = Exponent<128>;

  static WAVEGATE_CALLED void multiplyByLine(Value &f, const Twisted &alpha, const Twisted &beta,
                                             const Twisted &delta) {
    const auto sum = f.even + f.odd;
    if constexpr (kIsBls)
      f = Value::joined(f.even.timesLinear(delta, beta), (f.odd * alpha).timesV(),
                        sum.timesLinear(delta, beta + alpha));
    else
      f = Value::joined(f.even * alpha, f.odd.timesLinear(beta, delta),
                        sum.timesLinear(alpha + beta, delta));
  }

  WAVEGATE_CALLED void doubleStep(Value &f, Projective<Twisted> &r, const Affine<Base> &p) const {
    const Twisted b = r.y.squared();
    const Twisted zz = r.z.squared();
    const Twisted e = second_.threeB * zz;
    const Twisted h = (r.y + r.z).squared() - b - zz;
    multiplyByLine(f, -h * p.y, thrice(r.x.squared()) * p.x, e - b);
    const Twisted threeE = thrice(e);
    r = {twice(r.x * r.y * (b - threeE)), (b + threeE).squared() - thrice(twice(e).squared()),
         twice(twice(b * h))};
  }

  /// The z of `q` is 1.
  static WAVEGATE_CALLED void addStep(Value &f, Projective<Twisted> &r,
                                      const Projective<Twisted> &q, const Affine<Base> &p) {
    const Twisted theta = r.y - q.y * r.z;
    const Twisted lambda = r.x - q.x * r.z;
    multiplyByLine(f, lambda * p.y, -theta * p.x, theta * q.x - lambda * q.y);
    const Twisted square = lambda.squared();
    const Twisted e = lambda * square;
    const Twisted g = r.x * square;
    const Twisted h = e + r.z * theta.squared() - twice(g);
    r = {lambda * h, theta * (g - h) - e * r.y, r.z * e};
  }

  [[nodiscard]] WAVEGATE_CALLED Value toP(Value f, unsigned times) const {
    WAVEGATE_ROLLED
    for (unsigned i = 0; i < 6 * times; ++i)
      f[i % 6] = f[i % 6].conjugate() * frobenius_[i % 6];
    return f;
  }

  [[nodiscard]] WAVEGATE_CALLED Value toU(const Value &f) const {
    Value result = f;
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i < u_.count; ++i) {
      result.squareCyclotomic();
      if (u_.digits[i] != 0)
        result = result * (u_.digits[i] > 0 ? f : f.conjugate());
    }
    return kIsBls ? result.conjugate() : result;
  }

  Base squareOfR_;
  Base cubeRoot_; // Of 1.
  Curve<Base> first_;
  Curve<Twisted> second_;
  Twisted frobenius_[6];
  Affine<Twisted> psi_;
  FieldExponent inversion_;
  Short u_;
  Short loop_;
  Short eigenvalue_; // The size of that of ψ on the second group.
};

} // namespace wavegate::pairings
