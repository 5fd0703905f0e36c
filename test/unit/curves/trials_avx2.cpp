#include "runtime/curves/cpu/field_vector.h"
#include "test/unit/curves/trials.h"

namespace wavegate::curves::test {

void tryFieldVector(FieldTrial<uint64_t>::Case *four) {
  using Case = FieldTrial<uint64_t>::Case;
  using Member = Natural256<uint64_t> Case::*;
  using cpu::FieldVector;
  FieldVector::Vector quarters[4] = {};
  const auto load = [&](Member member) {
    for (unsigned i = 0; i < 16; ++i)
      quarters[i % 4][i / 4] = (four[i / 4].*member).limbs[i % 4];
    return FieldVector::of(quarters);
  };
  const auto store = [&](Member member, const FieldVector &value) {
    value.reduceInto(quarters);
    for (unsigned i = 0; i < 16; ++i)
      (four[i / 4].*member).limbs[i % 4] = quarters[i % 4][i / 4];
  };
  const FieldVector a = load(&Case::a);
  const FieldVector b = load(&Case::b);
  store(&Case::sum, a + b);
  store(&Case::difference, a - b);
  store(&Case::product, a * b);
  store(&Case::square, a.squared());
  store(&Case::chain, FieldTrial<uint64_t>::chainOf(a, b));
  for (unsigned i = 0; i < 4; ++i) {
    four[i].isOdd = a.isOdd()[i];
    four[i].isZero = a.isZero()[i];
  }
}

} // namespace wavegate::curves::test
