#include "compiler/lowering/projection.h"

#include "compiler/frontend/operators.h"
#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// The values that a bound can have, if they are known to lie within 32 bits.
using BoundRange = std::optional<llvm::ConstantRange>;

/// Where inner bounds or conditions follow a counter, as in a triangle, its passes are taken in
/// this many runs.
constexpr int64_t kRunsOfPasses = 16;
constexpr int64_t kFreeVisits = 1 << 20;
constexpr int64_t kVisitsPerOperation = 8;

BoundRange boundRangeOf(const llvm::APInt *number) {
  if (number == nullptr || !number->isSignedIntN(32))
    return std::nullopt;
  return number->sextOrTrunc(64);
}

BoundRange ifHeld(const BoundRange &range, int64_t bits, bool isSigned) {
  return range && grid::Narrowing{.bits = bits, .isSigned = isSigned}.holds(*range) ? range
                                                                                    : std::nullopt;
}

BoundRange combineRanges(Op op, const llvm::ConstantRange &a, const llvm::ConstantRange &b) {
  switch (op) {
  case Op::Add:
    return a.add(b);
  case Op::Subtract:
    return a.sub(b);
  case Op::Multiply:
    return a.multiply(b);
  case Op::Divide:
    return b.getSignedMin().isStrictlyPositive() ? BoundRange(a.sdiv(b)) : std::nullopt;
  case Op::Min:
    return a.smin(b);
  case Op::Max:
    return a.smax(b);
  default:
    return std::nullopt;
  }
}

llvm::CmpInst::Predicate predicateOf(Op comparison) {
  using llvm::CmpInst;
  static const std::map<Op, CmpInst::Predicate> kPredicates{
      {Op::Less, CmpInst::ICMP_SLT},    {Op::LessEqual, CmpInst::ICMP_SLE},
      {Op::Greater, CmpInst::ICMP_SGT}, {Op::GreaterEqual, CmpInst::ICMP_SGE},
      {Op::Equal, CmpInst::ICMP_EQ},    {Op::NotEqual, CmpInst::ICMP_NE}};
  return kPredicates.at(comparison);
}

bool shortCircuits(const Expr &expr) {
  return expr.kind == Expr::Kind::Operation &&
         (expr.op == Op::LogicalAnd || expr.op == Op::LogicalOr);
}

bool compares(const Expr &expr) {
  return expr.kind == Expr::Kind::Operation && frontend::isComparison(expr.op);
}

/// Whether an expression is a part of an input, which no pass can find to be public.
bool isPartOfInput(const Expr &expr, std::span<const Place> variables) {
  if (expr.kind == Expr::Kind::Element || expr.kind == Expr::Kind::Field)
    return isPartOfInput(expr.operands[0], variables);
  if (expr.kind != Expr::Kind::Variable || expr.number >= variables.size())
    return false;
  const Object &object = *variables[expr.number].object;
  return object.backing.kind == Backing::Kind::Input && object.cells.empty();
}

} // namespace

int64_t operationsOf(const Expr &expr, std::span<const Place> variables) {
  if (expr.kind == Expr::Kind::Call)
    return expr.callee->variables.size() +
           (expr.callee->circuit ? expr.callee->circuit->gates.size() : 0);
  if (expr.kind == Expr::Kind::Element && isPartOfInput(expr.operands[1], variables))
    return 2 * std::min(expr.operands[0].type->capacity,
                        int64_t{1} << std::min<int64_t>(expr.operands[1].type->bits - 1, 40));
  return expr.kind == Expr::Kind::Element || expr.kind == Expr::Kind::Operation ||
         expr.kind == Expr::Kind::Choice;
}

/// Adds up the operations of one function's statements, and keeps the ranges of its counters.
class Projection::Walk {
public:
  Walk(Projection &owner, const Start &start) : owner_(owner), start_(start) {}

  double ofPasses(const Stmt &loop, BoundRange low, BoundRange high) {
    forget(loop);
    if (loop.step < 0)
      std::swap(low, high);
    if (!low || !high)
      return 0;
    unsettled_ += !low->isSingleElement() || !high->isSingleElement();
    const plan::Interval sure{low->getSignedMax().getSExtValue(),
                              high->getSignedMin().getSExtValue()};
    if (sure.empty())
      return 0;
    const int64_t unsettledBefore = unsettled_;
    const double atOnce = ofRun(loop, sure);
    if (unsettled_ == unsettledBefore || owner_.visits_ > start_.operations + kFreeVisits)
      return atOnce;
    const int64_t length = (sure.count() + kRunsOfPasses - 1) / kRunsOfPasses;
    double sum = 0;
    for (int64_t first = sure.low; first <= sure.high; first += length)
      sum += ofRun(loop, {first, std::min(first + length - 1, sure.high)});
    return sum;
  }

  double of(const Stmt &stmt) {
    ++owner_.visits_;
    switch (stmt.kind) {
    case Stmt::Kind::Block:
      return 1 + ofAll(stmt.body);
    case Stmt::Kind::Declare:
    case Stmt::Kind::Assign:
      return 1 + ofAssignment(stmt);
    case Stmt::Kind::If: {
      const double operations = 1 + ofSides(stmt.exprs[0], std::span(stmt.body));
      forget(stmt);
      return operations;
    }
    case Stmt::Kind::For:
      if (!mayRoll(stmt))
        return 1 + ofPasses(stmt, rangeOf(stmt.exprs[1]), rangeOf(stmt.exprs[2]));
      forget(stmt);
      return 1;
    default:
      return 1;
    }
  }

  BoundRange rangeOf(const Expr &expr) {
    if (expr.kind == Expr::Kind::Constant)
      return boundRangeOf(&expr.value);
    if (expr.kind == Expr::Kind::Size)
      return atLargestSizes(expr.size);
    if (expr.kind == Expr::Kind::Variable)
      return ranges_.contains(expr.number) ? ranges_.at(expr.number) : rangeNow(expr.number);
    if (expr.kind == Expr::Kind::Convert && expr.type->isScalar())
      return ifHeld(rangeOf(expr.operands[0]), expr.type->bits, expr.type->isSigned);
    if (expr.kind != Expr::Kind::Operation || expr.operands.size() != 2)
      return std::nullopt;
    const BoundRange left = rangeOf(expr.operands[0]);
    const BoundRange right = left ? rangeOf(expr.operands[1]) : std::nullopt;
    return left && right ? ifHeld(combineRanges(expr.op, *left, *right), 32, true) : std::nullopt;
  }

private:
  double ofRun(const Stmt &loop, plan::Interval numbers) {
    if (const Expr &counter = loop.exprs[0]; counter.kind == Expr::Kind::Variable)
      assign(counter.number, grid::toRange(numbers, 64));
    const double onePass = of(loop.body[0]);
    forget(loop);
    const int64_t fewestPasses = numbers.count() / std::abs(loop.step);
    return onePass * fewestPasses;
  }

  double ofAssignment(const Stmt &stmt) {
    const double operations = ofAll(stmt.exprs);
    if (stmt.kind == Stmt::Kind::Declare)
      assign(stmt.number, stmt.exprs.empty() ? std::nullopt : rangeOf(stmt.exprs[0]));
    else
      assign(variableOf(stmt.exprs[0]), rangeOf(stmt.exprs[1]));
    return operations;
  }

  double of(const Expr &expr) {
    ++owner_.visits_;
    const std::span operands(expr.operands);
    const double own = operationsOf(expr, inputs());
    if (expr.kind == Expr::Kind::Choice)
      return own + ofSides(operands[0], operands.subspan(1));
    if (shortCircuits(expr))
      return own + of(operands[0]);
    if (expr.kind == Expr::Kind::Call)
      return own + ofAll(operands) + owner_.ofCall(*expr.callee, start_.leastRolledPasses);
    return expr.kind == Expr::Kind::Reduce ? 0 : own + ofAll(operands);
  }

  double ofAll(const auto &parts) {
    double sum = 0;
    for (const auto &part : parts)
      sum += of(part);
    return sum;
  }

  /// Of a condition and its one or two sides. Both sides run if it tests a secret.
  template <typename Side>
  double ofSides(const Expr &condition, std::span<const Side> sides) {
    const auto isSecret = [&](const Expr &expr) { return staysSecret(expr); };
    const bool runsBoth =
        isSecret(condition) || (compares(condition) && llvm::any_of(condition.operands, isSecret));
    const double own = of(condition);
    if (const std::optional<bool> holds = truthOf(condition))
      return own + (*holds || sides.size() > 1 ? of(sides[*holds ? 0 : 1]) : 0);
    std::array<double, 2> each{};
    for (size_t i = 0; i < sides.size(); ++i) {
      each[i] = of(sides[i]);
      if constexpr (std::is_same_v<Side, Stmt>)
        forget(sides[i]);
    }
    return own + (runsBoth ? each[0] + each[1] : std::min(each[0], each[1]));
  }

  /// Whether a condition holds, if the ranges settle that.
  std::optional<bool> truthOf(const Expr &condition) {
    if (condition.kind == Expr::Kind::Constant)
      return !condition.value.isZero();
    if (shortCircuits(condition)) {
      const bool decisive = condition.op == Op::LogicalOr;
      const std::optional<bool> first = truthOf(condition.operands[0]);
      const std::optional<bool> second = truthOf(condition.operands[1]);
      if (first == decisive || second == decisive)
        return decisive;
      return first ? second : std::nullopt;
    }
    const BoundRange left = compares(condition) ? rangeOf(condition.operands[0]) : std::nullopt;
    const BoundRange right = left ? rangeOf(condition.operands[1]) : std::nullopt;
    if (!left || !right)
      return std::nullopt;
    const llvm::CmpInst::Predicate predicate = predicateOf(condition.op);
    if (left->icmp(predicate, *right))
      return true;
    if (left->icmp(llvm::CmpInst::getInversePredicate(predicate), *right))
      return false;
    ++unsettled_;
    return std::nullopt;
  }

  [[nodiscard]] bool mayRoll(const Stmt &loop) {
    if (start_.leastRolledPasses == kNeverRolled)
      return false;
    const Expr &low = loop.exprs[loop.step > 0 ? 1 : 2];
    const Expr &high = loop.exprs[loop.step > 0 ? 2 : 1];
    if (low.kind != Expr::Kind::Constant || high.kind != Expr::Kind::Constant)
      return true;
    const BoundRange first = rangeOf(low);
    const BoundRange last = rangeOf(high);
    return !first || !last || last->sub(*first).getSignedMax().sge(start_.leastRolledPasses - 1);
  }

  void assign(uint32_t variable, const BoundRange &range) {
    const Type &type = *start_.function->variables[variable].type;
    ranges_[variable] = type.isScalar() ? ifHeld(range, type.bits, type.isSigned) : std::nullopt;
    assignsInput_ |= variable < start_.variables.size() &&
                     start_.variables[variable].object->backing.kind == Backing::Kind::Input;
  }

  void forget(const Stmt &stmt) {
    const auto [assigned, isNew] = owner_.assigned_.try_emplace(&stmt);
    if (isNew)
      findAssigned(stmt, assigned->second);
    for (const uint32_t variable : assigned->second)
      assign(variable, std::nullopt);
  }

  [[nodiscard]] std::span<const Place> inputs() const {
    return assignsInput_ ? std::span<const Place>() : start_.variables;
  }

  /// Whether it is a part of an input, or a secret variable that the statements do not assign.
  [[nodiscard]] bool staysSecret(const Expr &expr) const {
    if (expr.kind == Expr::Kind::Variable && !ranges_.contains(expr.number))
      if (const Value *value = valueNow(expr.number);
          value != nullptr && start_.variables[expr.number].object->home == start_.body->function)
        return !start_.body->publics.isPublic(value);
    return isPartOfInput(expr, inputs());
  }

  /// Of a scalar variable where lowering stands, or null.
  [[nodiscard]] const Value *valueNow(uint32_t variable) const {
    if (variable >= start_.variables.size() || !start_.variables[variable].type->isScalar())
      return nullptr;
    const Place &place = start_.variables[variable];
    return place.object->cells.lookup(place.firstCell);
  }

  [[nodiscard]] BoundRange rangeNow(uint32_t variable) const {
    const Value *value = valueNow(variable);
    return value == nullptr ? std::nullopt : boundRangeOf(Integers::known(value));
  }

  /// A loop is unrolled for all sizes at which it can run, so the largest count if it runs there.
  BoundRange atLargestSizes(const plan::Affine &size) {
    if (start_.body == nullptr)
      return std::nullopt;
    const grid::Unit &unit = start_.body->unit;
    if (!runsAtLargest_)
      runsAtLargest_ = !unit.atLargest(start_.body->region).empty();
    std::vector<int64_t> maxima;
    maxima.reserve(unit.sizes.size());
    for (const plan::Size &each : unit.sizes)
      maxima.push_back(each.max);
    const llvm::APInt value(64, size.evaluate(maxima), true);
    return *runsAtLargest_ ? boundRangeOf(&value) : std::nullopt;
  }

  Projection &owner_;
  Start start_;
  std::map<uint32_t, BoundRange> ranges_; // Of the variables that the statements assign.
  int64_t unsettled_ = 0;                 // Bounds and conditions that shorter runs might settle.
  bool assignsInput_ = false;
  std::optional<bool> runsAtLargest_;
};

double Projection::ofLoop(const Stmt &loop, const Value *low, const Value *high,
                          const Start &start) {
  if (visits_ > kVisitsPerOperation * (start.operations + kFreeVisits))
    return 0;
  Walk walk(*this, start);
  const auto rangeOf = [&](const Value *value, const Expr &expr) {
    const llvm::APInt *number = loop.step == 1 ? Integers::known(value) : nullptr;
    return number != nullptr ? boundRangeOf(number) : walk.rangeOf(expr);
  };
  return walk.ofPasses(loop, rangeOf(low, loop.exprs[1]), rangeOf(high, loop.exprs[2]));
}

double Projection::ofCall(const frontend::Function &callee, int64_t leastRolledPasses) {
  const auto [known, isNew] = calls_.try_emplace({&callee, leastRolledPasses});
  if (isNew)
    known->second =
        Walk(*this, {.function = &callee, .leastRolledPasses = leastRolledPasses}).of(callee.body);
  return known->second;
}

} // namespace wavegate::lowering
