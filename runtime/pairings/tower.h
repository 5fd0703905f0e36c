// Extensions of a prime field. Nothing here branches on a value. A condition is 0 or 1.
#pragma once

#include "runtime/curves/portable.h"

#include <cstdint>

namespace wavegate::pairings {

template <typename Element>
WAVEGATE_PORTABLE Element twice(const Element &a) {
  return a + a;
}

template <typename Element>
WAVEGATE_PORTABLE Element thrice(const Element &a) {
  return a + a + a;
}

/// re + im·i, with i² = -1.
template <typename Real>
struct Complex {
  [[nodiscard]] WAVEGATE_PORTABLE Complex zero() const { return {re.zero(), re.zero()}; }
  WAVEGATE_PORTABLE Complex operator+(const Complex &b) const { return {re + b.re, im + b.im}; }
  WAVEGATE_PORTABLE Complex operator-(const Complex &b) const { return {re - b.re, im - b.im}; }
  WAVEGATE_PORTABLE Complex operator-() const { return {-re, -im}; }
  WAVEGATE_PORTABLE Complex operator*(const Complex &b) const { return productOf(*this, b); }
  WAVEGATE_PORTABLE Complex operator*(const Real &b) const { return {re * b, im * b}; }
  [[nodiscard]] WAVEGATE_PORTABLE Complex squared() const { return squareOf(*this); }
  [[nodiscard]] WAVEGATE_PORTABLE Complex conjugate() const { return {re, -im}; }
  [[nodiscard]] WAVEGATE_PORTABLE Real norm() const { return re.squared() + im.squared(); }
  [[nodiscard]] WAVEGATE_PORTABLE uint32_t isZero() const { return re.isZero() & im.isZero(); }
  WAVEGATE_PORTABLE void assignIf(uint32_t condition, const Complex &other) {
    re.assignIf(condition, other.re);
    im.assignIf(condition, other.im);
  }

  static WAVEGATE_CALLED Complex productOf(Complex a, Complex b) {
    const Real real = a.re * b.re;
    const Real imaginary = a.im * b.im;
    return {real - imaginary, (a.re + a.im) * (b.re + b.im) - real - imaginary};
  }
  static WAVEGATE_CALLED Complex squareOf(Complex a) {
    return {(a.re + a.im) * (a.re - a.im), twice(a.re * a.im)};
  }

  Real re, im;
};

/// a + b·v + c·v², with v³ = ξ = Xi + i.
template <typename Real, unsigned Xi>
struct Sextic {
  using Part = Complex<Real>;
  static_assert(Xi == 1 || Xi == 9);

  static WAVEGATE_CALLED Part timesXi(Part x) {
    const Part multiple = Xi == 1 ? x : twice(twice(twice(x))) + x;
    return {multiple.re - x.im, multiple.im + x.re};
  }

  WAVEGATE_CALLED Sextic operator+(const Sextic &y) const { return {a + y.a, b + y.b, c + y.c}; }
  WAVEGATE_CALLED Sextic operator-(const Sextic &y) const { return {a - y.a, b - y.b, c - y.c}; }
  WAVEGATE_CALLED Sextic operator-() const { return {-a, -b, -c}; }
  WAVEGATE_CALLED Sextic operator*(const Part &y) const { return {a * y, b * y, c * y}; }
  [[nodiscard]] WAVEGATE_PORTABLE Sextic timesV() const { return {timesXi(c), a, b}; }

  WAVEGATE_CALLED Sextic operator*(const Sextic &y) const {
    const Part aa = a * y.a;
    const Part bb = b * y.b;
    const Part cc = c * y.c;
    return {aa + timesXi((b + c) * (y.b + y.c) - bb - cc),
            (a + b) * (y.a + y.b) - aa - bb + timesXi(cc), (a + c) * (y.a + y.c) - aa - cc + bb};
  }

  /// Times first + second·v.
  [[nodiscard]] WAVEGATE_CALLED Sextic timesLinear(const Part &first, const Part &second) const {
    const Part aa = a * first;
    const Part bb = b * second;
    return {aa + timesXi(c * second), (a + b) * (first + second) - aa - bb, c * first + bb};
  }

  /// `invert` serves the parts.
  template <typename Invert>
  [[nodiscard]] WAVEGATE_PORTABLE Sextic inverse(const Invert &invert) const {
    const Sextic adjugate{a.squared() - timesXi(b * c), timesXi(c.squared()) - a * b,
                          b.squared() - a * c};
    return adjugate * invert((*this * adjugate).a);
  }

  Part a, b, c;
};

/// even + odd·w, with w² = v.
template <typename Real, unsigned Xi>
struct Dodecic {
  using Half = Sextic<Real, Xi>;
  using Part = Complex<Real>;

  /// The coefficient of w^k.
  WAVEGATE_PORTABLE Part &operator[](unsigned k) {
    Half &half = k % 2 == 0 ? even : odd;
    return k < 2 ? half.a : k < 4 ? half.b : half.c;
  }

  /// From the products of the even halves, of the odd ones, and of the sums of both.
  static WAVEGATE_CALLED Dodecic joined(const Half &evens, const Half &odds, const Half &sums) {
    return {evens + odds.timesV(), sums - evens - odds};
  }

  WAVEGATE_CALLED Dodecic operator*(const Dodecic &y) const {
    return joined(even * y.even, odd * y.odd, (even + odd) * (y.even + y.odd));
  }

  [[nodiscard]] WAVEGATE_CALLED Dodecic squared() const {
    const Half mixed = even * odd;
    return {(even + odd) * (even + odd.timesV()) - mixed - mixed.timesV(), mixed + mixed};
  }

  /// The power p⁶, which inverts a pairing's value.
  [[nodiscard]] WAVEGATE_CALLED Dodecic conjugate() const { return {even, -odd}; }

  /// The square, for an element whose order divides p⁴ - p² + 1.
  WAVEGATE_CALLED void squareCyclotomic() {
    Part g[6];
    WAVEGATE_ROLLED
    for (unsigned k = 0; k < 3; ++k) {
      const Part low = (*this)[k].squared();
      const Part high = (*this)[k + 3].squared();
      const Part mixed = ((*this)[k] + (*this)[k + 3]).squared() - low - high;
      g[2 * k] = low + Half::timesXi(high);
      g[(2 * k + 3) % 6] = k == 2 ? Half::timesXi(mixed) : mixed;
    }
    WAVEGATE_ROLLED
    for (unsigned k = 0; k < 6; ++k) {
      Part &f = (*this)[k];
      f = twice(k % 2 == 0 ? g[k] - f : g[k] + f) + g[k];
    }
  }

  template <typename Invert>
  [[nodiscard]] WAVEGATE_PORTABLE Dodecic inverse(const Invert &invert) const {
    const Half factor = (even * even - (odd * odd).timesV()).inverse(invert);
    return {even * factor, -(odd * factor)};
  }

  WAVEGATE_CALLED void assignIf(uint32_t condition, Dodecic other) {
    WAVEGATE_ROLLED
    for (unsigned k = 0; k < 6; ++k)
      (*this)[k].assignIf(condition, other[k]);
  }

  Half even, odd;
};

} // namespace wavegate::pairings
