// A recurrence such as `cost = previous + 1` has no fixed point short of its declared type, but
// the grid ends. So ranges are first pushed through the slots once for each slice, which settles
// small grids and wires that stop growing. What still grows is left to bounds.cpp.
#include "compiler/analysis/analysis.h"
#include "compiler/analysis/nest.h"

#include <llvm/IR/IntrinsicInst.h>

namespace wavegate::grid {
namespace {

using llvm::ConstantRange;

/// Instructions evaluated for one grid before the wires that still grow take their declared range.
constexpr int64_t kSweepBudget = int64_t{1} << 16;
/// The budget where each takes longer, for the sake of tight ranges.
constexpr int64_t kTightSweepBudget = int64_t{1} << 12;
/// Even a very large slot gets this many iterations.
constexpr int64_t kMinIterations = 4;
/// Of the constants that a range is widened to.
constexpr unsigned kStopBits = 62;

bool include(ConstantRange &range, const ConstantRange &more) {
  if (range.contains(more))
    return false;
  range = range.unionWith(more, ConstantRange::Signed);
  return true;
}

ConstantRange zeroLike(const ConstantRange &range) { return {llvm::APInt(range.getBitWidth(), 0)}; }

/// What a read can give before any slot has written.
ConstantRange unwritten(const Store &store) {
  return store.isReadOutside ? zeroLike(store.range)
                             : ConstantRange::getEmpty(store.range.getBitWidth());
}

class Sweep {
public:
  explicit Sweep(Nest &nest) : nest_(nest), unit_(nest.unit) {
    for (const auto &[grid, classes] : nest.classes)
      for (const ClassRanges &each : classes) {
        iterationWork_ += each.slots().body->getInstructionCount();
        collectStops(*each.slots().body);
      }
  }

  /// Returns whether it took more than one iteration.
  bool run() {
    const Grid &grid = unit_.grids[nest_.grid];
    for (const size_t store : nest_.stores)
      unit_.stores[store].range = unwritten(unit_.stores[store]);
    plan::Interval slices;
    for (const SlotClass &slots : grid.classes)
      slices = slices.hull(slots.region.range(unit_.slice(grid)));
    repeat(nest_.grid, slices.count());
    return iterations_ > 1;
  }

private:
  /// Runs a grid's slots until its wires stop growing, or `times` times.
  void repeat(size_t grid, int64_t times) {
    for (int64_t iteration = 0; iteration < times || gaveUp_; ++iteration) {
      ++iterations_;
      gaveUp_ |= iterations_ > kMinIterations &&
                 iterations_ * iterationWork_ >
                     (unit_.seeksTightRanges ? kTightSweepBudget : kSweepBudget);
      if (!advance(grid))
        break;
    }
  }

  bool advance(size_t number) {
    const Grid &grid = unit_.grids[number];
    std::map<size_t, ConstantRange> next;
    for (ClassRanges &each : nest_.classes[number]) {
      each.update([&](const llvm::Instruction &instruction, const Role &role) {
        if (role.kind == Role::Kind::Grid)
          return runLoop(role.number);
        const ConstantRange values = each.ranges().of(instruction.getOperand(0));
        // What a slot hands to its loops is read at once.
        if (!std::ranges::binary_search(grid.wires, role.number))
          include(unit_.stores[role.number].range, values);
        else
          include(next.try_emplace(role.number, values).first->second, values);
      });
    }
    bool grew = false;
    for (const auto &[wire, values] : next) {
      Store &store = unit_.stores[wire];
      const ConstantRange before = store.range;
      if (store.range.contains(store.declared) || !include(store.range, values))
        continue;
      grew = true;
      if (gaveUp_ && !before.isEmptySet() && (number == nest_.grid || grid.isSerial))
        store.range = unit_.seeksTightRanges ? widened(store, before) : store.declared;
    }
    return grew;
  }

  /// Moves each end that has grown to the next number at which a counter might stop.
  ConstantRange widened(const Store &store, const ConstantRange &before) {
    constexpr unsigned kMaxWidenings = 12;
    ConstantRange wider = store.declared;
    const bool isPatient = ++widenings_[&store] <= kMaxWidenings;
    for (const bool negated : {false, true}) {
      const auto endOf = [&](const ConstantRange &range) {
        return negated ? range.getSignedMin() : range.getSignedMax();
      };
      const llvm::APInt end = endOf(store.range);
      if (!end.isSignedIntN(kStopBits))
        continue;
      const int64_t reached = end.getSExtValue() * (negated ? -1 : 1);
      if (end == endOf(before))
        wider = limited(wider, reached, negated);
      else if (const auto stop = stops_.lower_bound(reached); isPatient && stop != stops_.end())
        wider = limited(wider, *stop, negated);
    }
    return wider.unionWith(store.range, ConstantRange::Signed);
  }

  void collectStops(const llvm::Function &body) {
    for (const llvm::Instruction &instruction : body.front())
      for (const llvm::Value *operand : instruction.operand_values())
        if (const auto *limit = llvm::dyn_cast<llvm::ConstantInt>(operand);
            limit != nullptr && limit->getValue().isSignedIntN(kStopBits) &&
            (llvm::isa<llvm::ICmpInst, llvm::MinMaxIntrinsic>(instruction) ||
             instruction.getOpcode() == llvm::Instruction::SRem))
          stops_.insert({std::abs(limit->getSExtValue()) - 1, std::abs(limit->getSExtValue())});
  }

  void runLoop(size_t number) {
    const Grid &loop = unit_.grids[number];
    if (!loop.isSerial) {
      advance(number);
      return;
    }
    repeat(number, unit_.everywhere().maximum(loop.domain.back().high) + 1);
  }

  Nest &nest_;
  Unit &unit_;
  int64_t iterationWork_ = 0;
  int64_t iterations_ = 0;
  bool gaveUp_ = false;
  std::set<int64_t> stops_;
  std::map<const Store *, unsigned> widenings_;
};

/// Whatever holds for all that slots read also holds for what they then write.
void tighten(Nest &nest) {
  std::map<size_t, ConstantRange> written;
  for (const size_t number : nest.unit.nestOf(nest.grid))
    for (ClassRanges &each : nest.classes[number])
      each.update([&](const llvm::Instruction &instruction, const Role &role) {
        if (role.kind != Role::Kind::Write)
          return;
        const ConstantRange values = each.ranges().of(instruction.getOperand(0));
        include(written.try_emplace(role.number, values).first->second, values);
      });
  for (const auto &[store, values] : written) {
    ConstantRange &range = nest.unit.stores[store].range;
    range = range.intersectWith(values, ConstantRange::Signed);
    include(range, unwritten(nest.unit.stores[store]));
  }
}

/// Bounds the ends that still lie at those of their types, given the others as they are. So it
/// serves a sum of a wire that grows itself, and, in coarser units, a wire of over 64 bits.
void proveLooseBounds(Nest &nest) {
  constexpr unsigned kBitsInUnits = 44;
  constexpr int kPasses = 3;
  for (int pass = 0; pass < kPasses; ++pass) {
    std::set<unsigned> shifts;
    for (const size_t number : nest.stores) {
      const Store &store = nest.unit.stores[number];
      if (isLoose(store, false) || isLoose(store, true))
        shifts.insert({0, std::max(store.declared.getBitWidth(), kBitsInUnits) - kBitsInUnits});
    }
    for (const unsigned shift : shifts) {
      proveBounds(nest, {.isForLooseEnds = true, .shift = shift});
      tighten(nest);
    }
  }
}

void proveRanges(Unit &unit, size_t grid) {
  for (const size_t wire : unit.grids[grid].wires)
    unit.stores[wire].range = zeroLike(unit.stores[wire].range);
  Nest nest(unit, grid);
  if (!Sweep(nest).run())
    return;
  // One wire's bound may be what another's needs.
  for (int pass = 0; pass < 3; ++pass) {
    const auto widths = [&] {
      unsigned sum = 0;
      for (const size_t store : nest.stores)
        sum += magnitudeBits(unit.stores[store].range);
      return sum;
    };
    const unsigned before = widths();
    proveBounds(nest);
    for (size_t iteration = 0; iteration <= nest.classes.size() && iteration < 16; ++iteration)
      tighten(nest);
    const auto isWhole = [&](size_t store) {
      return unit.stores[store].range.contains(unit.stores[store].declared);
    };
    if (widths() == before || llvm::none_of(nest.stores, isWhole))
      break;
  }
  if (unit.seeksTightRanges)
    proveLooseBounds(nest);
}

void narrowToRange(Store &store) {
  if (store.kind != Store::Kind::Capture && store.kind != Store::Kind::Wire)
    return;
  if (store.range.isEmptySet())
    store.range = zeroLike(store.range);
  store.layout.bits = magnitudeBits(store.range);
}

} // namespace

Nest::Nest(Unit &owner, size_t number) : unit(owner), grid(number) {
  std::set<size_t> written;
  for (const size_t member : unit.nestOf(grid)) {
    for (const SlotClass &slots : unit.grids[member].classes) {
      classes[member].emplace_back(unit, slots);
      for (const llvm::Instruction &instruction : slots.body->front())
        if (const Role *write = unit.roleOf(&instruction, Role::Kind::Write))
          written.insert(write->number);
    }
  }
  stores.assign(written.begin(), written.end());
}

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
      proveRanges(unit, grid->number);
    }
  }
  for (Store &store : unit.stores)
    narrowToRange(store);
  return ranges;
}

void narrowAgain(Unit &unit, size_t grid) {
  const std::vector<size_t> stores = Nest(unit, grid).stores;
  for (const size_t store : stores)
    unit.stores[store].bounds = {};
  proveRanges(unit, grid);
  for (const size_t store : stores)
    narrowToRange(unit.stores[store]);
}

} // namespace wavegate::grid
