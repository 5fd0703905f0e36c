// Which loops outside slots stay rolled.
#include "compiler/ir/relation.h"
#include "compiler/lowering/loop_nest.h"

#include <llvm/ADT/ScopeExit.h>

namespace wavegate::lowering {
namespace {

using plan::Affine;
using plan::Formula;

/// A nest is rolled from this many gates. Unrolling finds smaller circuits, above all where passes
/// wait for one another, so such a nest of few passes may have more.
constexpr double kLeastRolledGates = 1 << 14;
constexpr double kLeastChainGates = 1 << 17;
constexpr double kMaxChainPasses = 4096;
/// Once this many gates are unrolled, a nest is rolled at an eighth of those.
constexpr double kUnrolledAllowance = 1 << 15;
/// A loop that only moves values changes no gate by staying rolled, and later ones gain by it.
constexpr double kLeastMovingPasses = 32;
/// A call of this many gates is a nest, once earlier calls of its function have used the allowance.
constexpr double kLeastCallGates = 1 << 11;
constexpr double kExpandedAllowance = 1 << 16;
constexpr int64_t kMaxUnrolledCulpritPasses = 4096;
constexpr int kMaxTraces = 100;
/// A loop that has failed this often is not tried again.
constexpr int kMaxFailures = 3;
/// A nest of this many classes compiles slowly, so a small one stays rolled only a few times.
constexpr size_t kIntricateClasses = 48;
constexpr int kMaxIntricateRuns = 4;

std::optional<grid::Region> bounded(const grid::Region &region, Formula bound, const Affine &index,
                                    bool isLow) {
  if (const Affine *affine = bound.affine())
    return region.where(isLow ? index - *affine : *affine - index);
  const uint32_t last = bound.nodes.size() - 1;
  bound.nodes.push_back({.term = index + (isLow ? 1 : -1)});
  bound.nodes.push_back({Formula::Op::Less, {isLow ? last : last + 1, isLow ? last + 1 : last}});
  return grid::whereNotZero(bound, region);
}

std::optional<Passes> passesOf(Lowerer &outside, const Loop &loop) {
  Body &body = outside.body();
  const size_t depth = body.function->arg_size();
  const Affine index = body.unit.index(depth);
  const Formula low = body.publics.formula(loop.low);
  const Formula high = body.publics.formula(loop.high);
  std::optional<grid::Region> region =
      bounded(body.region.freeIn(body.unit.sizes.size() + depth), low, index, true);
  if (region)
    region = bounded(*region, high, index, false);
  if (!region || region->hasStride())
    return std::nullopt;
  if (region->empty())
    return Passes{*region, 0, false};
  const int64_t most = low.affine() != nullptr    ? region->maximum(index - *low.affine()) + 1
                       : high.affine() != nullptr ? region->maximum(*high.affine() - index) + 1
                                                  : region->range(index).count();
  const bool isFixed = low.affine() != nullptr && high.affine() != nullptr &&
                       (*high.affine() - *low.affine()).isConstant();
  return Passes{*region, most, !isFixed};
}

bool pays(const NestSize &size, const Passes &passes, const Context &context) {
  const bool isShortChain = (size.hasChain || size.selects) && size.passes <= kMaxChainPasses;
  const double least = (isShortChain ? kLeastChainGates : kLeastRolledGates) /
                       (context.unrolledGates > kUnrolledAllowance ? 8 : 1);
  return context.rolling == frontend::Rolling::Always || passes.vary ||
         size.gates + size.passes >= least ||
         (!size.computes && size.fillsArray && size.passes >= kLeastMovingPasses);
}

/// Stages of their own cost a call its share in the work of others, and its place in their rounds.
bool paysAsCall(const NestSize &size, const Loop &loop, const Context &context) {
  return context.rolling == frontend::Rolling::Always ||
         (size.gates >= kLeastCallGates && size.gates * loop.earlierCalls >= kExpandedAllowance);
}

/// Undoes what a trace that is dropped has told the rest of the compiler.
class Attempt {
public:
  explicit Attempt(Context &context)
      : context_(context), operations_(context.operations), directions_(context.directions),
        requirements_(context.unit.requirements.size()) {}

  void undo() {
    context_.operations = operations_;
    context_.directions = directions_;
    grid::Unit &unit = context_.unit;
    for (; unit.requirements.size() > requirements_; unit.requirements.pop_back())
      unit.required.erase(unit.requirements.back().holds);
  }

private:
  Context &context_;
  int64_t operations_;
  decltype(Context::directions) directions_;
  size_t requirements_;
};

/// A short inner loop that cannot be rolled need not stop the loops around it.
bool unrollsCulprit(const CannotRoll &failure, NestAdvice &advice) {
  const LoopBody *culprit = failure.culprit;
  if (culprit == nullptr || culprit->source == nullptr || culprit->parent->depth() == 0 ||
      culprit->passes.range(culprit->unit.index(culprit->depth() - 1)).count() >
          kMaxUnrolledCulpritPasses)
    return false;
  advice.rolls[culprit->source] = false;
  advice.elements.clear();
  return true;
}

/// A period multiplies the accesses and the classes of its loop, which may be too much.
bool dropsPeriods(NestAdvice &advice) {
  bool hadSome = false;
  for (int64_t &period : llvm::make_second_range(advice.periods))
    hadSome |= std::exchange(period, 1) > 1;
  return hadSome;
}

bool rollOutermost(Lowerer &entry, const Loop &loop, const Passes &passes) {
  Context &context = entry.context();
  LoopHistory &history = context.loopHistories[loop.source];
  const auto leaveUnrolled = [&](const NestSize &size) {
    context.unrolledGates += loop.isCall() ? 0 : size.gates;
    return false;
  };
  const auto isWorthIt = [&](const NestSize &size) {
    return loop.isCall() ? paysAsCall(size, loop, context) : pays(size, passes, context);
  };
  if (history.failures >= kMaxFailures)
    return false;
  // Constant arguments may have made the calls so far look small, so some are traced again.
  const bool isKnown =
      loop.isCall() ? !std::has_single_bit(loop.earlierCalls) : loop.statement != nullptr;
  if (isKnown && history.passes == passes.most && !isWorthIt(history.size))
    return leaveUnrolled(history.size);
  if (history.intricateRuns >= kMaxIntricateRuns && history.passes >= passes.most &&
      history.size.gates < kLeastChainGates)
    return leaveUnrolled(history.size);
  NestAdvice advice = history.advice;
  std::string reason;
  for (int trace = 0; trace < kMaxTraces; ++trace) {
    Attempt attempt(context);
    auto nest = std::make_unique<LoopNest>(entry, advice);
    try {
      nest->trace(loop, passes.region);
      const NestSize size = nest->size();
      history.passes = passes.most;
      history.size = loop.isCall() && history.size.gates > size.gates ? history.size : size;
      history.advice.elements = advice.elements;
      if (!isWorthIt(size) || (loop.mustFold && size.hasChain)) {
        attempt.undo();
        return leaveUnrolled(size);
      }
      const size_t grids = context.unit.grids.size();
      nest->run(size);
      size_t classes = 0;
      for (const grid::Grid &grid : llvm::drop_begin(context.unit.grids, grids))
        classes += grid.classes.size();
      history.intricateRuns += classes >= kIntricateClasses;
      context.unit.rolledPasses += size.passes;
      context.nestsOfCalls += loop.isCall();
      context.nests.push_back(std::move(nest));
      return true;
    } catch (const Retrace &) {
      attempt.undo();
    } catch (const grid::TooIntricate &) {
      attempt.undo();
      if (dropsPeriods(advice))
        continue;
      reason = "its subscripts are too intricate to follow";
      break;
    } catch (const CannotRoll &failure) {
      attempt.undo();
      if (dropsPeriods(advice))
        continue;
      reason = reason.empty() ? failure.reason : reason;
      if (!unrollsCulprit(failure, advice))
        break;
      context.unit.unrolledLoops.emplace(failure.culprit->where, failure.reason);
    }
  }
  ++history.failures;
  history.advice = {};
  entry.noteUnrolled(loop, reason.empty() ? "it has too many arrays and loops" : reason);
  return false;
}

/// From a trace that is dropped. Nothing if that needs advice.
std::optional<NestSize> sizeOf(Lowerer &entry, const Loop &loop, const Passes &passes) {
  Attempt attempt(entry.context());
  const auto undo = llvm::make_scope_exit([&] { attempt.undo(); });
  NestAdvice advice;
  LoopNest nest(entry, advice);
  try {
    nest.trace(loop, passes.region);
    return nest.size();
  } catch (const Retrace &) {
    return std::nullopt;
  } catch (const grid::TooIntricate &) {
    return std::nullopt;
  } catch (const CannotRoll &) {
    return std::nullopt;
  }
}

/// Whether some code tests a variable for equality.
bool singlesOut(const Expr &expr, uint32_t variable) {
  if (expr.kind == Expr::Kind::Operation &&
      (expr.op == frontend::Op::Equal || expr.op == frontend::Op::NotEqual) &&
      llvm::any_of(expr.operands, [&](const Expr &side) {
        return side.kind == Expr::Kind::Variable && side.number == variable;
      }))
    return true;
  return llvm::any_of(expr.operands, [&](const Expr &part) { return singlesOut(part, variable); });
}

bool singlesOut(const Stmt &stmt, uint32_t variable) {
  return llvm::any_of(stmt.exprs, [&](const Expr &part) { return singlesOut(part, variable); }) ||
         llvm::any_of(stmt.body, [&](const Stmt &part) { return singlesOut(part, variable); });
}

/// `if (i == 0 || key > best)` is a fold from the second pass on, so the first runs by itself.
bool rollAfterFirst(Lowerer &entry, const Loop &loop, const Passes &passes) {
  const Stmt *stmt = loop.statement;
  if (stmt == nullptr || !loop.hasEveryPass || !singlesOut(stmt->body[0], stmt->exprs[0].number))
    return false;
  Integers &integers = entry.integers();
  Loop rest = loop;
  rest.low = integers.apply(frontend::Op::Add, loop.low, integers.constant(1));
  const std::optional<Passes> later = passesOf(entry, rest);
  if (!later || later->most == 0)
    return false;
  const std::optional<NestSize> whole = sizeOf(entry, loop, passes);
  if (!whole || !whole->hasChain || !pays(*whole, passes, entry.context()))
    return false;
  if (const std::optional<NestSize> size = sizeOf(entry, rest, *later); !size || size->hasChain)
    return false;
  entry.branch(integers.less(loop.high, loop.low), [] {}, [&] { loop.pass(entry, loop.low); });
  if (!rollOutermost(entry, rest, *later))
    entry.unroll(rest);
  return true;
}

bool followsIndices(Lowerer &outside, const Loop &loop) {
  Body &body = outside.body();
  return llvm::any_of(std::array{loop.low, loop.high}, [&](const Value *bound) {
    return body.publics.formula(bound).variablesFrom(body.unit.sizes.size()) != 0;
  });
}

/// A number that a loop does not pass. It grows with the size on which the loop's end depends, if
/// there is one, so that a short input does not pay for the longest.
Value *ceilingOf(Body &body, const Loop &loop, plan::Interval numbers) {
  auto [lowest, highest] = numbers;
  Integers &integers = body.integers;
  const Formula high = body.publics.formula(loop.high);
  const unsigned variables = high.variablesFrom(0);
  const size_t number = std::countr_zero(variables);
  if (!std::has_single_bit(variables) || number >= body.unit.sizes.size())
    return integers.constant(highest);
  const Affine size = Affine::variable(number);
  const size_t depth = body.function->arg_size();
  const Affine index = body.unit.index(depth);
  const std::optional<grid::Region> passes = bounded(
      body.region.freeIn(body.unit.sizes.size() + depth).where(index - lowest), high, index, false);
  if (!passes)
    return integers.constant(highest);
  if (passes->empty())
    return integers.constant(lowest - 1);
  highest = passes->maximum(index);
  const uint64_t share = highest > 0 && highest - lowest >= kLeastRolledPasses
                             ? body.region.maximum(size) / highest
                             : 0;
  if (share == 0)
    return integers.constant(highest);
  const int shift = std::bit_width(share) - 1;
  Value *scaled = body.valueOf(size + passes->maximum(index * (int64_t{1} << shift) - size));
  return integers.apply(frontend::Op::ShiftRight, scaled, integers.constant(shift));
}

/// Bounds that are not affine give every pass that can happen, each under a guard. Where the loops
/// around are short, unrolling those is better, since the bounds are then constants.
bool rollGuarded(Lowerer &outside, const Loop &loop, plan::Interval numbers, int64_t leastPasses) {
  constexpr double kMaxUnrolledAround = 1 << 16;
  constexpr int64_t kMaxBound = int64_t{1} << 40;
  Body &body = outside.body();
  if (const LoopBody *around = outside.loopBody();
      around != nullptr &&
      body.unit.estimateSlots(around->passes, around->depth()) <= kMaxUnrolledAround &&
      followsIndices(outside, loop))
    throw CannotRoll{"a loop in it has bounds that are not affine"};
  if (numbers.low < -kMaxBound || numbers.high > kMaxBound)
    return false;
  const auto pass = [&](Lowerer &inside, Value *number) {
    Integers &integers = inside.integers();
    Value *isEarly = integers.less(number, inside.import(loop.low, body));
    Value *isLate = integers.less(inside.import(loop.high, body), number);
    inside.branch(
        integers.apply(frontend::Op::BitOr, isEarly, isLate), [] {},
        [&] { loop.pass(inside, number); });
  };
  Loop guarded = loop;
  guarded.low = outside.integers().constant(numbers.low);
  guarded.high = ceilingOf(body, loop, numbers);
  if (!passesOf(outside, guarded))
    guarded.high = outside.integers().constant(numbers.high);
  guarded.pass = pass;
  guarded.hasEveryPass = false;
  if (rollNest(outside, guarded, leastPasses))
    return true;
  // The conditions around the loop may leave it far fewer passes than its own bounds show.
  const bool isShorter = body.publics.range(guarded.high).high < numbers.high;
  if (isShorter)
    outside.unroll(guarded);
  return isShorter;
}

} // namespace

bool rollNest(Lowerer &outside, const Loop &loop, int64_t leastPasses) {
  Body &body = outside.body();
  const plan::Interval numbers{body.publics.range(loop.low).low,
                               body.publics.range(loop.high).high};
  if (numbers.empty() ||
      static_cast<uint64_t>(numbers.high) - numbers.low < static_cast<uint64_t>(leastPasses - 1))
    return false;
  const Context &context = outside.context();
  const size_t nests =
      loop.isCall() ? context.nestsOfCalls : context.nests.size() - context.nestsOfCalls;
  const char *obstacle = !loop.mayRoll ? "it assigns its own counter"
                         : body.function->arg_size() == grid::kRegionIndices
                             ? "it lies inside four rolled loops"
                         : nests >= kMaxNests ? "the program has rolled too many loops"
                                              : nullptr;
  const std::optional<Passes> passes = obstacle == nullptr ? passesOf(outside, loop) : std::nullopt;
  if (obstacle != nullptr) {
    outside.noteUnrolled(loop, obstacle);
    return false;
  }
  if (!passes)
    return rollGuarded(outside, loop, numbers, leastPasses);
  if (passes->most < leastPasses)
    return passes->most == 0;
  LoopBody *around = outside.loopBody();
  return around != nullptr
             ? around->nest.traceInner(outside, loop, *passes)
             : rollAfterFirst(outside, loop, *passes) || rollOutermost(outside, loop, *passes);
}

} // namespace wavegate::lowering
