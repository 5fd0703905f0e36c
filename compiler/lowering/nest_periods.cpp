#include "compiler/lowering/nest_periods.h"

#include "compiler/ir/relation.h"
#include "compiler/lowering/tree.h"

#include <numeric>

namespace wavegate::lowering {
namespace {

using frontend::Op;

constexpr int64_t kMaxPeriod = 64;
constexpr double kLeastSkippedGates = 16;
constexpr double kMaxGatesOfPeriod = 1 << 16;

/// The points of `region` whose last index is `period` times the new one, plus `rest`.
grid::Region atRemainder(const grid::Unit &unit, const grid::Region &region, size_t depth,
                         int64_t period, int64_t rest) {
  std::vector<plan::Affine> position = ownIndices(unit, grid::kRegionIndices);
  position[depth - 1] = position[depth - 1] * period + rest;
  return region.preimage(unit.at(position));
}

/// Whether a formula takes a quotient or a remainder of a variable. It spares isl most guards.
bool divides(const plan::Formula &formula, size_t variable) {
  using enum plan::Formula::Op;
  std::vector<bool> follows;
  for (const plan::Formula::Node &node : formula.nodes) {
    follows.push_back((node.op == Term && plan::Formula(node.term).variablesFrom(variable) != 0) ||
                      llvm::any_of(std::span(node.operands).first(plan::operandCount(node.op)),
                                   [&](uint32_t operand) -> bool { return follows[operand]; }));
    const bool masks = node.op == And && (formula.nodes[node.operands[0]].op == Term ||
                                          formula.nodes[node.operands[1]].op == Term);
    if (follows.back() &&
        (masks || llvm::is_contained({Divide, Remainder, ShiftRight, Signed}, node.op)))
      return true;
  }
  return false;
}

/// The least number such that the remainder of the last index by it decides a condition.
std::optional<int64_t> periodOfGuard(LoopBody &body, Value *guard) {
  const plan::Formula formula = body.publics.formula(guard);
  if (!divides(formula, body.unit.sizes.size() + body.depth() - 1))
    return std::nullopt;
  const std::optional<grid::Region> holds = grid::whereNotZero(formula, body.region);
  if (!holds || !holds->hasStride())
    return std::nullopt;
  const grid::Region fails = body.region - *holds;
  for (int64_t period = 2; period <= kMaxPeriod; ++period)
    if (llvm::all_of(llvm::seq(period), [&](int64_t rest) {
          return atRemainder(body.unit, *holds, body.depth(), period, rest).empty() ||
                 atRemainder(body.unit, fails, body.depth(), period, rest).empty();
        }))
      return period;
  return std::nullopt;
}

} // namespace

void watchGuard(LoopBody &body, Value *guard, Lowerer::Code side) {
  const double gates = body.gates();
  const unsigned loops = body.loops;
  const LoopBody::Skipped before = body.skipped;
  side();
  if (body.source == nullptr || (body.gates() == gates && body.loops == loops))
    return;
  const std::optional<int64_t> period = periodOfGuard(body, guard);
  if (!period || std::lcm(body.skipped.period, *period) > kMaxPeriod)
    return;
  body.skipped = {std::lcm(body.skipped.period, *period), before.gates + body.gates() - gates,
                  std::max(before.loops, body.loops - loops)};
}

int64_t periodOf(LoopBody &body) {
  const auto [period, gates, loops] = body.skipped;
  const plan::Interval numbers = body.passes.range(body.unit.index(body.depth() - 1));
  // Loops in several branches, as for rows that take turns, are better off with one layout.
  if (numbers.low < 0 || loops != body.loops)
    return 1;
  const bool pays = loops > 0 || (gates >= kLeastSkippedGates && 8 * gates >= body.gates());
  return body.lowerer.context().rolling == frontend::Rolling::Always ||
                 (pays && numbers.count() >= 2 * period &&
                  (body.gates() - gates) * period <= kMaxGatesOfPeriod)
             ? period
             : 1;
}

void withPeriod(Lowerer &outside, const Loop &loop, const grid::Region &passes, int64_t period,
                llvm::function_ref<void(const Loop &, const grid::Region &)> trace) {
  const Body &body = outside.body();
  const size_t depth = body.function->arg_size() + 1;
  const auto pass = [&](Lowerer &inside, Value *number) {
    Integers &integers = inside.integers();
    for (int64_t rest = 0; rest < period; ++rest) {
      Value *own =
          integers.apply(Op::Add, integers.apply(Op::Multiply, number, integers.constant(period)),
                         integers.constant(rest));
      inside.branch(
          inside.loopBody()->isIn(atRemainder(body.unit, passes, depth, period, rest)),
          [&] { loop.pass(inside, own); }, [] {});
    }
  };
  grid::Region periods = passes.where(-1);
  for (int64_t rest = 0; rest < period; ++rest)
    periods = (periods | atRemainder(body.unit, passes, depth, period, rest)).merged();
  Integers &integers = outside.integers();
  Loop whole = loop;
  whole.low = integers.apply(Op::Divide, loop.low, integers.constant(period));
  whole.high = integers.apply(Op::Divide, loop.high, integers.constant(period));
  whole.pass = pass;
  whole.hasEveryPass = false;
  trace(whole, periods);
}

} // namespace wavegate::lowering
