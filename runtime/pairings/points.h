// Points on y² = x³ + b, or on y² = x³ + x. The formulas are complete in a group of odd order
// (Renes, Costello and Batina, ePrint 2015/1060), so nothing branches on a point.
#pragma once

#include "runtime/pairings/exponent.h"
#include "runtime/pairings/tower.h"

namespace wavegate::pairings {

/// Two zeros stand for infinity.
template <typename Field>
struct Affine {
  [[nodiscard]] WAVEGATE_PORTABLE uint32_t isInfinity() const { return x.isZero() & y.isZero(); }

  Field x, y;
};

/// (x/z, y/z), or infinity if z is 0.
template <typename Field>
struct Projective {
  WAVEGATE_PORTABLE Projective operator-() const { return {x, -y, z}; }
  [[nodiscard]] WAVEGATE_CALLED uint32_t equals(const Projective &other) const {
    return (x * other.z - other.x * z).isZero() & (y * other.z - other.y * z).isZero();
  }
  WAVEGATE_PORTABLE void assignIf(uint32_t condition, const Projective &other) {
    x.assignIf(condition, other.x);
    y.assignIf(condition, other.y);
    z.assignIf(condition, other.z);
  }

  Field x, y, z;
};

/// With `HasLinearTerm` it is y² = x³ + x, and b is zero.
template <typename Field, bool HasLinearTerm = false>
struct Curve {
  using Point = Projective<Field>;

  [[nodiscard]] WAVEGATE_PORTABLE Point infinity() const { return {one.zero(), one, one.zero()}; }

  [[nodiscard]] WAVEGATE_PORTABLE Point pointOf(const Affine<Field> &affine) const {
    Point point{affine.x, affine.y, one};
    point.assignIf(affine.isInfinity(), infinity());
    return point;
  }

  [[nodiscard]] WAVEGATE_CALLED uint32_t has(const Affine<Field> &point) const {
    const Field rest = point.y.squared() - point.x.squared() * point.x;
    return (rest - (HasLinearTerm ? point.x : b)).isZero() | point.isInfinity();
  }

  [[nodiscard]] WAVEGATE_CALLED Point sum(const Point &p, const Point &q) const {
    const Field xx = p.x * q.x;
    const Field yy = p.y * q.y;
    const Field zz = p.z * q.z;
    const Field xy = (p.x + p.y) * (q.x + q.y) - xx - yy;
    const Field xz = (p.x + p.z) * (q.x + q.z) - xx - zz;
    const Field yz = (p.y + p.z) * (q.y + q.z) - yy - zz;
    const Field u = HasLinearTerm ? xz : threeB * zz;
    const Field v = HasLinearTerm ? thrice(xx) + zz : thrice(xx);
    const Field w = HasLinearTerm ? xx - zz : threeB * xz;
    const Field above = yy + u;
    const Field below = yy - u;
    return {xy * below - yz * w, above * below + v * w, yz * above + xy * v};
  }

  [[nodiscard]] WAVEGATE_CALLED Point doubled(const Point &p) const {
    if constexpr (HasLinearTerm) {
      return sum(p, p);
    } else {
      const Field yy = p.y.squared();
      const Field u = threeB * p.z.squared();
      const Field eightYy = twice(twice(twice(yy)));
      const Field below = yy - thrice(u);
      return {twice(below * (p.x * p.y)), u * eightYy + below * (yy + u), p.y * p.z * eightYy};
    }
  }

  template <unsigned MostBits>
  [[nodiscard]] WAVEGATE_CALLED Point multiple(const Point &p,
                                               const Exponent<MostBits> &factor) const {
    Point result = p;
    WAVEGATE_ROLLED
    for (uint32_t i = 0; i < factor.count; ++i) {
      result = doubled(result);
      if (factor.digits[i] != 0)
        result = sum(result, factor.digits[i] > 0 ? p : -p);
    }
    return result;
  }

  [[nodiscard]] WAVEGATE_CALLED Point multiple(const Point &p, SecretNumber factor) const {
    return secretPower(
        infinity(), p, factor, [&](const Point &a) { return doubled(a); },
        [&](const Point &a, const Point &other) { return sum(a, other); });
  }

  Field one, b, threeB;
};

/// `group` inverts. Infinity gives two zeros, since the inverse of 0 is 0.
template <typename Group, typename Field>
WAVEGATE_PORTABLE Affine<Field> affineOf(const Group &group, const Projective<Field> &point) {
  const Field factor = group.inverse(point.z);
  return {point.x * factor, point.y * factor};
}

} // namespace wavegate::pairings
