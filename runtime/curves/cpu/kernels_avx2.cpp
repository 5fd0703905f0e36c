#include "runtime/curves/cpu/field_vector.h"
#include "runtime/curves/cpu/kernels.h"

namespace wavegate::curves::cpu {
namespace {

uint64_t multiplyWithAvx2(bool areUniform, Operand<uint64_t> (&operands)[kOperandsAtOnce],
                          const Digits &scalar) {
  static_assert(kOperandsAtOnce == FieldVector::kSize);
  FieldVector::Vector first[4] = {};
  FieldVector::Vector second[4] = {};
  for (unsigned each = 0; each < kOperandsAtOnce; ++each) {
    for (unsigned quarter = 0; quarter < 4; ++quarter) {
      first[quarter][each] = operands[each].first.limbs[quarter];
      second[quarter][each] = operands[each].second.limbs[quarter];
    }
  }
  FieldVector values = FieldVector::of(first);
  const FieldVector::Mask arePoints = Ristretto255<FieldVector>::multiplyEncoded(
      areUniform, values, FieldVector::of(second), scalar);
  values.reduceInto(first);
  for (unsigned each = 0; each < kOperandsAtOnce; ++each)
    for (unsigned quarter = 0; quarter < 4; ++quarter)
      operands[each].first.limbs[quarter] = first[quarter][each];
  return arePoints[0] & arePoints[1] & arePoints[2] & arePoints[3];
}

} // namespace

decltype(kMultiplyWithAvx2) kMultiplyWithAvx2 = multiplyWithAvx2;

} // namespace wavegate::curves::cpu
