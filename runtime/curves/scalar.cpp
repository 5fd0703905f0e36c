#include "runtime/curves/scalar.h"

#include "runtime/crypto/random.h"
#include "runtime/curves/prime_field.h"

namespace wavegate::curves {
namespace {

const PrimeField<uint64_t, 4> &scalars() {
  static const PrimeField<uint64_t, 4> field(
      natural256<uint64_t>(uint64_t{1} << 60, 0, 0x14def9dea2f79cd6, 0x5812631a5cf5d3ed));
  return field;
}

} // namespace

Scalar::Scalar(std::span<const uint8_t, 32> bytes)
    : number_(scalars().numberOf(
          scalars().elementOf(natural256<uint64_t>([&](unsigned at) { return bytes[at]; })))) {}

Scalar Scalar::draw() {
  SecretVector<Number> halves(2);
  crypto::fillRandom(as_writable_bytes(std::span(halves)));
  Number &number = halves[0] = scalars().numberOf(scalars().elementOf(halves[0], halves[1]));
  number.assignIf(number.equals({}), {{1}});
  return Scalar(number);
}

Scalar Scalar::inverse() const {
  return Scalar(scalars().numberOf(scalars().inverse(scalars().elementOf(number_))));
}

} // namespace wavegate::curves
