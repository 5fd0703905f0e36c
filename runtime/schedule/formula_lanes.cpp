#include "runtime/schedule/formula_lanes.h"

#include "runtime/plan/formula_ops.h"

#include <bit>
#include <utility>

namespace wavegate::schedule {
namespace {

using FormulaOp = plan::Formula::Op;
using plan::applyBinary;

/// Bounds the memory for a formula of very many nodes.
constexpr int64_t kMaxListedValues = 1 << 16;

void listProgression(uint64_t first, uint64_t stride, int64_t lanes, int64_t *values) {
  for (int64_t lane = 0; lane < lanes; ++lane, first += stride)
    values[lane] = first;
}

/// The stride of an affine term, modulo 2^64.
int64_t strideOf(const plan::Affine &term, const LaneRange &range) {
  uint64_t stride = 0;
  for (size_t i = 0; i < term.variableCount(); ++i)
    stride += static_cast<uint64_t>(term.coefficient(i)) * range.strides[i];
  return stride;
}

/// Multiplies by a reciprocal where both numbers fit in 32 bits (Lemire, Kaser and Kurz 2019).
template <FormulaOp kOp>
void divideAll(const int64_t *a, int64_t divisor, int64_t lanes, int64_t *values) {
  const uint64_t reciprocal = UINT64_MAX / divisor + 1;
  for (int64_t lane = 0; lane < lanes; ++lane) {
    const auto number = static_cast<uint64_t>(a[lane]);
    const auto quotient = static_cast<int64_t>(__uint128_t{reciprocal} * number >> 64);
    if (number > UINT32_MAX) [[unlikely]]
      values[lane] = applyBinary(kOp, a[lane], divisor);
    else
      values[lane] = kOp == FormulaOp::Divide ? quotient : a[lane] - quotient * divisor;
  }
}

/// With no list `b`, the second operand is `fixed`.
template <FormulaOp kOp>
[[gnu::flatten]] void applyToAll(const int64_t *a, const int64_t *b, int64_t fixed, int64_t lanes,
                                 int64_t *values) {
  if (b != nullptr) {
    for (int64_t lane = 0; lane < lanes; ++lane)
      values[lane] = applyBinary(kOp, a[lane], b[lane]);
    return;
  }
  if constexpr (kOp == FormulaOp::Divide || kOp == FormulaOp::Remainder)
    if (fixed > 1 && fixed <= int64_t{UINT32_MAX})
      return divideAll<kOp>(a, fixed, lanes, values);
  for (int64_t lane = 0; lane < lanes; ++lane)
    values[lane] = applyBinary(kOp, a[lane], fixed);
}

/// By operation, up to the last with two operands.
constexpr auto kLoops = []<size_t... kOps>(std::index_sequence<kOps...>) {
  return std::array{&applyToAll<static_cast<FormulaOp>(kOps)>...};
}(std::make_index_sequence<static_cast<size_t>(FormulaOp::Select)>());

} // namespace

int64_t FormulaLanes::blockLanes(const plan::Formula &formula) {
  return std::clamp<int64_t>(kMaxListedValues / std::ssize(formula.nodes), 1, kMaxBlockLanes);
}

std::optional<plan::Interval> FormulaLanes::progression(const plan::Formula &formula,
                                                        const LaneRange &range) {
  trace(formula, range);
  const Course &result = courses_.back();
  if (!result.isEven)
    return std::nullopt;
  return plan::Interval{std::min(result.first, result.last), std::max(result.first, result.last)};
}

void FormulaLanes::trace(const plan::Formula &formula, const LaneRange &range) {
  courses_.clear();
  for (const plan::Formula::Node &node : formula.nodes)
    courses_.push_back(courseOf(node, range));
}

FormulaLanes::Course FormulaLanes::secondOf(const plan::Formula::Node &node) const {
  return node.op == FormulaOp::Signed ? Course{true, node.immediate, 0, node.immediate}
                                      : courses_[node.operands[1]];
}

FormulaLanes::Course FormulaLanes::courseOf(const plan::Formula::Node &node,
                                            const LaneRange &range) const {
  const Course uneven{.source = static_cast<uint32_t>(courses_.size())};
  const auto from = [&](int64_t first, int64_t stride) {
    Course course{true, first, range.lanes > 1 ? stride : 0, 0, uneven.source};
    course.isEven = !__builtin_mul_overflow(course.stride, range.lanes - 1, &course.last) &&
                    !__builtin_add_overflow(course.last, first, &course.last);
    return course;
  };
  if (node.op == FormulaOp::Term)
    return from(node.term.evaluate(range.variables), strideOf(node.term, range));
  const Course &a = courses_[node.operands[0]];
  if (node.op == FormulaOp::Select)
    return a.isFixed() ? courses_[node.operands[a.first != 0 ? 1 : 2]] : uneven;
  if (node.op == FormulaOp::Lookup)
    return a.isFixed() ? from(plan::lookUp(tables_[node.immediate], a.first), 0) : uneven;
  const Course b = secondOf(node);
  if (!a.isEven || !b.isEven || !staysEven(node.op, a, b))
    return uneven;
  const int64_t first = applyBinary(node.op, a.first, b.first);
  const int64_t next = applyBinary(node.op, a.first + a.stride, b.first + b.stride);
  return from(first, applyBinary(FormulaOp::Subtract, next, first));
}

/// Whether an operation on two progressions gives a third, modulo 2^64.
bool FormulaLanes::staysEven(FormulaOp op, const Course &a, const Course &b) {
  // A monotonic function that agrees at both ends does so between them.
  const auto isLevel = [&](FormulaOp monotonic) {
    return applyBinary(monotonic, a.first, b.first) == applyBinary(monotonic, a.last, b.last);
  };
  // A mask may keep, clear or invert the bits that move, but only all of them.
  const auto masksEvenly = [](const Course &moving, const Course &mask) {
    const int bits = std::bit_width(static_cast<uint64_t>(moving.first ^ moving.last));
    return mask.isFixed() && std::max(std::countr_zero<uint64_t>(mask.first),
                                      std::countr_one<uint64_t>(mask.first)) >= bits;
  };
  switch (op) {
  case FormulaOp::Add:
  case FormulaOp::Subtract:
    return true;
  case FormulaOp::Multiply:
    return a.isFixed() || b.isFixed();
  case FormulaOp::ShiftLeft:
    return b.isFixed();
  case FormulaOp::Signed:
    return a.isFixed() || (applyBinary(op, a.first, b.first) == a.first &&
                           applyBinary(op, a.last, b.first) == a.last);
  case FormulaOp::Divide:
  case FormulaOp::Remainder:
    return b.isFixed() && isLevel(FormulaOp::Divide);
  case FormulaOp::ShiftRight:
    return b.isFixed() && isLevel(op);
  case FormulaOp::Equal:
    return (a.first <=> b.first) == (a.last <=> b.last);
  case FormulaOp::Less:
    return isLevel(op);
  default:
    return masksEvenly(a, b) || masksEvenly(b, a);
  }
}

void FormulaLanes::list(const plan::Formula &formula, const LaneRange &range, int64_t *values) {
  trace(formula, range);
  const Course &result = courses_.back();
  if (result.isEven)
    return listProgression(result.first, result.stride, range.lanes, values);
  lists_.resize(std::max<size_t>(lists_.size(), courses_.size() * range.lanes));
  isListed_.assign(courses_.size(), false);
  for (uint32_t i = 0; i <= result.source; ++i)
    if (!courses_[i].isEven && courses_[i].source == i)
      listNode(formula.nodes[i], range, i == result.source ? values : &lists_[i * range.lanes]);
}

const int64_t *FormulaLanes::listOf(uint32_t node, int64_t lanes) {
  const Course &course = courses_[node];
  int64_t *values = &lists_[course.source * lanes];
  if (course.isEven && !isListed_[course.source])
    listProgression(course.first, course.stride, lanes, values);
  isListed_[course.source] = true;
  return values;
}

void FormulaLanes::listNode(const plan::Formula::Node &node, const LaneRange &range,
                            int64_t *values) {
  const int64_t lanes = range.lanes;
  // An affine term is uneven only if it leaves 64 bits, or spans more than they hold.
  if (node.op == FormulaOp::Term) {
    values[0] = node.term.evaluate(range.variables);
    for (int64_t lane = 1, stride = strideOf(node.term, range); lane < lanes; ++lane)
      values[lane] = plan::checkedAdd(values[lane - 1], stride);
    return;
  }
  const int64_t *a = listOf(node.operands[0], lanes);
  if (node.op == FormulaOp::Lookup) {
    for (int64_t lane = 0; lane < lanes; ++lane)
      values[lane] = plan::lookUp(tables_[node.immediate], a[lane]);
  } else if (node.op == FormulaOp::Select) {
    const int64_t *ifTrue = listOf(node.operands[1], lanes);
    const int64_t *ifFalse = listOf(node.operands[2], lanes);
    for (int64_t lane = 0; lane < lanes; ++lane)
      values[lane] = (a[lane] != 0 ? ifTrue : ifFalse)[lane];
  } else {
    const Course b = secondOf(node);
    kLoops[static_cast<size_t>(node.op)](a, b.isFixed() ? nullptr : listOf(node.operands[1], lanes),
                                         b.first, lanes, values);
  }
}

} // namespace wavegate::schedule
