// A recurrence such as `cost = previous + 1` has no fixed point short of its declared type, but
// the grid ends. So ranges are first pushed through the slots once for each slice, which settles
// small grids and wires that stop growing. What still grows is left to bounds.cpp.
#include "compiler/grid/analysis.h"
#include "compiler/grid/family.h"

#include <llvm/IR/IntrinsicInst.h>

namespace wavegate::grid {
namespace {

using llvm::ConstantRange;

/// Instructions evaluated for one grid before the wires that still grow take their declared range.
constexpr int64_t kMaxSteps = int64_t{1} << 16;
/// The same where each takes longer, for the sake of tight ranges.
constexpr int64_t kMaxTightSteps = int64_t{1} << 12;
/// Even a very large slot gets this many rounds.
constexpr int64_t kMinRounds = 4;
/// Of the constants that a range is widened to.
constexpr unsigned kStopBits = 62;

bool include(ConstantRange &range, const ConstantRange &more) {
  if (range.contains(more))
    return false;
  range = range.unionWith(more, ConstantRange::Signed);
  return true;
}

ConstantRange zeroLike(const ConstantRange &range) { return {llvm::APInt(range.getBitWidth(), 0)}; }

class Sweep {
public:
  explicit Sweep(Family &family) : family_(family), unit_(family.unit) {
    for (const auto &[grid, classes] : family.classes)
      for (const ClassRanges &each : classes) {
        roundSteps_ += each.slots().body->getInstructionCount();
        collectStops(*each.slots().body);
      }
  }

  /// Returns whether it took more than one round.
  bool run() {
    const Grid &grid = unit_.grids[family_.grid];
    for (const size_t store : family_.stores)
      unit_.stores[store].range = ConstantRange::getEmpty(unit_.stores[store].range.getBitWidth());
    plan::Interval slices;
    for (const SlotClass &slots : grid.classes)
      slices = slices.hull(slots.region.range(unit_.slice(grid)));
    repeat(family_.grid, slices.count());
    return rounds_ > 1;
  }

private:
  /// Runs a grid's slots until its wires stop growing, or `times` times.
  void repeat(size_t grid, int64_t times) {
    for (int64_t round = 0; round < times || gaveUp_; ++round) {
      ++rounds_;
      gaveUp_ |= rounds_ > kMinRounds &&
                 rounds_ * roundSteps_ > (unit_.seeksTightRanges ? kMaxTightSteps : kMaxSteps);
      if (!advance(grid))
        break;
    }
  }

  bool advance(size_t number) {
    const Grid &grid = unit_.grids[number];
    std::map<size_t, ConstantRange> next;
    for (ClassRanges &each : family_.classes[number]) {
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
      if (gaveUp_ && !before.isEmptySet() && (number == family_.grid || grid.isSerial))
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

  Family &family_;
  Unit &unit_;
  int64_t roundSteps_ = 0;
  int64_t rounds_ = 0;
  bool gaveUp_ = false;
  std::set<int64_t> stops_;
  std::map<const Store *, unsigned> widenings_;
};

/// Whatever holds for all that slots read also holds for what they then write.
void tighten(Family &family) {
  std::map<size_t, ConstantRange> written;
  for (const size_t number : family.unit.family(family.grid))
    for (ClassRanges &each : family.classes[number])
      each.update([&](const llvm::Instruction &instruction, const Role &role) {
        if (role.kind != Role::Kind::Write)
          return;
        const ConstantRange values = each.ranges().of(instruction.getOperand(0));
        include(written.try_emplace(role.number, values).first->second, values);
      });
  for (const auto &[store, values] : written) {
    ConstantRange &range = family.unit.stores[store].range;
    range = range.intersectWith(values, ConstantRange::Signed);
  }
}

/// Bounds the ends that still lie at those of their types, given the others as they are. So it
/// serves a sum of a wire that grows itself, and, in coarser units, a wire of over 64 bits.
void proveLooseBounds(Family &family) {
  constexpr unsigned kBitsInUnits = 44;
  constexpr int kPasses = 3;
  for (int pass = 0; pass < kPasses; ++pass) {
    std::set<unsigned> shifts;
    for (const size_t number : family.stores) {
      const Store &store = family.unit.stores[number];
      if (isLoose(store, false) || isLoose(store, true))
        shifts.insert({0, std::max(store.declared.getBitWidth(), kBitsInUnits) - kBitsInUnits});
    }
    for (const unsigned shift : shifts) {
      proveBounds(family, {.isForLooseEnds = true, .shift = shift});
      tighten(family);
    }
  }
}

void proveRanges(Unit &unit, size_t grid) {
  for (const size_t wire : unit.grids[grid].wires)
    unit.stores[wire].range = zeroLike(unit.stores[wire].range);
  Family family(unit, grid);
  if (!Sweep(family).run())
    return;
  // One wire's bound may be what another's needs.
  for (int pass = 0; pass < 3; ++pass) {
    const auto widths = [&] {
      unsigned sum = 0;
      for (const size_t store : family.stores)
        sum += magnitudeBits(unit.stores[store].range);
      return sum;
    };
    const unsigned before = widths();
    proveBounds(family);
    for (size_t round = 0; round <= family.classes.size() && round < 16; ++round)
      tighten(family);
    const auto isWhole = [&](size_t store) {
      return unit.stores[store].range.contains(unit.stores[store].declared);
    };
    if (widths() == before || llvm::none_of(family.stores, isWhole))
      break;
  }
  if (unit.seeksTightRanges)
    proveLooseBounds(family);
}

} // namespace

Family::Family(Unit &owner, size_t number) : unit(owner), grid(number) {
  std::set<size_t> written;
  for (const size_t member : unit.family(grid)) {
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
  for (Store &store : unit.stores) {
    if (store.kind != Store::Kind::Capture && store.kind != Store::Kind::Wire)
      continue;
    if (store.range.isEmptySet())
      store.range = zeroLike(store.range);
    store.layout.bits = magnitudeBits(store.range);
  }
  return ranges;
}

} // namespace wavegate::grid
