// What a formula's operations give. They are inline, so that a loop over lanes can run one.
#pragma once

#include "runtime/plan/formula.h"

namespace wavegate::plan {

[[nodiscard]] inline int64_t lookUp(const Table &table, int64_t entry) {
  return static_cast<uint64_t>(entry) < table.size() ? table[entry] : 0;
}

/// For an operation with two operands, or for Signed with its immediate as the second.
[[nodiscard]] inline int64_t applyBinary(Formula::Op op, int64_t a, int64_t b) {
  using Op = Formula::Op;
  const auto wrapping = static_cast<uint64_t>(a);
  switch (op) {
  case Op::Signed:
    return a << (64 - b) >> (64 - b);
  case Op::Add:
    return wrapping + b;
  case Op::Subtract:
    return wrapping - b;
  case Op::Multiply:
    return wrapping * b;
  case Op::Divide:
    return b == 0 ? 0 : b == -1 ? static_cast<int64_t>(-wrapping) : a / b;
  case Op::Remainder:
    return b == 0 ? a : b == -1 ? 0 : a % b;
  case Op::And:
    return a & b;
  case Op::Or:
    return a | b;
  case Op::Xor:
    return a ^ b;
  case Op::ShiftLeft:
    return b > 63 ? 0 : wrapping << std::max<int64_t>(b, 0);
  case Op::ShiftRight:
    return a >> std::clamp<int64_t>(b, 0, 63);
  case Op::Equal:
    return a == b ? -1 : 0;
  default:
    return a < b ? -1 : 0;
  }
}

} // namespace wavegate::plan
