// Runs the program on what small integers it knows, which settles most bounds and conditions.
#include "compiler/lowering/step_count.h"

#include "compiler/lowering/object.h"
#include "compiler/lowering/rolled_loop.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// What the count knows of a value.
struct Glimpse {
  enum class Kind : uint8_t { Number, Unknown, Secret };

  Kind kind = Kind::Number;
  int64_t number = 0;

  [[nodiscard]] bool isKnown() const { return kind == Kind::Number; }
  /// Of a result that depends on this and on `other`, in a way that is not followed.
  [[nodiscard]] Glimpse mixedWith(Glimpse other) const {
    return {std::max({Kind::Unknown, kind, other.kind})};
  }
  [[nodiscard]] Glimpse blurred() const { return mixedWith(*this); }
};

constexpr Glimpse kUnknown{Glimpse::Kind::Unknown};

Glimpse glimpseOf(int64_t number) {
  // Within 32 bits, no operation below overflows.
  return llvm::isInt<32>(number) ? Glimpse{Glimpse::Kind::Number, number} : kUnknown;
}

Glimpse foldSmall(Op op, int64_t a, int64_t b) {
  const auto truth = [](bool holds) { return glimpseOf(holds ? -1 : 0); };
  switch (op) {
  case Op::Negate:
    return glimpseOf(-a);
  case Op::Complement:
    return glimpseOf(~a);
  case Op::Not:
    return truth(a == 0);
  case Op::Abs:
    return glimpseOf(std::abs(a));
  case Op::Add:
    return glimpseOf(a + b);
  case Op::Subtract:
    return glimpseOf(a - b);
  case Op::Multiply:
    return glimpseOf(a * b);
  case Op::Divide:
    return glimpseOf(b == 0 ? 0 : a / b);
  case Op::Remainder:
    return glimpseOf(b == 0 ? a : a % b);
  case Op::ShiftLeft:
    return b > 31 ? kUnknown : glimpseOf(a << std::max<int64_t>(b, 0));
  case Op::ShiftRight:
    return glimpseOf(a >> std::clamp<int64_t>(b, 0, 63));
  case Op::Less:
    return truth(a < b);
  case Op::LessEqual:
    return truth(a <= b);
  case Op::Greater:
    return truth(a > b);
  case Op::GreaterEqual:
    return truth(a >= b);
  case Op::Equal:
    return truth(a == b);
  case Op::NotEqual:
    return truth(a != b);
  case Op::BitAnd:
    return glimpseOf(a & b);
  case Op::BitOr:
    return glimpseOf(a | b);
  case Op::BitXor:
    return glimpseOf(a ^ b);
  case Op::LogicalAnd:
    return truth(a != 0 && b != 0);
  case Op::LogicalOr:
    return truth(a != 0 || b != 0);
  case Op::Min:
    return glimpseOf(std::min(a, b));
  case Op::Max:
    return glimpseOf(std::max(a, b));
  }
  return kUnknown;
}

/// As stored in a variable of this type.
Glimpse storedAs(const Type &type, Glimpse value) {
  const bool fits = type.isScalar() && type.bits > 0 &&
                    (type.isSigned ? llvm::isIntN(type.bits, value.number)
                                   : value.number >= 0 && llvm::isUIntN(type.bits, value.number));
  return fits ? value : value.blurred();
}

class StepCounter {
public:
  explicit StepCounter(const frontend::Program &program) : entry_(*program.entry) {
    for (const frontend::Size &size : program.sizes)
      sizes_.push_back(size.maximum);
  }

  const Stmt *findTooLong() {
    try {
      function_ = &entry_;
      values_.resize(entry_.variables.size());
      if (!entry_.parameters.empty())
        variable(Function::kFirstParameter) = {Glimpse::Kind::Secret};
      run(entry_.body);
      return nullptr;
    } catch (const TooLong &) {
      return culprit_;
    }
  }

private:
  Glimpse &variable(uint32_t number) { return values_[frame_ + number]; }

  void spend(int64_t steps) {
    steps_ += steps;
    if (steps_ <= kMaxUnrolled)
      return;
    culprit_ = blamed_;
    throw TooLong();
  }

  void run(const Stmt &stmt) {
    // The outermost loop is what the user has to change.
    const bool isInLoop = blamed_ != nullptr && blamed_->kind == Stmt::Kind::For;
    const llvm::SaveAndRestore blame(blamed_, isInLoop ? blamed_ : &stmt);
    spend(1);
    switch (stmt.kind) {
    case Stmt::Kind::Block:
    case Stmt::Kind::Const:
      for (const Stmt &inner : stmt.body)
        run(inner);
      break;
    case Stmt::Kind::Declare: {
      const Glimpse value = stmt.exprs.empty() ? Glimpse() : evaluate(stmt.exprs[0]);
      variable(stmt.number) = storedAs(*function_->variables[stmt.number].type, value);
      break;
    }
    case Stmt::Kind::Assign:
      assign(stmt.exprs[0], evaluate(stmt.exprs[1]));
      break;
    case Stmt::Kind::If:
      choose(evaluate(stmt.exprs[0]), [&](size_t arm) {
        if (arm < stmt.body.size())
          run(stmt.body[arm]);
      });
      break;
    case Stmt::Kind::For:
      runLoop(stmt);
      break;
    case Stmt::Kind::Grid:
      runGrid(function_->grids[stmt.number]);
      break;
    }
  }

  /// Takes arm 0 if the condition holds, arm 1 if it does not, and both if that is not known.
  template <typename Take>
  void choose(Glimpse condition, const Take &take) {
    if (condition.isKnown())
      return take(condition.number == 0);
    const llvm::SaveAndRestore inDoubt(isInDoubt_, true);
    take(0);
    take(1);
  }

  void assign(const Expr &target, Glimpse value) {
    if (target.kind == Expr::Kind::Variable) {
      variable(target.number) = isInDoubt_ ? kUnknown : storedAs(*target.type, value);
      return;
    }
    evaluate(target);
    const Expr *whole = &target;
    while (whole->kind != Expr::Kind::Variable)
      whole = whole->operands.data();
    variable(whole->number) = kUnknown;
  }

  void runLoop(const Stmt &stmt) {
    const Expr &counter = stmt.exprs[0];
    const Glimpse low = evaluate(stmt.exprs[1]);
    const Glimpse high = evaluate(stmt.exprs[2]);
    const bool isFixed = low.isKnown() && high.isKnown();
    if (!isFixed || (mayRoll_ && high.number - low.number >= kMaxFixedPasses)) {
      const llvm::SaveAndRestore inDoubt(isInDoubt_, true);
      const llvm::SaveAndRestore rolled(mayRoll_, false);
      assign(counter, kUnknown);
      return run(stmt.body[0]);
    }
    for (int64_t number = low.number; number <= high.number; ++number) {
      if (counter.kind == Expr::Kind::Variable)
        variable(counter.number) = storedAs(*counter.type, glimpseOf(number));
      run(stmt.body[0]);
    }
    if (isInDoubt_)
      assign(counter, kUnknown);
  }

  void runGrid(const frontend::Grid &grid) {
    const llvm::SaveAndRestore inDoubt(isInDoubt_, true);
    const llvm::SaveAndRestore inSlot(mayRoll_, true);
    for (const frontend::Slot &slot : grid.slots)
      run(slot.body);
  }

  Glimpse evaluate(const Expr &expr) {
    switch (expr.kind) {
    case Expr::Kind::Constant:
      return expr.value.getBitWidth() <= 32 ? glimpseOf(expr.value.getSExtValue()) : kUnknown;
    case Expr::Kind::Size:
      return glimpseOf(expr.size.evaluate(sizes_));
    case Expr::Kind::Variable:
      return expr.type->isScalar() ? variable(expr.number) : variable(expr.number).blurred();
    case Expr::Kind::Convert:
      return storedAs(*expr.type, evaluate(expr.operands[0]));
    case Expr::Kind::Field:
      return evaluate(expr.operands[0]);
    case Expr::Kind::Element:
      return element(expr);
    case Expr::Kind::Operation:
      return operation(expr);
    case Expr::Kind::Choice:
      return choice(expr);
    case Expr::Kind::Call:
      return call(expr);
    default:
      for (const Expr &operand : expr.operands)
        evaluate(operand);
      return kUnknown;
    }
  }

  Glimpse element(const Expr &expr) {
    const Glimpse array = evaluate(expr.operands[0]);
    const Glimpse index = evaluate(expr.operands[1]);
    const int64_t indexBits = expr.operands[1].type->bits;
    const int64_t reach = std::min(expr.operands[0].type->capacity,
                                   int64_t{1} << (indexBits == 0 ? 62 : std::min(indexBits, 62L)));
    spend(index.kind == Glimpse::Kind::Secret ? 2 * reach : 1);
    return array.mixedWith(index);
  }

  Glimpse operation(const Expr &expr) {
    spend(1);
    Glimpse result = evaluate(expr.operands[0]);
    if (expr.operands.size() == 1)
      return result.isKnown() ? foldSmall(expr.op, result.number, 0) : result;
    if (result.isKnown() && expr.op == (result.number == 0 ? Op::LogicalAnd : Op::LogicalOr))
      return foldSmall(expr.op, result.number, 0);
    for (const Expr &operand : llvm::drop_begin(expr.operands)) {
      const Glimpse next = evaluate(operand);
      result = result.isKnown() && next.isKnown() ? foldSmall(expr.op, result.number, next.number)
                                                  : result.mixedWith(next);
    }
    return result;
  }

  Glimpse choice(const Expr &expr) {
    spend(1);
    const Glimpse condition = evaluate(expr.operands[0]);
    Glimpse result = condition;
    choose(condition, [&](size_t arm) {
      const Glimpse value = evaluate(expr.operands[1 + arm]);
      result = condition.isKnown() ? value : result.mixedWith(value);
    });
    return result;
  }

  Glimpse call(const Expr &expr) {
    const Function &callee = *expr.callee;
    spend(callee.variables.size() + (callee.circuit ? callee.circuit->gates.size() : 0));
    const size_t frame = values_.size();
    values_.resize(frame + callee.variables.size());
    for (size_t i = 0; i < expr.operands.size(); ++i) {
      const Glimpse argument = evaluate(expr.operands[i]);
      values_[frame + Function::kFirstParameter + i] = argument;
    }
    const llvm::SaveAndRestore inCallee(function_, &callee);
    const llvm::SaveAndRestore inFrame(frame_, frame);
    const llvm::SaveAndRestore inDoubt(isInDoubt_, false);
    run(callee.body);
    const Glimpse result = callee.circuit ? kUnknown : variable(Function::kResult);
    values_.resize(frame);
    return result;
  }

  const Function &entry_;
  std::vector<int64_t> sizes_;
  const Function *function_ = nullptr;
  std::vector<Glimpse> values_; // Of the variables of all running functions.
  size_t frame_ = 0;
  bool isInDoubt_ = false; // The code may or may not run.
  bool mayRoll_ = false;
  int64_t steps_ = 0;
  const Stmt *blamed_ = nullptr;
  const Stmt *culprit_ = nullptr;
};

} // namespace

const Stmt *findTooLong(const frontend::Program &program) {
  return StepCounter(program).findTooLong();
}

} // namespace wavegate::lowering
