// Runs the program on the 64-bit numbers that it can follow, which settles most bounds and
// conditions. What it cannot settle it leaves out, and lowering counts that as it unrolls.
#include "compiler/lowering/step_count.h"

#include "compiler/frontend/exact.h"
#include "compiler/lowering/object.h"
#include "compiler/lowering/rolled_loop.h"
#include "compiler/lowering/uses.h"

#include <llvm/Support/SaveAndRestore.h>

#include <unordered_map>

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// What the count knows of a value.
struct Glimpse {
  enum class Kind : uint8_t { Number, Cells, Secret, Unknown };

  Kind kind = Kind::Number;
  int64_t number = 0;                 ///< Or a secret's width, if it is an input's; else 0.
  const llvm::APInt *cells = nullptr; ///< Of a part of a table.

  [[nodiscard]] bool isKnown() const { return kind == Kind::Number; }
};

constexpr Glimpse kUnknown{Glimpse::Kind::Unknown};
constexpr Glimpse kSecret{Glimpse::Kind::Secret};

/// Of a result that depends on both, in a way that is not followed.
Glimpse mix(Glimpse a, Glimpse b) {
  return std::max(a.kind, b.kind) == Glimpse::Kind::Secret ? kSecret : kUnknown;
}

Glimpse glimpseOf(__int128 number) {
  const auto low = static_cast<int64_t>(number);
  return low == number ? Glimpse{Glimpse::Kind::Number, low} : kUnknown;
}

Glimpse glimpseOf(const llvm::APInt &number) {
  return number.getSignificantBits() <= 64 ? glimpseOf(number.getSExtValue()) : kUnknown;
}

Glimpse foldSmall(Op op, int64_t operand) {
  return glimpseOf(frontend::applyExact(op, frontend::exactOf(operand)));
}

Glimpse foldSmall(Op op, int64_t left, int64_t right) {
  if (op == Op::ShiftLeft && right > 63)
    return kUnknown; // The exact result would be slow to make.
  return glimpseOf(frontend::applyExact(op, frontend::exactOf(left), frontend::exactOf(right)));
}

/// As stored in a variable of this type.
Glimpse storedAs(const Type &type, Glimpse value) {
  if (value.kind == Glimpse::Kind::Secret)
    return {value.kind, std::min(value.number, type.bits)};
  const bool fits = type.isScalar() && type.bits > 0 &&
                    (type.isSigned ? llvm::isIntN(type.bits, value.number)
                                   : value.number >= 0 && llvm::isUIntN(type.bits, value.number));
  return fits || !value.isKnown() ? value : kUnknown;
}

/// The part of an array or a struct that starts at this cell.
Glimpse partOf(Glimpse whole, const Type &part, std::optional<int64_t> cell) {
  if (whole.kind == Glimpse::Kind::Secret)
    return {whole.kind, part.bits};
  if (whole.kind != Glimpse::Kind::Cells || !cell)
    return kUnknown;
  return part.isScalar() ? glimpseOf(whole.cells[*cell])
                         : Glimpse{whole.kind, 0, whole.cells + *cell};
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
        variable(Function::kFirstParameter) = kSecret;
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
    case Stmt::Kind::Require:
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
      runBranch(stmt);
      break;
    case Stmt::Kind::For:
      runLoop(stmt);
      break;
    case Stmt::Kind::Grid:
      runGrid(function_->grids[stmt.number]);
      break;
    }
  }

  const llvm::SetVector<uint32_t> &assignedIn(const Stmt &stmt) {
    const auto [entry, isNew] = assigned_.try_emplace(&stmt);
    if (isNew)
      findAssigned(stmt, entry->second);
    return entry->second;
  }

  void forget(const Stmt &stmt) {
    for (const uint32_t number : assignedIn(stmt))
      variable(number) = kUnknown;
  }

  void runBranch(const Stmt &stmt) {
    const Glimpse condition = evaluate(stmt.exprs[0]);
    if (condition.isKnown()) {
      if (const size_t arm = condition.number == 0; arm < stmt.body.size())
        run(stmt.body[arm]);
      return;
    }
    if (condition.kind == Glimpse::Kind::Secret) {
      for (const Stmt &arm : stmt.body) {
        run(arm);
        forget(arm);
      }
    }
    forget(stmt);
  }

  void assign(const Expr &target, Glimpse value) {
    if (target.kind == Expr::Kind::Variable) {
      variable(target.number) = storedAs(*target.type, value);
      return;
    }
    evaluate(target);
    variable(variableOf(target)) = kUnknown;
  }

  void runLoop(const Stmt &stmt) {
    const Glimpse low = evaluate(stmt.exprs[1]);
    const Glimpse high = evaluate(stmt.exprs[2]);
    if (!low.isKnown() || !high.isKnown())
      return forget(stmt);
    if (mayRoll_ && __int128{high.number} - low.number >= kMaxFixedPasses) {
      const llvm::SaveAndRestore rolled(mayRoll_, false);
      forget(stmt);
      run(stmt.body[0]);
      return forget(stmt);
    }
    for (__int128 number = low.number; number <= high.number; ++number) {
      assign(stmt.exprs[0], glimpseOf(number));
      run(stmt.body[0]);
    }
  }

  void runGrid(const frontend::Grid &grid) {
    const llvm::SaveAndRestore inSlot(mayRoll_, true);
    for (const frontend::Slot &slot : grid.slots) {
      const Glimpse applies = slot.when ? evaluate(*slot.when) : glimpseOf(1);
      if (!applies.isKnown() || applies.number != 0) {
        run(slot.body);
        forget(slot.body);
      }
      if (applies.isKnown() && applies.number != 0)
        return;
    }
  }

  Glimpse evaluate(const Expr &expr) {
    switch (expr.kind) {
    case Expr::Kind::Constant:
      return glimpseOf(expr.value);
    case Expr::Kind::Size:
      return glimpseOf(expr.size.evaluate(sizes_));
    case Expr::Kind::Variable:
      return variable(expr.number);
    case Expr::Kind::Table:
      return {Glimpse::Kind::Cells, 0, expr.table->cells.data()};
    case Expr::Kind::Convert:
      return storedAs(*expr.type, evaluate(expr.operands[0]));
    case Expr::Kind::Field:
      return partOf(evaluate(expr.operands[0]), *expr.type,
                    expr.operands[0].type->cellOffset(expr.number));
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
    const int64_t length = expr.operands[0].type->capacity;
    const int64_t secretBits = index.kind == Glimpse::Kind::Secret ? index.number : 0;
    spend(secretBits == 0
              ? 1
              : 2 * std::min(length, int64_t{1} << std::min<int64_t>(secretBits - 1, 40)));
    const bool isInside = index.isKnown() && index.number >= 0 && index.number < length;
    return partOf(array, *expr.type,
                  isInside ? std::optional(index.number * expr.type->cells) : std::nullopt);
  }

  Glimpse operation(const Expr &expr) {
    spend(1);
    const auto settles = [&](Glimpse operand) {
      return operand.isKnown() && expr.op == (operand.number == 0 ? Op::LogicalAnd : Op::LogicalOr);
    };
    const auto scalar = [&](const Expr &operand) {
      return operand.type->isScalar() ? evaluate(operand) : kUnknown;
    };
    Glimpse result = scalar(expr.operands[0]);
    if (expr.operands.size() == 1)
      return result.isKnown() ? foldSmall(expr.op, result.number) : mix(result, result);
    if (settles(result))
      return foldSmall(expr.op, result.number, 0);
    for (const Expr &operand : llvm::drop_begin(expr.operands)) {
      const Glimpse next = scalar(operand);
      if (settles(next))
        return foldSmall(expr.op, next.number, 0);
      result = result.isKnown() && next.isKnown() ? foldSmall(expr.op, result.number, next.number)
                                                  : mix(result, next);
    }
    return result;
  }

  Glimpse choice(const Expr &expr) {
    spend(1);
    const Glimpse condition = evaluate(expr.operands[0]);
    if (condition.isKnown())
      return evaluate(expr.operands[condition.number != 0 ? 1 : 2]);
    if (condition.kind != Glimpse::Kind::Secret)
      return kUnknown;
    evaluate(expr.operands[1]);
    evaluate(expr.operands[2]);
    return expr.type->isScalar() ? kSecret : kUnknown;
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
  std::unordered_map<const Stmt *, llvm::SetVector<uint32_t>> assigned_;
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
