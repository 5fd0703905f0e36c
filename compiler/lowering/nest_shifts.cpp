#include "compiler/lowering/nest_shifts.h"

#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_array.h"
#include "compiler/lowering/tree.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using plan::Affine;
using plan::Interval;

constexpr unsigned kMaxAmountBits = 48;

/// Repeats code of one body in another, which has all the indices that the code uses.
class Mover {
public:
  Mover(LoopBody &from, LoopBody &to) : from_(from), to_(to) {}

  void replace(const Value *value, Value *other) { copies_[value] = other; }

  Value *copy(Value *value) {
    if (llvm::isa<llvm::Constant>(value))
      return value;
    if (Value *known = copies_.lookup(value))
      return known;
    Value *copied = copyOnce(value);
    return copies_[value] = copied;
  }

private:
  Value *copyOnce(Value *value) {
    if (from_.publics.isPublic(value)) {
      Values position = to_.indices(to_.depth());
      position.resize(grid::kRegionIndices, to_.integers.constant(0));
      return to_.copyPublic(value, position);
    }
    const llvm::ConstantRange values = from_.ranges().of(value);
    if (const llvm::APInt *only = values.getSingleElement())
      return to_.integers.constant(*only);
    const Placeholder *found = from_.placeholderOf(value);
    if (found == nullptr)
      return to_.copy(value, [&](const Value *part) { return copy(const_cast<Value *>(part)); });
    if (found->kind == Placeholder::Kind::Alias)
      return copy(found->value);
    Placeholder placeholder = *found;
    for (Value *&index : placeholder.position)
      index = copy(index);
    if (placeholder.guard != nullptr)
      placeholder.guard = copy(placeholder.guard);
    return to_.add(std::move(placeholder), values);
  }

  LoopBody &from_;
  LoopBody &to_;
  llvm::DenseMap<const Value *, Value *> copies_;
};

Interval valuesOf(LoopBody &body, const Value *value) {
  const llvm::ConstantRange values = body.ranges().of(value);
  const auto clamp = [](const llvm::APInt &number) {
    return number.isSignedIntN(kMaxAmountBits)
               ? number.getSExtValue()
               : (number.isNegative() ? -1 : 1) * (int64_t{1} << kMaxAmountBits);
  };
  return {clamp(values.getSignedMin()), clamp(values.getSignedMax())};
}

Interval negatedIf(bool negates, Interval values) {
  return negates ? Interval{-values.high, -values.low} : values;
}

Interval offsetsOf(const ShiftedRead &read) {
  grid::PublicValues &publics = read.reader->publics;
  const std::optional<Affine> affine = publics.affine(read.offset);
  return affine ? read.region.range(*affine) : publics.range(read.offset);
}

/// The part of an offset that the loops around the shift fix.
Affine baseOf(const ShiftedRead &read) {
  const grid::Unit &unit = read.reader->unit;
  const Affine offset = read.reader->publics.affine(read.offset).value_or(0);
  Affine base = 0;
  for (size_t i = 0; i < read.loop->parent->depth(); ++i)
    base = base + unit.index(i) * offset.coefficient(unit.sizes.size() + i);
  return base;
}

bool readSameElements(const ShiftedRead &a, const ShiftedRead &b) {
  const auto othersOf = [](const ShiftedRead &read) {
    std::vector<std::pair<unsigned, plan::Formula>> others;
    for (const Subscript &each : read.place.subscripts)
      others.emplace_back(each.arraysAbove, each.index == read.index()
                                                ? plan::Formula()
                                                : read.reader->publics.formula(each.index));
    return others;
  };
  return a.source == b.source && a.subscript == b.subscript && othersOf(a) == othersOf(b) &&
         ((a.isPlain() && b.isPlain()) || a.index() == b.index());
}

/// One barrel shift. Level b holds at p what the reads find for the sum base + p, once the bits of
/// the amount from b on are added to that. The high bits go first, so that each level is narrower.
class Shift {
public:
  Shift(Lowerer &outside, const ShiftedRead &first, Value *amount)
      : outside_(outside), parent_(*outside.loopBody()), unit_(parent_.unit), first_(first),
        amount_(amount), base_(baseOf(first)), place_(unit_.index(parent_.depth())) {}

  [[nodiscard]] bool serves(const ShiftedRead &read, Value *amount) const {
    return read.amount.isSubtracted == first_.amount.isSubtracted && baseOf(read) == base_ &&
           read.isPlain() == first_.isPlain() && read.period == first_.period &&
           &read.array() == &first_.array() && parent_.areSame(amount, amount_);
  }
  void add(const ShiftedRead &read) { reads_.push_back(&read); }

  /// Returns false if the reads are better off alone, or must be.
  [[nodiscard]] bool build() {
    const Interval added = negatedIf(isSubtracted(), valuesOf(parent_, amount_));
    for (const ShiftedRead *read : reads_)
      if (read->assigned != nullptr &&
          read->assigned->isOverwritten(*read,
                                        read->isPlain() ? std::optional(added) : std::nullopt))
        return false;
    if (!findBits())
      return give({});
    if (!pays())
      return false;
    std::vector<const ShiftedRead *> sources;
    for (const ShiftedRead *read : reads_) {
      sourceNumbers_.push_back(
          llvm::find_if(sources, [&](auto *each) { return readSameElements(*each, *read); }) -
          sources.begin());
      if (sourceNumbers_.back() == sources.size())
        sources.push_back(read);
    }
    std::vector<Equation *> level;
    for (unsigned bit = bits_; bit-- > lowestBit_;)
      if (level = addLevel(bit, sources, level); level.empty())
        break;
    return give(level);
  }

private:
  [[nodiscard]] bool isSubtracted() const { return first_.amount.isSubtracted; }

  /// What the bits of the amount from `low` up to, but not with, `high` can add.
  [[nodiscard]] Interval addedBy(unsigned low, unsigned high) const {
    return negatedIf(isSubtracted(), {0, (int64_t{1} << high) - (int64_t{1} << low)});
  }

  /// Makes the amount a number from 0, with no bits but those that matter. Returns false if no
  /// amount leads into the array.
  bool findBits() {
    Integers &integers = parent_.integers;
    Interval offsets;
    for (const ShiftedRead *read : reads_)
      offsets = offsets.hull(offsetsOf(*read));
    const int64_t period = first_.period;
    if (period > 0 && valuesOf(parent_, amount_).count() > 4 * period) {
      amount_ = llvm::isPowerOf2_64(period)
                    ? integers.apply(Op::BitAnd, amount_, integers.constant(period - 1))
                    : integers.apply(Op::Remainder, amount_, integers.constant(period));
      // A remainder has its period only while the sum is not negative.
      const int64_t least = offsets.low + negatedIf(isSubtracted(), valuesOf(parent_, amount_)).low;
      base_ = base_ - llvm::divideFloorSigned(least, period) * period;
    }
    const Interval possible = valuesOf(parent_, amount_);
    Interval useful = possible;
    if (first_.isPlain()) {
      const Interval inside =
          negatedIf(isSubtracted(), {-offsets.high, first_.array().capacity - 1 - offsets.low});
      useful = {std::max(useful.low, inside.low), std::min(useful.high, inside.high)};
    }
    if (useful.empty())
      return false;
    if (useful.low != 0)
      amount_ = integers.apply(Op::Subtract, amount_, integers.constant(useful.low));
    base_ = base_ + (isSubtracted() ? -useful.low : useful.low);
    bits_ = std::max<unsigned>(std::bit_width<uint64_t>(useful.high - useful.low), 1);
    lowestBit_ = std::min(
        llvm::computeKnownBits(amount_, unit_.module.getDataLayout()).countMinTrailingZeros(),
        bits_ - 1);
    if (possible.low < useful.low || possible.high - useful.low >= int64_t{1} << bits_)
      fits_ = integers.equal(integers.wrap(amount_, bits_, false), amount_);
    return true;
  }

  /// The places that the reads need of the last level, for each pass of the loops around.
  [[nodiscard]] grid::Region wanted() const {
    grid::Region all = parent_.region.where(-1);
    for (const ShiftedRead *read : reads_) {
      std::vector<std::optional<Affine>> variables;
      llvm::append_range(variables, unit_.at(ownIndices(unit_, parent_.depth())));
      std::optional<Affine> &place = variables[unit_.sizes.size() + parent_.depth()];
      place = read->reader->publics.affine(read->offset);
      if (place)
        place = *place - baseOf(*read);
      const Interval offsets = offsetsOf(*read);
      const grid::Region image = read->region.image(variables);
      all = all | (place ? image : image.within(place_, {offsets.low, offsets.high}));
    }
    return all;
  }

  [[nodiscard]] bool pays() const {
    double passes = 0;
    for (const ShiftedRead *read : reads_) {
      double count = 1;
      for (size_t i = parent_.depth(); i < read->reader->depth(); ++i)
        count *= read->region.range(unit_.index(i)).count();
      passes += count;
    }
    const double choices =
        addedBy(0, bits_).count() +
        (bits_ - lowestBit_) * static_cast<double>(wanted().range(place_).count());
    return outside_.context().rolling == frontend::Rolling::Always
               ? bits_ <= 8
               : choices < passes * first_.array().capacity;
  }

  [[nodiscard]] grid::Region placesOf(unsigned bit) const {
    const grid::Region last = wanted();
    const Interval ahead = addedBy(lowestBit_, bit);
    const Interval places = last.range(place_);
    std::vector<Affine> moved = ownIndices(unit_, parent_.depth() + 1);
    moved.back() = place_ - ahead.low - ahead.high;
    grid::Region needed = (last | last.preimage(unit_.at(moved)))
                              .hull()
                              .within(place_, {places.low + ahead.low, places.high + ahead.high}) &
                          parent_.region.freeIn(unit_.sizes.size() + parent_.depth());
    if (bit == lowestBit_ || !first_.isPlain())
      return needed;
    const Interval done = addedBy(bit, bits_);
    return needed.within(base_ + place_, {-done.high, first_.array().length - 1 - done.low});
  }

  Value *readSource(LoopBody &level, const ShiftedRead &read, const Affine &place) const {
    Mover mover(*read.reader, level);
    Value *sum = level.valueOf(base_ + place);
    mover.replace(read.sum, sum);
    Place element = read.place;
    element.symbolic.clear();
    for (Subscript &each : element.subscripts)
      each.index = each.index == read.index() && read.isPlain() ? sum : mover.copy(each.index);
    return level.lowerer.memory().load(element, read.cell);
  }

  Value *readLevel(LoopBody &level, Equation &above, const Affine &place) const {
    std::vector<Affine> position = ownIndices(unit_, level.depth());
    position.back() = place;
    Value *isThere = level.isIn(above.region.preimage(unit_.at(position)));
    return level.integers.select(isThere, level.refer(above, level.valuesOf(position), isThere),
                                 level.integers.constant(0));
  }

  /// An equation for each source, or none if the level is all zeros.
  std::vector<Equation *> addLevel(unsigned bit, std::span<const ShiftedRead *const> sources,
                                   std::span<Equation *const> above) {
    const grid::Region places = placesOf(bit);
    if (places.empty())
      return {};
    std::vector<std::string> indices = parent_.indexNames;
    indices.push_back(first_.loop->indexNames.back());
    LoopBody &level = parent_.nest.addBody(outside_, places, std::move(indices));
    level.where = first_.loop->where;
    level.times.back() = first_.loop->times.back() - 1;
    Value *moves = level.lowerer.import(parent_.integers.bit(amount_, bit), parent_);
    std::vector<Equation *> equations;
    for (size_t i = 0; i < sources.size(); ++i) {
      const auto at = [&](const Affine &place) {
        return above.empty() ? readSource(level, *sources[i], place)
                             : readLevel(level, *above[i], place);
      };
      const Interval step = addedBy(bit, bit + 1);
      Value *moved = at(place_ + step.low + step.high);
      Value *value = level.integers.select(level.integers.truth(moves), moved, at(place_));
      if (fits_ != nullptr && bit == lowestBit_)
        value = level.integers.select(level.integers.truth(level.lowerer.import(fits_, parent_)),
                                      value, level.integers.constant(0));
      equations.push_back(&parent_.nest.addEquation(level, value, "shifted"));
    }
    return equations;
  }

  bool give(std::span<Equation *const> last) {
    for (const auto [number, read] : llvm::enumerate(reads_)) {
      LoopBody &reader = *read->reader;
      Value *value = reader.integers.constant(0);
      if (!last.empty()) {
        Values position = reader.indices(parent_.depth());
        position.push_back(
            reader.integers.apply(Op::Subtract, read->offset, reader.valueOf(baseOf(*read))));
        value = reader.refer(*last[sourceNumbers_[number]], position, read->guard);
      }
      reader.placeholders.at(read->placeholder) = {.kind = Placeholder::Kind::Alias,
                                                   .value = value};
    }
    return true;
  }

  Lowerer &outside_;
  LoopBody &parent_;
  const grid::Unit &unit_;
  const ShiftedRead &first_;
  Value *amount_;         // In the parent.
  Value *fits_ = nullptr; // Whether the amount has only the bits that are shifted by.
  Affine base_;
  Affine place_; // The index of a level.
  unsigned lowestBit_ = 0;
  unsigned bits_ = 0;
  std::vector<const ShiftedRead *> reads_;
  std::vector<size_t> sourceNumbers_; // For each read.
};

} // namespace

bool addShifts(Lowerer &outside, LoopBody &loop, std::span<const ShiftedRead> reads) {
  LoopBody &parent = *loop.parent;
  std::deque<Shift> shifts;
  for (const ShiftedRead &read : reads) {
    if (read.loop != &loop)
      continue;
    Value *amount = Mover(*read.reader, parent).copy(read.amount.value);
    const auto found =
        llvm::find_if(shifts, [&](const Shift &each) { return each.serves(read, amount); });
    (found != shifts.end() ? *found : shifts.emplace_back(outside, read, amount)).add(read);
  }
  // The levels take the loop's place in the order of its parent's code.
  parent.loops = loop.phase;
  const bool areBuilt = llvm::all_of(shifts, std::mem_fn(&Shift::build));
  loop.phase = parent.loops++;
  return areBuilt;
}

} // namespace wavegate::lowering
