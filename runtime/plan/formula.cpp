#include "runtime/plan/formula.h"

#include "runtime/plan/formula_ops.h"

#include <algorithm>

namespace wavegate::plan {
namespace {

using Op = Formula::Op;

constexpr std::array<std::string_view, 16> kNames = {
    "term", "lookup", "signed", "add", "sub", "mul", "div",  "rem",
    "and",  "or",     "xor",    "shl", "shr", "eq",  "less", "select"};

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
    case Op::Lookup:
      values[i] = lookUp(tables[node.immediate], a);
      break;
    case Op::Signed:
      values[i] = applyBinary(node.op, a, node.immediate);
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
