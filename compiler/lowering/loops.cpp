#include "compiler/lowering/rolled_loop.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {

using frontend::Op;

void Lowerer::runLoop(const Stmt &stmt) {
  const auto bound = [&](const Expr &expr, const char *extreme, const char *relation) {
    Value *value = scalar(expr);
    const frontend::Diagnostics &sources = context_.diagnostics;
    if (!body_.publics.isPublic(value))
      requirePublic(value, expr, "loop bound",
                    fmt::format("loop {} and guard the body with 'if ({} {} {})'", extreme,
                                sources.sourceText(stmt.exprs[0].range), relation,
                                sources.sourceText(expr.range)));
    return value;
  };
  const Expr &counter = stmt.exprs[0];
  const auto count = [&](Lowerer &lowerer, Value *number) {
    const Type &type = *counter.type;
    lowerer.memory_.store(lowerer.place(counter), 0,
                          lowerer.integers_.wrap(number, type.bits, type.isSigned));
  };
  const auto pass = [&](Lowerer &lowerer, Value *number) {
    count(lowerer, number);
    lowerer.run(stmt.body[0]);
  };
  Loop loop{bound(stmt.exprs[1], "from a public minimum", ">="),
            bound(stmt.exprs[2], "to a public maximum", "<="), counter.range, &stmt, pass};
  loop.statement = &stmt;
  const llvm::SaveAndRestore outermost(
      context_.outermostLoop, context_.outermostLoop != nullptr ? context_.outermostLoop : &stmt);
  noteDirection({&stmt.exprs[1], &stmt.exprs[2], &counter}, loop.low, loop.high);
  checkCounter(loop, *counter.type);
  if (slot_ != nullptr) {
    llvm::SetVector<uint32_t> assigned;
    findAssigned(stmt.body[0], assigned);
    loop.mayRoll = counter.kind == Expr::Kind::Variable && !assigned.contains(counter.number);
    loop.local = {variableOf(counter)};
    for (const uint32_t variable : assigned)
      (frame_->function->variables[variable].isImplicitCounter ? loop.local : loop.carried)
          .push_back(variable);
  }
  if (repeat(loop))
    branch(integers_.less(loop.high, loop.low), [] {}, [&] { count(*this, loop.high); });
}

bool Lowerer::loopsMayRoll() const {
  return slot_ != nullptr && !context_.unit.grids[slot_->grid].isLoop;
}

bool Lowerer::repeat(const Loop &loop) {
  if (loop.mayRoll && loopsMayRoll() && roll(*this, loop))
    return true;
  if (loop.statement != nullptr)
    expect(context_.projection.ofLoop(
        *loop.statement, loop.low, loop.high,
        {frame_->function, frame_->variables, &body_, loopsMayRoll(), context_.operations}));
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
