// A recurrence such as `cost = previous + 1` has no fixed point short of its declared type, but
// the grid ends. So the ranges are pushed through the wavefront one slice at a time, which costs
// the grid's perimeter and not its area, until the grid ends or they stop growing.
#include "compiler/grid/analysis.h"
#include "compiler/grid/public_values.h"

#include <bit>
#include <map>

namespace wavegate::grid {
namespace {

using llvm::ConstantRange;
using plan::Interval;

/// Instructions evaluated for one grid before the wires that still grow take their declared range.
constexpr uint64_t kMaxSteps = uint64_t{1} << 25;
/// A read from further back than this takes the range of all earlier slices.
constexpr int64_t kMaxHistory = 1 << 12;

bool include(ConstantRange &range, const ConstantRange &more) {
  if (range.contains(more))
    return false;
  range = range.unionWith(more, ConstantRange::Signed);
  return true;
}

ConstantRange zeroLike(const ConstantRange &range) { return {llvm::APInt(range.getBitWidth(), 0)}; }

void narrow(Store &store) {
  // A read outside a store gives zero, which its bits can always stand for.
  include(store.range, zeroLike(store.range));
  store.layout.bits = magnitudeBits(store.range);
}

class WireRanges {
public:
  WireRanges(Unit &unit, const Grid &grid) : unit_(unit), grid_(grid) {
    for (const size_t wire : grid.wires) {
      Store &store = unit.stores[wire];
      store.range = ConstantRange::getEmpty(store.range.getBitWidth());
      history_[wire].assign(1, store.range);
    }
    for (const SlotClass &slots : grid.classes)
      prepare(slots);
  }

  void run() {
    uint64_t steps = 0;
    for (int64_t age = 0; age < slices_.count(); ++age) {
      steps += advance(age);
      if (steps > kMaxSteps) {
        while (!isStable(true))
          ;
        break;
      }
      if (std::has_single_bit<uint64_t>(age) && isStable(false))
        break;
    }
    for (const size_t wire : grid_.wires)
      narrow(unit_.stores[wire]);
  }

private:
  struct Class {
    const llvm::Function *body;
    std::vector<Interval> box;
    Interval slices;
    Ranges ranges;
    /// For each read of this grid: how many slices back it lies, or 0 if that varies.
    llvm::DenseMap<const llvm::Value *, int64_t> distances{0};
  };

  void prepare(const SlotClass &slots) {
    Class &entry =
        classes_.emplace_back(Class{slots.body, unit_.indexBox(slots.region, grid_.domain.size()),
                                    slots.region.range(unit_.slice(grid_)), Ranges(unit_)});
    slices_ = classes_.size() == 1 ? entry.slices
                                   : Interval{std::min(slices_.low, entry.slices.low),
                                              std::max(slices_.high, entry.slices.high)};
    PublicValues publics(unit_, *slots.body, entry.box);
    for (const llvm::Instruction &instruction : slots.body->front()) {
      const Role *read = unit_.roleOf(&instruction, Role::Kind::Read);
      if (read == nullptr || !history_.contains(read->number))
        continue;
      const int64_t distance = fixedDistance(llvm::cast<llvm::CallInst>(instruction), publics);
      entry.distances[&instruction] = distance;
      std::vector<ConstantRange> &history = history_[read->number];
      history.resize(std::max<size_t>(history.size(), distance + 1), history[0]);
    }
  }

  int64_t fixedDistance(const llvm::CallInst &read, PublicValues &publics) const {
    std::vector<plan::Affine> position;
    for (const llvm::Value *index : read.args()) {
      const std::optional<plan::Affine> affine = publics.affine(index);
      if (!affine)
        return 0;
      position.push_back(*affine);
    }
    const plan::Affine distance = unit_.distance(grid_, position);
    return distance.isConstant() && distance.constant() <= kMaxHistory ? distance.constant() : 0;
  }

  /// Narrows each index by what the others leave it, given the slice.
  [[nodiscard]] std::array<Interval, kRegionIndices> boxInSlice(const Class &entry,
                                                                int64_t slice) const {
    std::array<Interval, kRegionIndices> box;
    for (size_t i = 0; i < entry.box.size(); ++i) {
      box[i] = entry.box[i];
      if (grid_.schedule[i] == 0)
        continue;
      __extension__ using Wide = __int128;
      Wide least = slice;
      Wide most = slice;
      for (size_t k = 0; k < entry.box.size(); ++k) {
        const Wide factor = k == i ? 0 : grid_.schedule[k];
        least -= std::max(factor * entry.box[k].low, factor * entry.box[k].high);
        most -= std::min(factor * entry.box[k].low, factor * entry.box[k].high);
      }
      // Truncating keeps every whole number that lies between the two quotients.
      least /= grid_.schedule[i];
      most /= grid_.schedule[i];
      box[i] = {static_cast<int64_t>(std::max<Wide>(box[i].low, std::min(least, most))),
                static_cast<int64_t>(std::min<Wide>(box[i].high, std::max(least, most)))};
    }
    return box;
  }

  /// Evaluates a class and passes each write to `written`. Reads at a fixed distance use the
  /// history, unless `age` is negative.
  template <typename Visitor>
  uint64_t evaluate(Class &entry, std::span<const Interval> box, int64_t age, Visitor written) {
    entry.ranges.setIndices(*entry.body, box);
    uint64_t steps = 0;
    for (const llvm::Instruction &instruction : entry.body->front()) {
      ++steps;
      const Role *role = unit_.roleOf(&instruction);
      if (role != nullptr && role->kind == Role::Kind::Write) {
        written(role->number, entry.ranges.of(instruction.getOperand(0)));
      } else if (role != nullptr && entry.distances.contains(&instruction)) {
        const int64_t distance = entry.distances[&instruction];
        const std::vector<ConstantRange> &history = history_[role->number];
        ConstantRange range = distance > 0 && age >= 0
                                  ? history[(age + history.size() - distance) % history.size()]
                                  : unit_.stores[role->number].range;
        // Only a read whose position is not affine can lie outside the grid.
        if (distance == 0)
          include(range, zeroLike(range));
        entry.ranges.set(&instruction, std::move(range));
      } else {
        entry.ranges.update(instruction);
      }
    }
    return steps;
  }

  uint64_t advance(int64_t age) {
    const auto current = [&](size_t wire) -> ConstantRange & {
      std::vector<ConstantRange> &history = history_[wire];
      return history[age % history.size()];
    };
    for (const size_t wire : grid_.wires)
      current(wire) = ConstantRange::getEmpty(current(wire).getBitWidth());
    uint64_t steps = 1;
    const int64_t slice = slices_.low + age;
    for (Class &entry : classes_)
      if (entry.slices.contains(slice))
        steps += evaluate(
            entry, boxInSlice(entry, slice), age,
            [&](size_t wire, const ConstantRange &range) { include(current(wire), range); });
    for (const size_t wire : grid_.wires)
      include(unit_.stores[wire].range, current(wire));
    return steps;
  }

  /// Whether no slot anywhere can leave the ranges found so far.
  bool isStable(bool widen) {
    bool stable = true;
    for (Class &entry : classes_) {
      evaluate(entry, entry.box, -1, [&](size_t wire, const ConstantRange &range) {
        Store &store = unit_.stores[wire];
        if (store.range.contains(range) || store.range.contains(store.declared))
          return;
        stable = false;
        if (widen)
          store.range = store.declared;
      });
    }
    return stable;
  }

  Unit &unit_;
  const Grid &grid_;
  std::vector<Class> classes_;
  Interval slices_;
  std::map<size_t, std::vector<ConstantRange>> history_; // For each wire, a ring of slices.
};

} // namespace

Ranges narrowStores(Unit &unit) {
  Ranges ranges(unit);
  for (Store &store : unit.stores)
    if (store.kind == Store::Kind::Capture)
      store.range = zeroLike(store.range);
  for (const llvm::Instruction &instruction : unit.entry->front()) {
    ranges.update(instruction);
    if (const Role *write = unit.roleOf(&instruction, Role::Kind::Write)) {
      if (Store &store = unit.stores[write->number]; store.kind == Store::Kind::Capture)
        include(store.range, ranges.of(instruction.getOperand(0)));
    } else if (const Role *grid = unit.roleOf(&instruction, Role::Kind::Grid)) {
      WireRanges(unit, unit.grids[grid->number]).run();
    }
  }
  for (Store &store : unit.stores)
    if (store.kind == Store::Kind::Capture)
      narrow(store);
  return ranges;
}

} // namespace wavegate::grid
