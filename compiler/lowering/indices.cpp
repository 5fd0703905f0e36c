// A public index must lie within its array, a public divisor must not be zero, and a loop must
// stay within its counter, wherever the public conditions let the code run.
#include "compiler/frontend/exact.h"
#include "compiler/frontend/reporter.h"
#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
namespace messages = frontend::messages;

std::string formatType(const Type &type, const grid::Unit &unit) {
  std::vector<std::string> names;
  names.reserve(unit.sizes.size());
  for (const plan::Size &size : unit.sizes)
    names.push_back(size.name);
  return type.format(names);
}

/// Two parties may space one program differently, and must still get one plan.
std::string unspaced(frontend::SourceRange range, frontend::Diagnostics &diagnostics) {
  std::string text = frontend::Reporter(diagnostics).quote(range);
  std::erase(text, ' ');
  return text;
}

} // namespace

// The standard library says of each function what an index out of range gives.
bool Lowerer::checksIndices() const { return context_.probe == nullptr && refusesTraps(); }

bool Lowerer::refusesTraps() const {
  return !context_.program.fairplay && !frame_->function->isStandard &&
         (slot_ == nullptr || !(slot_->isTrial || slot_->isRepeat));
}

void Lowerer::noteIndex(const Expr &element, Value *index) {
  // Only the analysis of the wires can tell whether such an index is secret, and where it lies.
  if (const frontend::SourceRange where = element.operands[1].range;
      mayReadWires() && refusesTraps() && Integers::known(index) == nullptr &&
      !body_.publics.isPublic(index) &&
      (context_.probe == nullptr || context_.probe->suspects.contains(where)))
    note({.value = index,
          .bits = element.operands[0].type->capacity,
          .where = where,
          .concern = grid::Narrowing::Concern::WithoutInputs,
          .fit = grid::Fit::Index});
  if (!checksIndices())
    return;
  const plan::Affine &length = element.operands[0].type->length;
  const llvm::APInt *number = Integers::known(index);
  if (number != nullptr && length.isConstant() && !number->isNegative() &&
      number->ult(length.constant()))
    return;
  if (number != nullptr)
    index = integers_.position(index);
  if (!body_.publics.isPublic(index))
    return;
  const plan::Interval values = body_.publics.range(index);
  if (length.isConstant() && values.low >= 0 && values.high < length.constant())
    return;
  if (const std::optional<plan::Affine> affine = body_.publics.affine(index);
      affine && values.low > INT64_MIN && body_.region.where(-1 - *affine).empty() &&
      body_.region.where(*affine - length).empty())
    return;
  strays_.push_back(
      {&element, index,
       mishapIf(integers_.negation(integers_.isBelow(index, body_.valueOf(length))))});
}

void Lowerer::noteDivisor(const Expr &division, Value *divisor) {
  if (!checksIndices() || !body_.publics.isPublic(divisor))
    return;
  if (const plan::Interval values = body_.publics.range(divisor);
      values.low <= 0 && values.high >= 0)
    strays_.push_back({&division, divisor, mishapIf(integers_.negation(integers_.truth(divisor)))});
}

void Lowerer::excuseStrays(const Expr &expr, std::array<size_t, 2> firsts,
                           std::array<Value *, 2> operands) {
  if (expr.op != Op::BitAnd && expr.op != Op::BitOr)
    return;
  for (size_t i = firsts[0]; i < strays_.size(); ++i) {
    const size_t other = i < firsts[1] ? 1 : 0;
    // The zero that a stray index reads would excuse any other.
    const bool isSound = other == 0 ? firsts[0] == firsts[1] : firsts[1] == strays_.size();
    if (expr.operands[other].type->kind != Type::Kind::Boolean ||
        (!isSound && Integers::known(operands[other]) != nullptr))
      continue;
    Value *&condition = strays_[i].mishap.condition;
    condition = integers_.both(condition,
                               impliedBy(integers_.truth(operands[other]), expr.op == Op::BitAnd));
  }
}

void Lowerer::refuseStrays(size_t first) {
  for (const auto &[element, index, mishap] : std::span(strays_).subspan(first)) {
    const bool divides = element->kind == Expr::Kind::Operation;
    const std::string text = unspaced(element->range, context_.diagnostics);
    const std::optional<std::vector<int64_t>> point =
        ruleOut(mishap, divides ? fmt::format("the divisor of {} not to be 0", text)
                                : fmt::format("the index of {} to be in range", text));
    if (!point)
      continue;
    doubtTrace(divides ? "a divisor may be 0" : "a subscript may be out of range");
    if (divides) {
      frontend::Reporter(context_.diagnostics)
          .unlessFairplay(element->operands[1].range, messages::kZeroDivisor, describe(*point));
      stopWithCaller();
    }
    const Expr &array = element->operands[0];
    const bool isNested =
        element->type->kind == Type::Kind::Array || array.kind == Expr::Kind::Element;
    frontend::Reporter(context_.diagnostics)
        .unlessFairplay(element->operands[1].range,
                        isNested ? messages::kStrayNestedIndex : messages::kStrayIndex,
                        formatType(*array.type, context_.unit), valueAt(index, *point),
                        describe(*point));
    stopWithCaller();
  }
  strays_.erase(strays_.begin() + first, strays_.end());
}

void Lowerer::checkCounter(const Loop &loop, const Type &type) {
  const plan::Interval numbers{body_.publics.range(loop.low).low,
                               body_.publics.range(loop.high).high};
  if (!checksIndices() || numbers.empty() ||
      (frontend::fitsIn(frontend::exactOf(numbers.low), type) &&
       frontend::fitsIn(frontend::exactOf(numbers.high), type)))
    return;
  Value *runs = integers_.negation(integers_.less(loop.high, loop.low));
  for (Value *bound : {loop.low, loop.high}) {
    const std::optional<std::vector<int64_t>> point =
        ruleOut(mishapIf(integers_.both(runs, liesOutside(bound, type.bits, type.isSigned))),
                fmt::format("the counter {} to hold its numbers",
                            unspaced(loop.where, context_.diagnostics)));
    if (!point)
      continue;
    doubtTrace("a counter may be too narrow");
    frontend::Reporter(context_.diagnostics)
        .unlessFairplay(loop.where, messages::kNarrowCounter, formatType(type, context_.unit),
                        valueAt(bound, *point), describe(*point));
    stopWithCaller();
  }
}

} // namespace wavegate::lowering
