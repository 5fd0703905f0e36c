#include "runtime/plan/type.h"

#include <algorithm>
#include <iterator>

namespace wavegate::plan {

int64_t Type::lengthAt(std::span<const int64_t> sizes) const {
  return std::max<int64_t>(length.evaluate(sizes), 0);
}

int64_t Type::bitCount(std::span<const int64_t> sizes) const {
  if (isScalar())
    return bits;
  int64_t total = 0;
  for (const Type &part : parts)
    total = checkedAdd(total, part.bitCount(sizes));
  return kind == Kind::Array ? checkedMultiply(total, lengthAt(sizes)) : total;
}

std::vector<Field> fieldsOf(std::span<const Field> fields, Party party) {
  std::vector<Field> owned;
  std::ranges::copy_if(fields, std::back_inserter(owned),
                       [&](const Field &field) { return field.party == party; });
  return owned;
}

} // namespace wavegate::plan
