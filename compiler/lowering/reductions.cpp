#include "compiler/lowering/reductions.h"

#include "compiler/lowering/sweep.h"
#include "compiler/lowering/tree.h"
#include "runtime/support/option_names.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using frontend::Reduction;

/// The first and last index along each dimension of a read.
struct Box {
  Values first;
  Values last;
  std::vector<size_t> spanned;
};

/// `code` gives `count` values where the box has positions. Elsewhere they are zero.
Values unlessEmpty(Lowerer &lowerer, const Expr &read, const Box &box, size_t count,
                   llvm::function_ref<Values()> code) {
  Integers &integers = lowerer.integers();
  Value *isEmpty = integers.constant(0);
  for (const size_t i : box.spanned)
    isEmpty = integers.apply(Op::BitOr, isEmpty, integers.less(box.last[i], box.first[i]));
  Values values(count, integers.constant(0));
  isEmpty = lowerer.branch(
      isEmpty, [] {},
      [&] {
        lowerer.requireInside(lowerer.gridOf(read), box.first, read.range);
        lowerer.requireInside(lowerer.gridOf(read), box.last, read.range);
        values = code();
      });
  for (Value *&value : values)
    value = lowerer.veiled(integers.select(isEmpty, integers.constant(0), value));
  return values;
}

Sweep sweepOf(Lowerer &entry, const Expr &read, const Box &box) {
  Sweep sweep{.grid = entry.gridOf(read),
              .cells = entry.cellsOf(read),
              .where = read.range,
              .fixed = box.first};
  sweep.spans.resize(box.first.size());
  for (const size_t i : box.spanned) {
    const std::optional<plan::Affine> low = entry.affineOf(box.first[i]);
    const std::optional<plan::Affine> high = entry.affineOf(box.last[i]);
    if (!low || !high)
      entry.reject(read.operands[i].range, "the ends of a range must be affine",
                   "use a sum of constants and multiples of sizes, or fix the sizes with " +
                       option("defines"));
    sweep.spans[i] = {*low, *high};
  }
  return sweep;
}

/// Changes no value, but shows the analysis of ranges how many positions there are.
void clampByBox(Lowerer &entry, Sweep sweep, const Box &box, Values &values) {
  Integers &integers = entry.integers();
  for (size_t k = 1; k < values.size(); ++k)
    values[k] = integers.apply(Op::Min, values[k], box.last[box.spanned[k - 1]]);
  if (sweep.reduction != Reduction::Sum)
    return;
  Value *count = integers.constant(1);
  for (const size_t i : box.spanned)
    count = integers.apply(Op::Multiply, count,
                           entry.body().valueOf(sweep.spans[i]->high - sweep.spans[i]->low + 1));
  sweep.reduction = Reduction::Min;
  Value *least = run(entry, sweep)[0];
  sweep.reduction = Reduction::Max;
  values[0] = boundSum(integers, values[0], count, least, run(entry, sweep)[0]);
}

/// A sweep adds in pairs, and the fold of a loop in blocks, which takes up to half the gates.
bool isLongSum(Lowerer &entry, const Expr &expr, const Box &box) {
  constexpr int64_t kLeastTerms = 256;
  if (expr.reduction != Reduction::Sum || box.spanned.size() != 1 || !entry.nestsMayRoll() ||
      entry.context().probe != nullptr)
    return false;
  const std::optional<plan::Bounds> span =
      sweepOf(entry, expr.operands[0], box).spans[box.spanned[0]];
  return entry.body().region.maximum(span->high - span->low) >= kLeastTerms;
}

/// In a slot, a reduction is a nest of loops over variables that are added to the frame.
class SlotReduction {
public:
  SlotReduction(Lowerer &slot, const Expr &expr, const Box &box)
      : expr_(expr), read_(expr.operands[0]), box_(box), first_(slot.frame().variables.size()) {}

  Values run(Lowerer &slot) const {
    frontend::TypeArena &types = slot.context().types;
    Integers &integers = slot.integers();
    const auto declare = [&](Value *value, int64_t bits) {
      slot.memory().store(
          slot.frame().variables.emplace_back(slot.memory().create(types.integer(bits, true))), 0,
          value);
    };
    // Wide enough for any sum, and for a first value that every position beats.
    const int64_t bits = read_.type->cellType(expr_.number).bits + 128;
    const llvm::APInt least = llvm::APInt::getSignedMinValue(bits);
    declare(integers.constant(expr_.reduction == Reduction::Sum ? llvm::APInt()
                              : wantsLeast()                    ? ~least
                                                                : least),
            bits);
    for (size_t i = 0; i < box_.first.size(); ++i)
      for (Value *value : {box_.first[i], box_.last[i], box_.first[i], integers.constant(0)})
        declare(value, 64);
    visit(slot, 0);
    Values results;
    for (const uint32_t variable : carried())
      results.push_back(load(slot, variable));
    slot.frame().variables.erase(slot.frame().variables.begin() + first_,
                                 slot.frame().variables.end());
    return results;
  }

private:
  enum Part : uint32_t { kFirst, kLast, kCurrent, kFound, kParts };

  [[nodiscard]] uint32_t variableOf(size_t dimension, Part part) const {
    return first_ + 1 + dimension * kParts + part;
  }
  [[nodiscard]] bool wantsLeast() const {
    return expr_.reduction == Reduction::Min || expr_.reduction == Reduction::ArgMin;
  }

  [[nodiscard]] std::vector<uint32_t> carried() const {
    std::vector<uint32_t> variables = {first_};
    for (size_t k = 0; locates(expr_.reduction) && k < box_.spanned.size(); ++k)
      variables.push_back(variableOf(box_.spanned[k], kFound));
    return variables;
  }

  static Value *load(Lowerer &slot, uint32_t variable) {
    return slot.memory().load(slot.memory().view(slot.frame().variables[variable]));
  }
  static void store(Lowerer &slot, uint32_t variable, Value *value) {
    const Place &place = slot.frame().variables[variable];
    slot.memory().store(place, 0, slot.integers().wrap(value, place.type->bits, true));
  }

  void visit(Lowerer &slot, size_t depth) const {
    if (depth == box_.spanned.size())
      return absorb(slot);
    const size_t dimension = box_.spanned[depth];
    const auto pass = [&](Lowerer &inside, Value *number) {
      store(inside, variableOf(dimension, kCurrent), number);
      visit(inside, depth + 1);
    };
    Loop loop{load(slot, variableOf(dimension, kFirst)),
              load(slot, variableOf(dimension, kLast)),
              expr_.range,
              &read_.operands[dimension],
              pass,
              true,
              carried()};
    for (const size_t inner : std::span(box_.spanned).subspan(depth))
      loop.local.push_back(variableOf(inner, kCurrent));
    slot.repeat(loop);
  }

  void absorb(Lowerer &slot) const {
    Integers &integers = slot.integers();
    Values position;
    for (size_t i = 0; i < box_.first.size(); ++i)
      position.push_back(load(slot, variableOf(i, kCurrent)));
    Value *value = slot.readWires(slot.gridOf(read_), std::array{slot.cellsOf(read_)[expr_.number]},
                                  position, read_.range)[0];
    Value *sofar = load(slot, first_);
    if (!locates(expr_.reduction))
      return store(slot, first_, integers.apply(operatorOf(expr_.reduction), sofar, value));
    Value *isBetter = wantsLeast() ? integers.less(value, sofar) : integers.less(sofar, value);
    store(slot, first_, integers.select(isBetter, value, sofar));
    for (const size_t i : box_.spanned)
      store(slot, variableOf(i, kFound),
            integers.select(isBetter, position[i], load(slot, variableOf(i, kFound))));
  }

  const Expr &expr_;
  const Expr &read_;
  const Box &box_;
  uint32_t first_; // The running result. Then come the parts of each dimension.
};

} // namespace

Values reduce(Lowerer &lowerer, const Expr &expr) {
  const Expr &read = expr.operands[0];
  const grid::Grid &grid = lowerer.context().unit.grids[lowerer.gridOf(read)];
  Box box;
  for (const Expr &index : read.operands) {
    const bool isSpan = index.kind == Expr::Kind::Span;
    const plan::Bounds &all = grid.domain[box.first.size()];
    if (isSpan)
      box.spanned.push_back(box.first.size());
    const bool isStar = isSpan && index.operands.empty();
    box.first.push_back(isStar ? lowerer.body().valueOf(all.low)
                               : lowerer.gridIndex(isSpan ? index.operands[0] : index, false));
    box.last.push_back(isStar   ? lowerer.body().valueOf(all.high)
                       : isSpan ? lowerer.gridIndex(index.operands[1], false)
                                : box.first.back());
    if (isSpan && !isStar)
      lowerer.noteDirection({&index.operands[0], &index.operands[1]}, box.first.back(),
                            box.last.back());
  }
  return unlessEmpty(lowerer, read, box, expr.type->cells, [&] {
    Values values;
    if (lowerer.slot() != nullptr || isLongSum(lowerer, expr, box)) {
      values = SlotReduction(lowerer, expr, box).run(lowerer);
    } else {
      Sweep sweep = sweepOf(lowerer, read, box);
      sweep.reduction = expr.reduction;
      sweep.cells = {sweep.cells[expr.number]};
      values = run(lowerer, sweep);
      for (size_t k = 1; k < values.size(); ++k)
        values[k] = lowerer.integers().apply(Op::Add, values[k], box.first[box.spanned[k - 1]]);
      if (lowerer.context().probe != nullptr)
        clampByBox(lowerer, sweep, box, values);
    }
    if (locates(expr.reduction))
      values.erase(values.begin());
    else if (expr.reduction != Reduction::Sum)
      values[0] = lowerer.integers().wrap(values[0], expr.type->bits, expr.type->isSigned);
    return values;
  });
}

Values readAtSecret(Lowerer &entry, const Expr &read, const Values &position) {
  Body &body = entry.body();
  Integers &integers = body.integers;
  const grid::Grid &grid = body.unit.grids[entry.gridOf(read)];
  Box box{position, position};
  Values offsets;
  Value *isInside = integers.constant(-1);
  for (size_t i = 0; i < position.size(); ++i) {
    if (body.publics.isPublic(position[i]))
      continue;
    const plan::Bounds &bounds = grid.domain[i];
    box.spanned.push_back(i);
    box.first[i] = body.valueOf(bounds.low);
    box.last[i] = body.valueOf(bounds.high);
    Value *offset = integers.apply(Op::Subtract, position[i], box.first[i]);
    isInside = integers.both(isInside,
                             integers.isBelow(offset, body.valueOf(bounds.high - bounds.low + 1)));
    const unsigned bits = grid::signedBits({0, body.region.maximum(bounds.high - bounds.low)});
    offsets.push_back(integers.wrap(offset, std::max(bits - 1, 1U), false));
  }
  return unlessEmpty(entry, read, box, read.type->cells, [&] {
    Sweep sweep = sweepOf(entry, read, box);
    sweep.offsets = offsets;
    Values values = run(entry, sweep);
    for (Value *&value : values)
      value = integers.select(isInside, value, integers.constant(0));
    return values;
  });
}

} // namespace wavegate::lowering
