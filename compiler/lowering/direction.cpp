// A range only counts up, so a loop that was meant to count down runs no pass. A loop such as
// `1 to N - 1` or `i + 1 to 3` may well be empty, so the form of the bounds and all their values
// must tell. `b downto a` is judged as `a to b` is.
#include "compiler/frontend/reporter.h"
#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

bool isOperation(const Expr &expr, Op op) {
  return expr.kind == Expr::Kind::Operation && expr.op == op;
}

bool isLiteral(const Expr &expr) {
  return isOperation(expr, Op::Negate) ? isLiteral(expr.operands[0])
                                       : expr.kind == Expr::Kind::Constant && expr.name.empty();
}

bool isFixed(const Expr &expr) {
  return expr.kind != Expr::Kind::Variable && expr.kind != Expr::Kind::GridIndex &&
         llvm::all_of(expr.operands, isFixed);
}

/// 1 for a bound that is written as a range starts, as `i + 1` is, and -1 for an end such as `N -
/// 1`.
int leanOf(const Expr &bound) {
  return isOperation(bound, Op::Add) || isOperation(bound, Op::Max)        ? 1
         : isOperation(bound, Op::Subtract) || isOperation(bound, Op::Min) ? -1
                                                                           : 0;
}

/// A loop's end less its start, as a sum of terms and literals.
class Span {
public:
  Span(const Expr &from, const Expr &to, const Context &context, const frontend::Function &function)
      : context_(context), function_(function) {
    add(to, 1, isLiteral(to));
    add(from, -1, isLiteral(from));
  }

  /// Whether a term has this sign; if `isSized`, one that has a size in it.
  [[nodiscard]] bool has(int sign, bool isSized = false) const {
    return llvm::any_of(llvm::make_second_range(terms_), [&](const Term &term) {
      return term.factor * sign > 0 && (term.isSized || !isSized);
    });
  }

  int64_t offset = 0; ///< The sum of the literals, less any that is a whole bound.

private:
  struct Term {
    int factor = 0;
    bool isSized = false;
  };

  void add(const Expr &expr, int sign, bool isBareLiteral = false) {
    constexpr uint64_t kLargestOffset = uint64_t{1} << 32;
    if (isBareLiteral)
      return;
    if (isOperation(expr, Op::Negate)) {
      add(expr.operands[0], -sign);
    } else if (isOperation(expr, Op::Add) || isOperation(expr, Op::Subtract)) {
      add(expr.operands[0], sign);
      add(expr.operands[1], expr.op == Op::Add ? sign : -sign);
    } else if (isLiteral(expr)) {
      offset += sign * static_cast<int64_t>(expr.value.getLimitedValue(kLargestOffset));
    } else {
      std::string text(context_.diagnostics.sourceText(expr.range));
      std::erase_if(text, [](char c) { return c <= ' ' || c == '(' || c == ')'; });
      Term &term = terms_[text];
      term = {term.factor + sign, hasSize(expr)};
    }
  }

  [[nodiscard]] bool hasSize(const Expr &expr) const {
    if (expr.kind == Expr::Kind::Constant)
      return expr.isSized || context_.program.defined.contains(expr.name) ||
             std::ranges::count(function_.generics, expr.name, &frontend::Name::text) > 0;
    return expr.kind == Expr::Kind::Size ||
           (expr.kind == Expr::Kind::Operation &&
            llvm::any_of(expr.operands, [&](const Expr &part) { return hasSize(part); }));
  }

  const Context &context_;
  const frontend::Function &function_;
  std::map<std::string, Term> terms_;
};

Direction directionOf(const WrittenRange &range, const Context &context,
                      const frontend::Function &function) {
  const Expr &from = *range.from;
  const Expr &to = *range.to;
  const Span span(from, to, context, function);
  const bool mayGrow = span.has(1);
  const bool startsLow = from.kind == Expr::Kind::Constant && isLiteral(from) && from.value.sle(2);
  const bool growsWithSizes = span.has(1, true) && !span.has(-1, true);
  const bool shrinksWithSizes = span.has(-1, true) && !span.has(1, true);
  const bool hasSizes = span.has(1, true) || span.has(-1, true);
  // `High to Low - 1` has the form of a rising range, but nothing in it can vary.
  const bool leansUp = leanOf(from) > leanOf(to) && !shrinksWithSizes &&
                       (hasSizes || !isFixed(from) || !isFixed(to));
  const bool isSettled =
      (!mayGrow && !span.has(-1)) ||
      (from.kind == Expr::Kind::Constant && to.kind == Expr::Kind::Constant && !hasSizes);
  return {.range = range,
          .countsUp = mayGrow && (startsLow || growsWithSizes || leansUp),
          // A range of varying length may have no elements, and then ends just below its start.
          .fall = isSettled ? 1 : std::max<int64_t>(1, -span.offset) + 1,
          .rise = mayGrow && leanOf(from) == leanOf(to) ? 1 : 2};
}

} // namespace

void Lowerer::noteDirection(const WrittenRange &range, Value *low, Value *high) {
  if (!checksIndices() || !body_.publics.isPublic(low) || !body_.publics.isPublic(high))
    return;
  const Expr &from = *range.from;
  const plan::Interval starts = body_.publics.range(low);
  const plan::Interval ends = body_.publics.range(high);
  if (isLiteral(*range.to) && starts.high > ends.high &&
      (isLiteral(from) ||
       (starts.low >= -1 && (ends.high == 0 || (ends.high == 1 && isFixed(from))))))
    refuseDirection(range, frame_->firstCall, "");

  const auto [number, isNew] = context_.directions.insert({{&from, frame_->firstCall}, {}});
  Direction &direction = number->second;
  if (isNew)
    direction = directionOf(range, context_, *frame_->function);
  if (direction.countsUp)
    return;
  const auto findGap = [&](Value *less, Value *more, int64_t gap, bool isAtLargest) {
    Value *holds =
        integers_.less(integers_.apply(Op::Add, less, integers_.constant(gap - 1)), more);
    if (!body_.publics.isPublic(holds) || holds == integers_.constant(0))
      return grid::Finding{};
    Mishap mishap = mishapIf(holds);
    if (isAtLargest)
      mishap.region = context_.unit.atLargest(mishap.region);
    return exampleOf(mishap, kExampleBudget);
  };
  // `i - 1 to 1` rises by 2 where i is 0, which a loop that counts down would skip.
  Value *start = direction.rise > 1 && ends.low > 0
                     ? integers_.apply(Op::Max, low, integers_.constant(0))
                     : low;
  const grid::Finding rise = findGap(start, high, direction.rise, true);
  direction.countsUp = rise.point || rise.gaveUp;
  // A range that starts at 0 or 1 and ends below that is one of no elements.
  if (direction.countsUp || !direction.example.empty() || (starts.high <= 1 && direction.rise == 1))
    return;
  if (const auto point = findGap(high, low, direction.fall, false).point)
    direction.example =
        fmt::format(" from {} to {}{}", valueAt(range.isReversed ? high : low, *point),
                    valueAt(range.isReversed ? low : high, *point), describe(*point));
}

void Lowerer::refuseDirections() {
  for (const auto &[key, direction] : context_.directions)
    if (!direction.countsUp && !direction.example.empty())
      refuseDirection(direction.range, key.second, direction.example);
}

void Lowerer::refuseDirection(const WrittenRange &range, const Expr *call, std::string example) {
  frontend::Reporter reporter(context_.diagnostics);
  const Expr &first = range.isReversed ? *range.to : *range.from;
  const std::string end = reporter.quote((range.isReversed ? range.from : range.to)->range);
  if (example.empty())
    example = " to " + end;
  reporter.unlessFairplay(first.range,
                          range.counter == nullptr ? frontend::messages::kRangeFalls
                          : range.isReversed       ? frontend::messages::kCountsUp
                                                   : frontend::messages::kCountsDown,
                          reporter.quote(first.range), end, example);
  frame_->firstCall = call;
  stopWithCaller();
}

} // namespace wavegate::lowering
