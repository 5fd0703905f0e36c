// A slot reads `g[x - 1][c - w]` from a copy of the row that a barrel shift has moved by the secret
// w. Each bit of w is a level of the shift, and each level is a grid that runs in the slot's slice.
// If w is the same all along the row, its slots share one shift. Otherwise each has its own, of
// which only the tree that leads to its one position is left.
#include "compiler/lowering/shifted_rows.h"

#include "compiler/lowering/grid_builder.h"
#include "compiler/lowering/index_terms.h"
#include "compiler/lowering/tree.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;
using plan::Affine;

/// Offsets below this, and amounts of that many bits, leave room for sums in 64 bits.
constexpr unsigned kMaxShiftBits = 48;

/// Whether a value is computed from any of the indices whose bits are set.
bool usesIndices(const Value *value, unsigned indices) {
  llvm::DenseSet<const Value *> seen;
  for (std::vector<const Value *> pending = {value}; !pending.empty();) {
    const Value *next = pending.back();
    pending.pop_back();
    if (const auto *index = llvm::dyn_cast<llvm::Argument>(next);
        index != nullptr && (indices >> index->getArgNo() & 1) != 0)
      return true;
    if (const auto *user = llvm::dyn_cast<llvm::Instruction>(next);
        user != nullptr && seen.insert(user).second)
      llvm::append_range(pending, user->operand_values());
  }
  return false;
}

plan::Interval valuesOf(AmountBits bits) {
  const int64_t limit = int64_t{1} << (std::min(bits.count, kMaxShiftBits + 8) - bits.isSigned);
  return {bits.isSigned ? -limit : 0, limit - 1};
}

/// A secret index of the read, as along + base + rest + or - amount.
struct Axis {
  size_t dimension; ///< Of the grid that is read.
  IndexTerm amount;
  Affine base;
  Value *rest;  ///< The public terms that are not affine.
  Affine along; ///< Where the slot reads a shift that it shares. Otherwise zero.
  size_t index; ///< Of the levels' grids.
  AmountBits bits;
  /// Of that index in the latest level: the values that lead to a read, and those at which the row
  /// may have arrived. The level is zero elsewhere.
  plan::Interval ahead;
  plan::Bounds filled;
};

class RowShifter {
public:
  RowShifter(Lowerer &slot, const Expr &read, const Values &position)
      : slot_(slot), body_(slot.body()), integers_(slot.integers()), unit_(body_.unit), read_(read),
        position_(position), source_(unit_.grids[slot.gridOf(read)]),
        owner_(unit_.grids[slot.slot()->grid]) {}

  Values run() {
    for (size_t i = 0; i < position_.size(); ++i)
      if (!body_.publics.isPublic(position_[i]))
        axes_.push_back(axisOf(i));
    noteRead();
    arrange();
    Value *isInReach = integers_.constant(-1);
    for (Axis &axis : axes_) {
      Value *fits = findBits(axis);
      if (fits == nullptr)
        return zeros(integers_);
      isInReach = integers_.both(isInReach, fits);
    }
    for (Axis &axis : axes_)
      for (unsigned bit = axis.bits.count; bit-- > 0;)
        addLevel(axis, bit);
    std::vector<Affine> position = ownIndices(unit_, dimensions());
    for (const Axis &axis : axes_)
      position[axis.index] = axis.along;
    Values values = readAll(slot_, wires_, position, read_.range);
    for (Value *&value : values)
      value = integers_.select(isInReach, value, integers_.constant(0));
    return values;
  }

private:
  [[nodiscard]] size_t dimensions() const {
    return owner_.domain.size() + (sharedIndices_ != 0 ? 0 : axes_.size());
  }

  [[nodiscard]] Values zeros(Integers &integers) const {
    return Values(read_.type->cells, integers.constant(0));
  }

  Axis axisOf(size_t dimension) {
    const IndexTerms terms = splitIndex(integers_, position_[dimension], [&](Value *value) {
      if (!body_.publics.isPublic(value))
        return false;
      const plan::Interval values = body_.publics.range(value);
      return llvm::isIntN(kMaxShiftBits, values.low) && llvm::isIntN(kMaxShiftBits, values.high);
    });
    Axis axis{dimension, terms.amount, 0, integers_.constant(0)};
    for (const auto &[value, isSubtracted] : terms.offsets) {
      if (const std::optional<Affine> affine = body_.publics.affine(value))
        axis.base = axis.base + *affine * (isSubtracted ? -1 : 1);
      else
        axis.rest = integers_.apply(isSubtracted ? Op::Subtract : Op::Add, axis.rest, value);
    }
    return axis;
  }

  /// Checks the public indices, and tells the schedule that the secret ones order nothing. All of
  /// a row then lies in one slice.
  void noteRead() {
    Values first = position_;
    Value *isEmpty = integers_.constant(0);
    for (const Axis &axis : axes_) {
      const plan::Bounds &row = source_.domain[axis.dimension];
      first[axis.dimension] = body_.valueOf(row.low);
      isEmpty = integers_.apply(Op::BitOr, isEmpty,
                                integers_.less(body_.valueOf(row.high), first[axis.dimension]));
    }
    slot_.branch(
        isEmpty, [] {}, [&] { slot_.requireInside(slot_.gridOf(read_), first, read_.range); });
    std::vector<grid::Dependence> &reads = slot_.slot()->dependences;
    const size_t before = reads.size();
    for (const size_t cell : slot_.cellsOf(read_))
      slot_.readStored(source_.wires[cell], first, read_.range);
    for (grid::Dependence &read : llvm::drop_begin(reads, before))
      for (const Axis &axis : axes_)
        read.position[axis.dimension].reset();
  }

  /// Only in a slot's own grid are the positions of a row sure to run in one slice.
  [[nodiscard]] bool canShare(unsigned indices) const {
    const auto isSameAlongRow = [&](const Axis &axis) {
      const unsigned others = indices & ~(1U << axis.dimension);
      return !usesIndices(axis.amount.value, indices) && !usesIndices(axis.rest, indices) &&
             (plan::Formula(axis.base).variablesFrom(unit_.sizes.size()) & others) == 0;
    };
    return &source_ == &owner_ && llvm::all_of(axes_, isSameAlongRow) &&
           llvm::none_of(position_, [&](const Value *index) {
             return body_.publics.isPublic(index) && usesIndices(index, indices);
           });
  }

  /// In the levels, an axis takes the place of the index along which slots share, or follows all.
  void arrange() {
    unsigned indices = 0;
    for (const Axis &axis : axes_)
      indices |= 1U << axis.dimension;
    sharedIndices_ = canShare(indices) ? indices : 0;
    if (dimensions() > grid::kRegionIndices)
      slot_.reject(read_.range, "this read has too many secret indices",
                   "make one of them public, or the same for all positions of a row");
    size_t next = owner_.domain.size();
    for (Axis &axis : axes_) {
      axis.index = sharedIndices_ != 0 ? axis.dimension : next++;
      const plan::Bounds &row = source_.domain[axis.dimension];
      if (sharedIndices_ != 0) {
        axis.along =
            unit_.index(axis.index) * axis.base.coefficient(unit_.sizes.size() + axis.index);
        axis.base = axis.base - axis.along;
      } else if (valuesOf(AmountBits::of(unit_, axis.amount.value)).count() >
                 body_.region.maximum(row.high - row.low)) {
        // A tree over the row is then smaller than one over all that the amount can be.
        axis.amount = {position_[axis.dimension], false};
        axis.base = 0;
        axis.rest = integers_.constant(0);
      }
    }
  }

  /// Finds the bits of the amounts that can lead into the row. Returns whether the amount has only
  /// those, or null if no amount leads there.
  Value *findBits(Axis &axis) {
    const plan::Bounds &row = source_.domain[axis.dimension];
    const plan::Interval rest = body_.publics.range(axis.rest);
    axis.filled = {row.low - axis.base - rest.high, row.high - axis.base - rest.low};
    plan::Interval useful{body_.region.minimum(axis.filled.low - axis.along),
                          body_.region.maximum(axis.filled.high - axis.along)};
    if (axis.amount.isSubtracted)
      useful = {-useful.high, -useful.low};
    const plan::Interval possible = valuesOf(AmountBits::of(unit_, axis.amount.value));
    useful = {std::max(useful.low, possible.low), std::min(useful.high, possible.high)};
    if (useful.empty())
      return nullptr;
    if (!useful.contains(0)) {
      const int64_t moved = axis.amount.isSubtracted ? -useful.low : useful.low;
      axis.amount.value =
          integers_.apply(Op::Subtract, axis.amount.value, integers_.constant(useful.low));
      axis.base = axis.base + moved;
      axis.filled = {axis.filled.low - moved, axis.filled.high - moved};
      useful = {0, useful.high - useful.low};
    }
    const bool isSigned = useful.low < 0;
    axis.bits = {std::max(grid::signedBits(useful) - !isSigned, 1U), isSigned};
    axis.ahead = {0, 0};
    for (unsigned bit = 0; bit < axis.bits.count; ++bit) {
      const int64_t step = axis.bits.stepOf(bit, axis.amount.isSubtracted);
      (step < 0 ? axis.ahead.low : axis.ahead.high) += step;
    }
    return integers_.equal(integers_.wrap(axis.amount.value, axis.bits.count, isSigned),
                           axis.amount.value);
  }

  [[nodiscard]] grid::Region whereFilled() const {
    grid::Region region(unit_.sizes.size() + grid::kRegionIndices);
    for (const Axis &axis : axes_)
      region = region.within(unit_.index(axis.index), axis.filled);
    return region;
  }

  /// Where the slots' reads can lead, by the levels that are still to come.
  [[nodiscard]] grid::Region whereNeeded(const std::vector<plan::Bounds> &domain) const {
    const std::vector<Affine> own = unit_.at(ownIndices(unit_, owner_.domain.size()));
    std::vector<std::optional<Affine>> variables(own.begin(), own.end());
    for (const Axis &axis : axes_)
      variables[unit_.sizes.size() + axis.index].reset();
    grid::Region region = body_.region.image(variables) & unit_.everywhere(domain);
    for (const Axis &axis : axes_) {
      const plan::Interval along = body_.region.range(axis.along);
      region = region.within(unit_.index(axis.index),
                             {along.low + axis.ahead.low, along.high + axis.ahead.high});
    }
    return region;
  }

  [[nodiscard]] GridBuilder makeLevel() const {
    std::vector<std::string> indices = owner_.indices;
    std::vector<plan::Bounds> domain = owner_.domain;
    indices.resize(dimensions(), "shift");
    domain.resize(dimensions(), {0, 0});
    for (const Axis &axis : axes_) {
      const int64_t factor = axis.along.coefficient(unit_.sizes.size() + axis.index);
      plan::Bounds &bounds = domain[axis.index];
      if (factor < 0)
        std::swap(bounds.low, bounds.high);
      bounds = {bounds.low * factor + axis.ahead.low, bounds.high * factor + axis.ahead.high};
    }
    return {slot_,
            fmt::format("{}.shift{}.level{}", owner_.name,
                        slot_.context().diagnostics.lineOf(read_.range), levels_ + 1),
            read_.range, indices, domain};
  }

  void addLevel(Axis &axis, unsigned bit) {
    const int64_t step = axis.bits.stepOf(bit, axis.amount.isSubtracted);
    const grid::Region before = whereFilled();
    (step < 0 ? axis.ahead.low : axis.ahead.high) -= step;
    Affine &end = step < 0 ? axis.filled.high : axis.filled.low;
    end = end - step;

    GridBuilder level = makeLevel();
    for (int64_t cell = 0; cell < read_.type->cells; ++cell) {
      const Type &type = read_.type->cellType(cell);
      level.addWire(cell == 0 ? "moved" : fmt::format("moved.{}", cell), type.bits, type.isSigned);
    }
    const grid::Region needed = whereNeeded(level.grid().domain);
    const bool isLast = &axis == &axes_.back() && bit == 0;
    Value *moves = integers_.bit(axis.amount.value, bit);
    level.addClasses(isLast ? needed : needed & whereFilled(), [&](Lowerer &inside) {
      std::vector<Affine> position = ownIndices(unit_, dimensions());
      Values values = readBelow(inside, position, before);
      position[axis.index] = position[axis.index] + step;
      const Values moved = readBelow(inside, position, before);
      // A shared level may lie where no slot does, so it works out the amount for itself.
      Value *chooser = sharedIndices_ != 0 ? inside.body().copyPublic(moves)
                                           : inside.slot()->captures->scalar(moves, inside.body());
      for (size_t i = 0; i < values.size(); ++i)
        values[i] = inside.integers().select(chooser, moved[i], values[i]);
      writeAll(inside, level.grid().wires, values);
      return "choice";
    });
    level.launch();
    wires_ = level.grid().wires;
    ++levels_;
  }

  /// From the level before, which is `filled` only in a part, or else from the row.
  Values readBelow(Lowerer &inside, const std::vector<Affine> &position,
                   const grid::Region &filled) const {
    if (!inside.isIn(filled.preimage(unit_.at(position))))
      return zeros(inside.integers());
    return levels_ == 0 ? readRow(inside, position)
                        : readAll(inside, wires_, position, read_.range);
  }

  Values readRow(Lowerer &inside, const std::vector<Affine> &position) const {
    Body &body = inside.body();
    Integers &integers = body.integers;
    if (!usesIndices(body_.guard, sharedIndices_))
      body.guard = body.copyPublic(body_.guard);
    Values indices;
    for (Value *index : position_)
      indices.push_back(body_.publics.isPublic(index) ? body.copyPublic(index) : nullptr);
    Value *isInside = integers.constant(-1);
    for (const Axis &axis : axes_) {
      const plan::Bounds &row = source_.domain[axis.dimension];
      Value *index = integers.apply(Op::Add, body.valueOf(axis.base + position[axis.index]),
                                    body.copyPublic(axis.rest));
      indices[axis.dimension] = index;
      isInside = integers.both(
          isInside, integers.isBelow(integers.apply(Op::Subtract, index, body.valueOf(row.low)),
                                     body.valueOf(row.high - row.low + 1)));
    }
    Values values = zeros(integers);
    isInside = inside.branch(
        isInside,
        [&] {
          values =
              inside.readWires(slot_.gridOf(read_), slot_.cellsOf(read_), indices, read_.range);
        },
        [] {});
    for (Value *&value : values)
      value = integers.select(isInside, value, integers.constant(0));
    return values;
  }

  Lowerer &slot_;
  Body &body_;
  Integers &integers_;
  grid::Unit &unit_;
  const Expr &read_;
  const Values &position_;
  const grid::Grid &source_;
  const grid::Grid &owner_;
  std::vector<Axis> axes_;
  unsigned sharedIndices_ = 0; // A bit for each of the owner's.
  size_t levels_ = 0;
  std::vector<size_t> wires_; // Of the latest level.
};

} // namespace

Values readShiftedRow(Lowerer &slot, const Expr &read, const Values &position) {
  return RowShifter(slot, read, position).run();
}

} // namespace wavegate::lowering
