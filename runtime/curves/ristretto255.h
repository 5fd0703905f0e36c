// The group ristretto255 (RFC 9496), in constant time.
#pragma once

#include "runtime/curves/portable.h"

#include <cstdint>

namespace wavegate::curves {

/// A scalar below 2^253 as digits from -2^(Bits - 1) to 2^(Bits - 1), with the lowest first.
template <unsigned Bits>
struct SignedDigits {
  static constexpr unsigned kCount = (254 + Bits - 1) / Bits;
  int8_t digits[kCount];
};

/// `Field` is Field25519, or the vector of such integers that the CPU back end has. Bytes come and
/// go as the integers that they encode.
template <typename Field>
class Ristretto255 {
public:
  using Mask = typename Field::Mask;

  /// On the Edwards curve, at (x/z, y/z), with t = xy/z.
  struct Point {
    Field x, y, z, t;
  };

  struct Root {
    Mask isSquare; ///< If it is clear, the value is the root of iu/v.
    Field value;
  };

  /// The even root of u/v.
  WAVEGATE_CALLED static Root rootOfRatio(Field u, Field v) {
    const Field cube = v.squared() * v;
    Field root = u * cube * toRootPower(u * cube.squared() * v);
    const Field check = v * root.squared();
    const Mask isNegative = (check + u).isZero();
    root.assignIf(isNegative | (check + u * i()).isZero(), root * i());
    return {isNegative | (check - u).isZero(), even(root)};
  }

  /// Returns whether `s` encodes a point. The caller checks that its bytes were below p.
  [[nodiscard]] WAVEGATE_PORTABLE static Mask decode(const Field &s, Point &point) {
    const Field square = s.squared();
    const Field a = one() - square;
    const Field b = one() + square;
    const Field bSquared = b.squared();
    const Field v = negative(d() * a.squared()) - bSquared;
    const Root w = rootOfRatio(one(), v * bSquared);
    const Field wb = w.value * b;
    const Field x = even((s + s) * wb);
    const Field y = a * w.value * wb * v;
    point = {x, y, one(), x * y};
    return ~s.isOdd() & w.isSquare & ~point.t.isOdd() & ~y.isZero();
  }

  WAVEGATE_CALLED static Field encode(Point point) {
    const Field a = (point.z + point.y) * (point.z - point.y);
    const Field b = point.x * point.y;
    const Field w = rootOfRatio(one(), a * b.squared()).value;
    const Field wa = w * a;
    Field factor = w * b;
    const Field inverseZ = wa * factor * point.t;
    const Mask turns = (point.t * inverseZ).isOdd();
    Field x = point.x;
    Field y = point.y;
    x.assignIf(turns, point.y * i());
    y.assignIf(turns, point.x * i());
    factor.assignIf(turns, wa * encodingRoot());
    y.assignIf((x * inverseZ).isOdd(), negative(y));
    return even(factor * (point.z - y));
  }

  /// The point for two uniform numbers of 255 bits. Nobody knows its logarithm.
  WAVEGATE_PORTABLE static Point fromUniform(const Field &first, const Field &second) {
    return wholeSum(map(first), addendOf(map(second)));
  }

  /// Each digit reads all of the point's small multiples, and keeps one by masks.
  template <unsigned Bits>
  WAVEGATE_PORTABLE static Point multiply(const Point &point, const SignedDigits<Bits> &scalar) {
    constexpr unsigned kMultiples = 1U << (Bits - 1);
    Addend multiples[kMultiples];
    multiples[0] = addendOf(point);
    Point latest = point;
    WAVEGATE_UNROLLED
    for (unsigned k = 1; k < kMultiples; ++k) {
      latest = wholeSum(latest, multiples[0]);
      multiples[k] = addendOf(latest);
    }
    Factors total = identity();
    WAVEGATE_ROLLED
    for (unsigned place = SignedDigits<Bits>::kCount; place-- > 0;) {
      WAVEGATE_ROLLED
      for (unsigned k = 0; k < Bits; ++k)
        total = doubled(total);
      const Point shifted = pointOf(total);
      total = sum(shifted, choose(multiples, scalar.digits[place]));
    }
    return pointOf(total);
  }

  /// Replaces `first` by the encoding of a multiple of the point that it encodes or, if they
  /// `areUniform`, that it and `second` map to. Returns whether there is such a point.
  template <unsigned Bits>
  [[nodiscard]] WAVEGATE_PORTABLE static Mask multiplyEncoded(bool areUniform, Field &first,
                                                              const Field &second,
                                                              const SignedDigits<Bits> &scalar) {
    Point point;
    Mask isPoint = Field::maskFor(1);
    if (areUniform)
      point = fromUniform(first, second);
    else
      isPoint = decode(first, point);
    first = encode(multiply(point, scalar));
    return isPoint;
  }

private:
  /// The point (ef, gh, fg, eh). A doubling needs only three of those products.
  struct Factors {
    Field e, f, g, h;
  };
  /// A point as it is added to others: y + x, y - x, 2z and 2dt.
  struct Addend {
    Field sum, difference, z, t;
  };

  WAVEGATE_PORTABLE static Field zero() { return Field::of(0, 0, 0, 0); }
  WAVEGATE_PORTABLE static Field one() { return Field::of(0, 0, 0, 1); }
  /// -121665/121666
  WAVEGATE_PORTABLE static Field d() {
    return Field::of(0x52036cee2b6ffe73, 0x8cc740797779e898, 0x00700a4d4141d8ab,
                     0x75eb4dca135978a3);
  }
  /// 2d
  WAVEGATE_PORTABLE static Field twiceD() {
    return Field::of(0x2406d9dc56dffce7, 0x198e80f2eef3d130, 0x00e0149a8283b156,
                     0xebd69b9426b2f159);
  }
  /// 1 - d²
  WAVEGATE_PORTABLE static Field oneLessDSquared() {
    return Field::of(0x029072a8b2b3e0d7, 0x9994abddbe70dfe4, 0x2c81a138cd5e350f,
                     0xe27c09c1945fc176);
  }
  /// (d - 1)²
  WAVEGATE_PORTABLE static Field dLessOneSquared() {
    return Field::of(0x5968b37af66c2241, 0x4cdcd32f529b4eeb, 0xd29e4a2cb01e1999,
                     0x31ad5aaa44ed4d20);
  }
  /// 2^((p - 1)/4), a root of -1
  WAVEGATE_PORTABLE static Field i() {
    return Field::of(0x2b8324804fc1df0b, 0x2b4d00993dfbd7a7, 0x2f431806ad2fe478,
                     0xc4ee1b274a0ea0b0);
  }
  /// The odd root of -1 - d
  WAVEGATE_PORTABLE static Field mapRoot() {
    return Field::of(0x376931bf2b8348ac, 0x0f3cfcc931f5d1fd, 0xaf9d8e0c1b7854bd,
                     0x7e97f6a0497b2e1b);
  }
  /// The even root of 1/(-1 - d)
  WAVEGATE_PORTABLE static Field encodingRoot() {
    return Field::of(0x786c8905cfaffca2, 0x16c27b91fe01d840, 0x9d2f16175a4172be,
                     0x99c8fdaa805d40ea);
  }

  WAVEGATE_PORTABLE static Field negative(const Field &a) { return zero() - a; }

  /// The even one of `a` and its negative.
  WAVEGATE_PORTABLE static Field even(Field a) {
    a.assignIf(a.isOdd(), negative(a));
    return a;
  }

  WAVEGATE_PORTABLE static Field squaredRepeatedly(Field a, unsigned times) {
    WAVEGATE_ROLLED
    for (unsigned k = 0; k < times; ++k)
      a = a.squared();
    return a;
  }

  /// To the power (p - 5)/8, whose bits are 250 ones, a zero and a one.
  WAVEGATE_PORTABLE static Field toRootPower(const Field &a) {
    // A run of ones is doubled, and gains one, as the bits of its length say from the top.
    constexpr unsigned kOnes = 250;
    Field power = a;
    WAVEGATE_ROLLED
    for (unsigned bit = 7; bit-- > 0;) {
      power = squaredRepeatedly(power, kOnes >> (bit + 1)) * power;
      if ((kOnes >> bit & 1) != 0)
        power = power.squared() * a;
    }
    return squaredRepeatedly(power, 2) * a;
  }

  WAVEGATE_PORTABLE static Factors identity() { return {zero(), one(), one(), one()}; }

  WAVEGATE_PORTABLE static Point pointOf(const Factors &p) {
    return {p.e * p.f, p.g * p.h, p.f * p.g, p.e * p.h};
  }

  WAVEGATE_PORTABLE static Addend addendOf(const Point &p) {
    return {p.y + p.x, p.y - p.x, p.z + p.z, p.t * twiceD()};
  }

  WAVEGATE_PORTABLE static Factors sum(const Point &p, const Addend &q) {
    const Field a = (p.y - p.x) * q.difference;
    const Field b = (p.y + p.x) * q.sum;
    const Field c = p.t * q.t;
    const Field z = p.z * q.z;
    return {b - a, z - c, z + c, b + a};
  }

  WAVEGATE_CALLED static Point wholeSum(Point p, Addend q) { return pointOf(sum(p, q)); }

  WAVEGATE_PORTABLE static Factors doubled(const Factors &p) {
    const Field x = p.e * p.f;
    const Field y = p.g * p.h;
    const Field zz = (p.f * p.g).squared();
    const Field xx = x.squared();
    const Field yy = y.squared();
    const Field g = xx - yy;
    const Field h = xx + yy;
    return {h - (x + y).squared(), zz + zz + g, g, h};
  }

  template <unsigned Count>
  WAVEGATE_PORTABLE static Addend choose(const Addend (&multiples)[Count], int8_t digit) {
    const auto bits = static_cast<uint32_t>(int32_t{digit});
    const uint32_t sign = bits >> 31;
    const uint32_t size = (bits ^ (0 - sign)) + sign;
    const Mask isNegative = Field::maskFor(sign);
    Addend found{one(), one(), Field::of(0, 0, 0, 2), zero()};
    const auto scan = [&](Field Addend::*part) {
      Field value = found.*part;
      WAVEGATE_UNROLLED
      for (unsigned k = 0; k < Count; ++k)
        value.assignIf(Field::maskFor(((size ^ (k + 1)) - 1) >> 31), multiples[k].*part);
      found.*part = value;
    };
    scan(&Addend::sum);
    scan(&Addend::difference);
    scan(&Addend::z);
    scan(&Addend::t);
    const Field positiveSum = found.sum;
    found.sum.assignIf(isNegative, found.difference);
    found.difference.assignIf(isNegative, positiveSum);
    found.t.assignIf(isNegative, negative(found.t));
    return found;
  }

  /// Elligator 2.
  WAVEGATE_CALLED static Point map(Field t) {
    const Field r = i() * t.squared();
    const Field v = negative(one() + r * d()) * (r + d());
    const Root root = rootOfRatio((r + one()) * oneLessDSquared(), v);
    Field s = root.value;
    Field c = negative(one());
    s.assignIf(~root.isSquare, negative(even(s * t)));
    c.assignIf(~root.isSquare, r);
    const Field square = s.squared();
    return pointOf({(s + s) * v, one() + square,
                    mapRoot() * (c * (r - one()) * dLessOneSquared() - v), one() - square});
  }
};

} // namespace wavegate::curves
