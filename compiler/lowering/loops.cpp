#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/rolled_loop.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {

using frontend::Op;

namespace {

/// (end - start) / step, rounded down; or any negative number if there is no pass.
Value *lastPassOf(Value *start, Value *end, int64_t step, Integers &integers) {
  Value *distance = step > 0 ? integers.apply(Op::Subtract, end, start)
                             : integers.apply(Op::Subtract, start, end);
  if (std::abs(step) == 1)
    return distance;
  Value *stride = integers.constant(std::abs(step));
  Value *passes = integers.apply(Op::Divide, integers.apply(Op::Add, distance, stride), stride);
  return integers.apply(Op::Subtract, passes, integers.constant(1));
}

} // namespace

void Lowerer::runLoop(const Stmt &stmt) {
  const bool falls = stmt.step < 0;
  const auto bound = [&](const Expr &expr, const char *side, bool isLeast) {
    Value *value = scalar(expr);
    const frontend::Diagnostics &sources = context_.diagnostics;
    if (!body_.publics.isPublic(value))
      requirePublic(value, expr, "loop bound",
                    fmt::format("loop {} a public {} and guard the body with 'if ({} {} {})'", side,
                                isLeast ? "minimum" : "maximum",
                                sources.sourceText(stmt.exprs[0].range),
                                isLeast ? ">=" : "<=", sources.sourceText(expr.range)));
    return value;
  };
  Value *start = bound(stmt.exprs[1], "from", !falls);
  Value *end = bound(stmt.exprs[2], "to", falls);
  const Expr &counter = stmt.exprs[0];
  // With a step of 1 the loop's numbers are the counter's. Otherwise they count the passes from 0.
  const auto counterAt = [&](Lowerer &lowerer, Value *number) {
    if (stmt.step == 1)
      return number;
    Integers &integers = lowerer.integers_;
    Value *first = &lowerer.body_ == &body_ ? start : lowerer.body_.copyPublic(start);
    if (stmt.step != -1)
      number = integers.apply(Op::Multiply, number, integers.constant(std::abs(stmt.step)));
    return integers.apply(falls ? Op::Subtract : Op::Add, first, number);
  };
  const auto count = [&](Lowerer &lowerer, Value *number) {
    const Type &type = *counter.type;
    Value *value = lowerer.integers_.wrap(counterAt(lowerer, number), type.bits, type.isSigned);
    lowerer.memory_.store(lowerer.place(counter), 0, value);
  };
  const auto pass = [&](Lowerer &lowerer, Value *number) {
    count(lowerer, number);
    lowerer.run(stmt.body[0]);
  };
  Loop loop{start, end, counter.range, &stmt, pass};
  loop.statement = &stmt;
  if (stmt.step != 1) {
    loop.low = integers_.constant(0);
    loop.high = lastPassOf(start, end, stmt.step, integers_);
    requirePublic(loop.high, stmt.exprs[2], "the number of passes", "");
  }
  const llvm::SaveAndRestore outermost(
      context_.outermostLoop, context_.outermostLoop != nullptr ? context_.outermostLoop : &stmt);
  Value *last = counterAt(*this, loop.high);
  requirePublic(last, stmt.exprs[2], "loop bound", "");
  if (falls) {
    noteDirection({&stmt.exprs[2], &stmt.exprs[1], &counter, true}, end, start);
    checkCounter({last, start, counter.range}, *counter.type);
  } else {
    noteDirection({&stmt.exprs[1], &stmt.exprs[2], &counter}, start, end);
    checkCounter({start, last, counter.range}, *counter.type);
  }
  const llvm::SetVector<uint32_t> &assigned = assignedBy(stmt.body[0]);
  loop.mayRoll = counter.kind == Expr::Kind::Variable && !assigned.contains(counter.number);
  loop.local = {variableOf(counter)};
  for (const uint32_t variable : assigned)
    (frame_->function->variables[variable].isImplicitCounter ? loop.local : loop.carried)
        .push_back(variable);
  if (repeat(loop))
    branch(integers_.less(loop.high, loop.low), [] {}, [&] { count(*this, loop.high); });
}

bool Lowerer::nestsMayRoll() const {
  return context_.rolling != frontend::Rolling::Never &&
         (slot_ == nullptr || loopBody() != nullptr);
}

int64_t Lowerer::leastRolledPasses() const {
  if (nestsMayRoll())
    return context_.rolling == frontend::Rolling::Always ? 2 : kLeastRolledPasses;
  return slot_ != nullptr && !context_.unit.grids[slot_->grid].isLoop ? kMaxFixedPasses + 1
                                                                      : kNeverRolled;
}

void Lowerer::noteUnrolled(const Loop &loop, const std::string &reason) {
  if (loop.statement != nullptr)
    context_.unit.unrolledLoops.emplace(loop.where, reason);
}

bool Lowerer::repeat(const Loop &loop) {
  int64_t leastRolled = leastRolledPasses();
  if (nestsMayRoll() ? rollNest(*this, loop, leastRolled)
                     : loop.mayRoll && leastRolled != kNeverRolled && roll(*this, loop))
    return true;
  if (loop.statement != nullptr) {
    // So many passes would use up the nests that a program may have.
    if (nestsMayRoll() &&
        body_.publics.range(loop.high).low / 2 - body_.publics.range(loop.low).high / 2 >
            static_cast<int64_t>(kMaxNests / 4))
      leastRolled = kNeverRolled;
    expect(context_.projection.ofLoop(
        *loop.statement, loop.low, loop.high,
        {frame_->function, frame_->variables, &body_, leastRolled, context_.operations}));
  }
  unroll(loop);
  return false;
}

/// Bounds that vary with the sizes or indices give every pass that can happen, each under a guard.
void Lowerer::unroll(const Loop &loop) {
  const plan::Interval numbers{body_.publics.range(loop.low).low,
                               body_.publics.range(loop.high).high};
  if (numbers.empty())
    return;
  uint64_t last = static_cast<uint64_t>(numbers.high) - numbers.low;
  Value *first = integers_.constant(numbers.low);
  // A window that slides has fewer passes than numbers.
  if (Integers::known(loop.low) == nullptr) {
    Value *length = integers_.apply(Op::Subtract, loop.high, loop.low);
    if (body_.publics.isPublic(length)) {
      const std::optional<plan::Affine> affine = affineOf(length);
      const int64_t longest =
          (affine ? body_.region.range(*affine) : body_.publics.range(length)).high;
      if (longest < 0)
        return;
      if (std::cmp_less(longest, last)) {
        last = longest;
        first = loop.low;
      }
    }
  }
  if (last >= kMaxUnrolled)
    throw TooLong();
  // A class for each number of passes pays only if there are few.
  std::optional<llvm::SaveAndRestore<bool>> maySplit;
  if (slot_ != nullptr && last >= kMaxVaryingPasses &&
      (Integers::known(loop.low) == nullptr || Integers::known(loop.high) == nullptr))
    maySplit.emplace(slot_->maySplit, false);
  for (uint64_t pass = 0; pass <= last; ++pass) {
    Value *number = integers_.apply(Op::Add, first, integers_.constant(pass));
    Value *early = first == loop.low ? integers_.constant(0) : integers_.less(number, loop.low);
    branch(
        integers_.apply(Op::BitOr, early, integers_.less(loop.high, number)), [] {},
        [&] { loop.pass(*this, number); });
  }
}

} // namespace wavegate::lowering
