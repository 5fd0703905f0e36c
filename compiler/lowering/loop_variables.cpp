#include "compiler/lowering/loop_variables.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

std::optional<int64_t> smallConstant(const Expr &expr) {
  constexpr unsigned kBits = 24;
  return expr.kind == Expr::Kind::Constant && expr.value.isSignedIntN(kBits)
             ? std::optional(expr.value.getSExtValue())
             : std::nullopt;
}

/// What a statement adds to a variable, if that is always the same and it does nothing else to it.
std::optional<int64_t> incrementOf(const Stmt &stmt, uint32_t variable) {
  llvm::SetVector<uint32_t> assigned;
  findAssigned(stmt, assigned);
  if (!assigned.contains(variable))
    return 0;
  if (stmt.kind == Stmt::Kind::Assign) {
    const Expr &source = stmt.exprs[1];
    const Expr &sum = source.kind == Expr::Kind::Convert ? source.operands[0] : source;
    if (sum.kind != Expr::Kind::Operation || (sum.op != Op::Add && sum.op != Op::Subtract) ||
        sum.operands[0].kind != Expr::Kind::Variable || sum.operands[0].number != variable)
      return std::nullopt;
    const std::optional<int64_t> term = smallConstant(sum.operands[1]);
    return term && sum.op == Op::Subtract ? -*term : term;
  }
  int64_t passes = 1;
  if (stmt.kind == Stmt::Kind::For) {
    const std::optional<int64_t> from = smallConstant(stmt.exprs[1]);
    const std::optional<int64_t> to = smallConstant(stmt.exprs[2]);
    if (!from || !to || variableOf(stmt.exprs[0]) == variable)
      return std::nullopt;
    passes = std::max<int64_t>((*to - *from + stmt.step) / stmt.step, 0);
  } else if (stmt.kind != Stmt::Kind::Block) {
    return std::nullopt;
  }
  int64_t sum = 0;
  for (const Stmt &inner : stmt.body) {
    const std::optional<int64_t> part = incrementOf(inner, variable);
    sum += part.value_or(0);
    if (!part || std::abs(sum) > INT32_MAX)
      return std::nullopt;
  }
  return sum * passes;
}

} // namespace

LoopVariables::LoopVariables(Lowerer &outside, const Loop &loop) : local(loop.local) {
  if (loop.statement == nullptr) {
    for (const uint32_t variable : loop.carried) {
      const bool isRead = !loop.isCall() || variable == frontend::Function::kResult;
      carried.push_back({variable, isRead, isRead});
    }
    return;
  }
  const Frame &frame = outside.frame();
  const LiveVariables::AtLoop &live =
      outside.context()
          .liveVariables.try_emplace(frame.function, *frame.function)
          .first->second.at(*loop.statement);
  for (const uint32_t variable : loop.carried) {
    const Place &place = frame.variables[variable];
    const std::optional<int64_t> increment =
        loop.hasEveryPass && place.type->isScalar() && live.between[variable]
            ? incrementOf(loop.statement->body[0], variable)
            : std::nullopt;
    Value *start = increment ? outside.memory().load(outside.memory().view(place)) : nullptr;
    if (start != nullptr && outside.body().publics.isPublic(start))
      counters.push_back({variable, *increment, start});
    else
      carried.push_back({variable, live.between[variable], live.after[variable]});
  }
}

void setCounters(const LoopVariables &variables, Lowerer &lowerer, const Body &outside,
                 Value *passes) {
  Integers &integers = lowerer.integers();
  for (const auto &[variable, increment, start] : variables.counters) {
    const Place &place = lowerer.frame().variables[variable];
    Value *added = integers.apply(Op::Multiply, passes, integers.constant(increment));
    Value *sum = integers.apply(Op::Add, lowerer.import(start, outside), added);
    lowerer.memory().store(place, 0, integers.wrap(sum, place.type->bits, place.type->isSigned));
  }
}

} // namespace wavegate::lowering
