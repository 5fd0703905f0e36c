#include "runtime/pairings/bls.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/pairings/bls_maps.h"
#include "runtime/pairings/prime_order.h"

#include <sodium/crypto_hash_sha256.h>

#include <algorithm>
#include <array>

namespace wavegate::pairings::bls {
namespace {

using Constants = PrimeOrderGroups<Bls12381Parameters, uint64_t>;
using Base = Constants::Base;
using Twisted = Constants::Twisted;
using Number = Base::Number;

constexpr size_t kNumberBytes = sizeof(Number);
constexpr uint8_t kCompressed = 0x80;
constexpr uint8_t kInfinity = 0x40;
constexpr uint8_t kUpperHalf = 0x20;

const Constants &constants() {
  static const Constants kConstants;
  return kConstants;
}

/// Of at most 48 bytes, the highest first.
Number bigEndian(std::span<const uint8_t> bytes) {
  Number number{};
  std::ranges::reverse_copy(bytes, reinterpret_cast<uint8_t *>(&number));
  return number;
}

void appendNumber(const Base &element, SecretVector<uint8_t> &bytes) {
  const Number number = element.number();
  for (unsigned at = kNumberBytes; at-- > 0;)
    bytes.push_back(curves::byteOf(number, at));
}

// The two fields differ in these. A root is right only if there is one.
std::array<Base, 1> partsOf(const Base &a) { return {a}; }
std::array<Base, 2> partsOf(const Twisted &a) { return {a.re, a.im}; }
const Curve<Base> &curveOver(const Base & /*any*/) { return constants().first(); }
const Curve<Twisted> &curveOver(const Twisted & /*any*/) { return constants().second(); }

Base rootOf(const Base &a) {
  static const auto kQuarter = Constants::exponentOf(3, 4);
  return power(a, kQuarter) * a;
}

Twisted rootOf(const Twisted &a) {
  static const auto kQuarter = Constants::exponentOf(3, 4);
  static const auto kHalf = Constants::exponentOf(1, 2);
  const Twisted almost = power(a, kQuarter);
  const Twisted x = almost * a;
  const Twisted above = almost * x + constants().second().one;
  Twisted root = x * power(above, kHalf);
  root.assignIf(above.isZero(), {-x.im, x.re});
  return root;
}

template <typename Field>
constexpr size_t kParts = std::is_same_v<Field, Base> ? 1 : 2;

/// `partAt` gives the real part for 0.
template <typename Field, typename PartAt>
Field assemble(const PartAt &partAt) {
  if constexpr (kParts<Field> == 1)
    return partAt(0);
  else
    return {partAt(0), partAt(1)};
}

/// Whether y is above (p - 1)/2, by its imaginary part unless that is zero.
template <typename Field>
uint32_t isInUpperHalf(const Field &y) {
  uint32_t isUpper = 0;
  for (const Base &part : partsOf(y))
    isUpper = (isUpper & part.isZero()) | ((-part).number().subtract(part.number()) & 1);
  return isUpper;
}

template <typename Field>
Encoding compress(const Affine<Field> &point) {
  Encoding bytes;
  const auto parts = partsOf(point.x);
  std::for_each(parts.rbegin(), parts.rend(), [&](const Base &part) { appendNumber(part, bytes); });
  bytes[0] |= kCompressed | kInfinity * point.isInfinity() | kUpperHalf * isInUpperHalf(point.y);
  return bytes;
}

/// Returns whether the bytes are the one encoding of a point of the group.
template <typename Field>
uint32_t decompress(std::span<const uint8_t> given, Affine<Field> &point) {
  Encoding bytes(given.begin(), given.end());
  bytes[0] &= kUpperHalf - 1;
  point.x = assemble<Field>([&](size_t part) {
    return constants().elementOf(bigEndian(
        std::span(bytes).subspan((kParts<Field> - 1 - part) * kNumberBytes, kNumberBytes)));
  });
  point.y = rootOf(point.x.squared() * point.x + curveOver(point.x).b);
  point.y.assignIf(isInUpperHalf(point.y) ^ (given[0] / kUpperHalf & 1), -point.y);
  for (Field *coordinate : {&point.x, &point.y})
    coordinate->assignIf(given[0] / kInfinity & 1, {});
  return constants().contains(point) &
         (sodium_memcmp(compress(point).data(), given.data(), given.size()) + 1);
}

/// The simplified map of Shallue, van de Woestijne and Ulas, and then the isogeny.
template <typename Field>
class Map {
public:
  explicit Map(const MapConstants &given)
      : abz_(elementsOf(given.abz)), xAbove_(elementsOf(given.xAbove)),
        xBelow_(elementsOf(given.xBelow)), yAbove_(elementsOf(given.yAbove)),
        yBelow_(elementsOf(given.yBelow)) {}

  Projective<Field> operator()(const Field &t) const {
    const Field &a = abz_[0];
    const Field &b = abz_[1];
    const Field z = abz_[2] * t.squared();
    const Field sum = z.squared() + z;
    Field x = sum.isZero() != 0 ? b * constants().inverse(abz_[2] * a)
                                : -b * (sum + curveOver(t).one) * constants().inverse(sum * a);
    const auto side = [&] { return (x.squared() + a) * x + b; };
    Field y = rootOf(side());
    if ((y.squared() - side()).isZero() == 0) {
      x = z * x;
      y = rootOf(side());
    }
    if (parityOf(y) != parityOf(t))
      y = -y;
    const Field xBelow = valueOf(xBelow_, x);
    const Field yBelow = valueOf(yBelow_, x);
    if ((xBelow * yBelow).isZero() != 0)
      return curveOver(t).infinity();
    return {valueOf(xAbove_, x) * yBelow, y * valueOf(yAbove_, x) * xBelow, xBelow * yBelow};
  }

private:
  static std::vector<Field> elementsOf(MapConstants::Numbers numbers) {
    std::vector<Field> elements;
    for (const auto *next = numbers.begin(); next != numbers.end(); next += kParts<Field>)
      elements.push_back(assemble<Field>([&](size_t part) {
        const std::string digits = fmt::format("{:0>96}", next[part]);
        std::array<uint8_t, kNumberBytes> bytes{};
        sodium_hex2bin(bytes.data(), bytes.size(), digits.data(), digits.size(), nullptr, nullptr,
                       nullptr);
        return constants().elementOf(bigEndian(bytes));
      }));
    return elements;
  }

  static Field valueOf(const std::vector<Field> &polynomial, const Field &x) {
    Field value{};
    for (size_t i = polynomial.size(); i-- > 0;)
      value = value * x + polynomial[i];
    return value;
  }

  static uint64_t parityOf(const Field &element) {
    for (const Base &part : partsOf(element))
      if (part.isZero() == 0)
        return part.number()[0] & 1;
    return 0;
  }

  std::vector<Field> abz_, xAbove_, xBelow_, yAbove_, yBelow_;
};

/// (1 - u)·r
Projective<Base> withoutCofactor(const Projective<Base> &r) {
  const Curve<Base> &curve = constants().first();
  return curve.sum(r, curve.multiple(r, constants().sizeOfU()));
}

/// (u² - u - 1)·r + (u - 1)·ψ(r) + ψ²(2r)
Projective<Twisted> withoutCofactor(const Projective<Twisted> &r) {
  const Constants &all = constants();
  const Curve<Twisted> &curve = all.second();
  const auto both = curve.sum(-curve.multiple(r, all.sizeOfU()), all.psi(r));
  const auto lessBoth = -curve.sum(curve.multiple(both, all.sizeOfU()), both);
  return curve.sum(curve.sum(lessBoth, -r), all.psi(all.psi(curve.doubled(r))));
}

template <typename Field>
Encoding hashOver(const MapConstants &given, std::span<const uint8_t> message,
                  std::string_view domain, std::span<const uint8_t> scalar) {
  constexpr size_t kWideBytes = 64;
  static const Map<Field> kMap(given);
  const std::vector<uint8_t> uniform = expand(message, domain, 2 * kParts<Field> * kWideBytes);
  const auto pointAt = [&](size_t index) {
    return kMap(assemble<Field>([&](size_t part) {
      const std::span wide =
          std::span(uniform).subspan((index * kParts<Field> + part) * kWideBytes, kWideBytes);
      // The form of a number is that number times 2^384.
      const Base high = constants().elementOf(bigEndian(wide.first(kWideBytes - kNumberBytes)));
      return constants().elementOf(high.element.form) +
             constants().elementOf(bigEndian(wide.last(kNumberBytes)));
    }));
  };
  const Curve<Field> &curve = curveOver(Field());
  Projective<Field> point = withoutCofactor(curve.sum(pointAt(0), pointAt(1)));
  if (!scalar.empty()) {
    SecretVector<uint32_t> words(scalar.size() / 4);
    for (size_t i = 0; i < 4 * words.size(); ++i)
      words[i / 4] |= uint32_t{scalar[i]} << i % 4 * 8;
    point = curve.multiple(point, {words.data(), static_cast<uint32_t>(words.size())});
  }
  return compress(affineOf(constants(), point));
}

} // namespace

std::vector<uint8_t> expand(std::span<const uint8_t> message, std::string_view domain,
                            uint16_t length) {
  using Digest = std::array<uint8_t, crypto_hash_sha256_BYTES>;
  const auto hashOf = [&](std::vector<uint8_t> text, uint8_t number) {
    text.push_back(number);
    text.insert(text.end(), domain.begin(), domain.end());
    text.push_back(domain.size());
    Digest digest;
    crypto_hash_sha256(digest.data(), text.data(), text.size());
    return digest;
  };
  std::vector<uint8_t> start(2 * sizeof(Digest));
  std::ranges::copy(message, std::back_inserter(start));
  start.push_back(length >> 8);
  start.push_back(length & 0xff);
  const Digest first = hashOf(start, 0);
  std::vector<uint8_t> bytes;
  for (Digest latest{}; bytes.size() < length;) {
    std::ranges::transform(latest, first, latest.begin(), std::bit_xor());
    latest = hashOf({latest.begin(), latest.end()}, bytes.size() / sizeof latest + 1);
    bytes.insert(bytes.end(), latest.begin(), latest.end());
  }
  bytes.resize(length);
  return bytes;
}

Encoding hashTo(Group group, std::span<const uint8_t> message, std::string_view domain,
                std::span<const uint8_t> scalar) {
  const StackWiper wiper;
  return group == Group::First ? hashOver<Base>(kFirstMap, message, domain, scalar)
                               : hashOver<Twisted>(kSecondMap, message, domain, scalar);
}

SecretVector<uint8_t> pair(std::span<const uint8_t> first, std::span<const uint8_t> second) {
  if (first.size() != bytesOf(Group::First) || second.size() != bytesOf(Group::Second))
    return {};
  const StackWiper wiper;
  // The wiper reaches only below its own frame.
  return [&]() __attribute__((noinline)) -> SecretVector<uint8_t> {
    Affine<Base> p{};
    Affine<Twisted> q{};
    uint32_t areValid = decompress(first, p) & decompress(second, q);
    crypto::makePublic(areValid);
    if (areValid == 0)
      return {};
    Constants::Value value{};
    constants().loop(p, q, value);
    value.assignIf(p.isInfinity() | q.isInfinity(), constants().one());
    value = constants().finalPower(value);
    SecretVector<uint8_t> bytes;
    for (const unsigned k : {0, 2, 4, 1, 3, 5})
      for (const Base &part : partsOf(value[k]))
        appendNumber(part, bytes);
    return bytes;
  }();
}

} // namespace wavegate::pairings::bls
