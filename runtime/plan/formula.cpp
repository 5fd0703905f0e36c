#include "runtime/plan/formula.h"

#include <algorithm>

namespace wavegate::plan {
namespace {

using Op = Formula::Op;

constexpr std::array<std::string_view, 16> kNames = {
    "term", "lookup", "signed", "add", "sub", "mul", "div",  "rem",
    "and",  "or",     "xor",    "shl", "shr", "eq",  "less", "select"};

int64_t applyBinary(Op op, int64_t a, int64_t b) {
  const auto wrapping = static_cast<uint64_t>(a);
  switch (op) {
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

} // namespace

unsigned Formula::variablesFrom(size_t first) const {
  unsigned mask = 0;
  for (const Node &node : nodes)
    for (size_t i = first; i < node.term.variableCount(); ++i)
      mask |= static_cast<unsigned>(node.term.coefficient(i) != 0) << (i - first);
  return mask;
}

int64_t Formula::evaluate(std::span<const int64_t> variables, std::span<const Table> tables) const {
  // Reused, as this runs once for each slot that has such a formula.
  thread_local std::vector<int64_t> values;
  values.resize(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node &node = nodes[i];
    const int64_t a = values[node.operands[0]];
    const int64_t b = values[node.operands[1]];
    switch (node.op) {
    case Op::Term:
      values[i] = node.term.evaluate(variables);
      break;
    case Op::Lookup: {
      const Table &table = tables[node.immediate];
      values[i] = static_cast<uint64_t>(a) < table.size() ? table[a] : 0;
      break;
    }
    case Op::Signed:
      values[i] = a << (64 - node.immediate) >> (64 - node.immediate);
      break;
    case Op::Select:
      values[i] = a != 0 ? b : values[node.operands[2]];
      break;
    default:
      values[i] = applyBinary(node.op, a, b);
    }
  }
  return values.back();
}

size_t Formula::unguarded() const {
  const Node &last = nodes.back();
  for (size_t arm = 1; arm <= 2 && last.op == Op::Select; ++arm)
    if (const Node &other = nodes[last.operands[3 - arm]];
        other.op == Op::Term && other.term == kNowhere)
      return last.operands[arm];
  return nodes.size() - 1;
}

const Affine *Formula::unguardedAffine() const {
  const Node &node = nodes[unguarded()];
  return node.op == Op::Term ? &node.term : nullptr;
}

size_t operandCount(Op op) {
  return op == Op::Term ? 0 : hasImmediate(op) ? 1 : op == Op::Select ? 3 : 2;
}

bool hasImmediate(Op op) { return op == Op::Lookup || op == Op::Signed; }

std::string_view nameOf(Op op) { return kNames[static_cast<size_t>(op)]; }

std::optional<Op> formulaOpNamed(std::string_view name) {
  const auto *found = std::find(kNames.begin() + 1, kNames.end(), name);
  if (found == kNames.end())
    return std::nullopt;
  return static_cast<Op>(found - kNames.begin());
}

} // namespace wavegate::plan
