// A score that is only compared with a threshold need not count past it. The only change to the
// code is where the score is written. The ranges are then proved again, which narrows all that
// follows from the score, and keeps them true of the new code.
#include "compiler/analysis/analysis.h"
#include "compiler/analysis/public_values.h"
#include "compiler/analysis/schedule_search.h"
#include "compiler/ir/clean_up.h"
#include "compiler/ir/integers.h"
#include "compiler/simplify/attempt.h"
#include "compiler/simplify/saturation.h"
#include "compiler/simplify/simplify.h"

#include <fmt/format.h>

#include <bit>

namespace wavegate::simplify {
namespace {

constexpr size_t kMaxScores = 32;
constexpr size_t kMaxLimits = 6;

/// Keeps a value that is short of the limit, and gives one at the limit or past it for any other.
using Saturator = llvm::Value *(*)(grid::Integers &, llvm::Value *, const Saturation &);

llvm::Value *clampAtLimit(grid::Integers &integers, llvm::Value *value,
                          const Saturation &saturation) {
  return integers.apply(saturation.isUpper ? frontend::Op::Min : frontend::Op::Max, value,
                        integers.constant(saturation.limit));
}

/// For an upper limit on values that are not negative. It needs no comparison: a value that
/// outgrows the limit's bits gets enough of the highest of those set.
llvm::Value *stickAtOverflow(grid::Integers &integers, llvm::Value *value,
                             const Saturation &saturation) {
  const int bits = std::bit_width<uint64_t>(saturation.limit);
  const int64_t overflow = int64_t{1} << bits;
  const int64_t highest = overflow - std::bit_floor<uint64_t>(overflow - saturation.limit);
  llvm::Value *low = integers.wrap(value, bits, false);
  llvm::Value *fits = integers.less(value, integers.constant(overflow));
  return integers.apply(frontend::Op::BitOr, low,
                        integers.select(fits, integers.constant(0), integers.constant(highest)));
}

/// Returns each write's operand, with the value that it had.
std::vector<std::pair<llvm::Use *, llvm::Value *>>
saturateWrites(const grid::Unit &unit, const Saturation &saturation, Saturator saturator) {
  std::vector<std::pair<llvm::Use *, llvm::Value *>> originals;
  for (llvm::User *user : unit.stores[saturation.wire].write->users()) {
    auto *write = llvm::cast<llvm::Instruction>(user);
    llvm::Value *value = write->getOperand(0);
    originals.emplace_back(&write->getOperandUse(0), value);
    grid::Integers integers(write->getParent());
    integers.builder().SetInsertPoint(write);
    write->setOperand(
        0, integers.resize(saturator(integers, value, saturation), grid::Integers::widthOf(value)));
  }
  return originals;
}

/// Counts the classes as they will be cut by width, which already saves a wide score some bits.
double estimateInfluencedGates(grid::Unit &unit, const Influence &influence) {
  std::vector<std::vector<grid::SlotClass>> whole;
  whole.reserve(unit.grids.size());
  for (const grid::Grid &grid : unit.grids)
    whole.push_back(grid.classes);
  grid::splitByWidth(unit);
  double gates = 0;
  for (const size_t top : influence.grids) {
    for (const size_t number : unit.nestOf(top)) {
      const std::vector<grid::SlotClass> &parts = unit.grids[number].classes;
      // The pieces of a cut class overlap, so their slots are counted too often.
      gates += estimateAddedGates(unit, parts) * countSlots(unit, whole[number]) /
               std::max(countSlots(unit, parts), 1.0);
    }
  }
  for (const auto [grid, classes] : llvm::zip_equal(unit.grids, whole))
    grid.classes = std::move(classes);
  return gates;
}

/// What saturating a wire in one way would give.
struct Saturated {
  Saturator saturator;
  std::deque<grid::Store> stores;
  double gates;
};

/// Leaves the unit as it was.
Saturated trySaturator(grid::Unit &unit, const Saturation &saturation, const Influence &influence,
                       Saturator saturator) {
  const std::deque<grid::Store> before = unit.stores;
  const auto originals = saturateWrites(unit, saturation, saturator);
  for (const size_t top : influence.grids)
    grid::narrowAgain(unit, top);
  Saturated result{saturator, unit.stores, estimateInfluencedGates(unit, influence)};
  for (const auto &[operand, value] : originals) {
    operand->set(value);
    grid::removeDeadCode(*llvm::cast<llvm::Instruction>(operand->getUser())->getFunction());
  }
  unit.stores = before;
  return result;
}

/// `after` has the ranges of the run that saturates.
bool keepsOutputs(grid::Unit &unit, const Saturation &saturation, const Influence &influence,
                  const std::deque<grid::Store> &after) {
  std::deque<grid::Store> either = unit.stores;
  for (const size_t store : influence.stores)
    either[store].range =
        either[store].range.unionWith(after[store].range, llvm::ConstantRange::Signed);
  unit.stores.swap(either);
  const bool isProved =
      staysPastLimit(unit, saturation, influence) || isSettledAtLimit(unit, saturation, influence);
  unit.stores.swap(either);
  return isProved;
}

/// Returns whether that is safe and cheaper.
bool saturate(grid::Unit &unit, const Saturation &saturation, const Influence &influence) {
  // Later passes move either count by a few hundredths.
  constexpr double kWorthwhile = 0.97;
  // Mostly the proof fails, and that shows without the new ranges.
  if (!keepsOutputs(unit, saturation, influence, unit.stores))
    return false;
  Saturated best = trySaturator(unit, saturation, influence, clampAtLimit);
  if (saturation.isUpper && unit.stores[saturation.wire].range.isAllNonNegative())
    if (Saturated other = trySaturator(unit, saturation, influence, stickAtOverflow);
        other.gates < best.gates)
      best = std::move(other);
  if (best.gates >= kWorthwhile * estimateInfluencedGates(unit, influence) ||
      !keepsOutputs(unit, saturation, influence, best.stores))
    return false;
  saturateWrites(unit, saturation, best.saturator);
  unit.stores = std::move(best.stores);
  const grid::Store &wire = unit.stores[saturation.wire];
  std::string &form = unit.grids[wire.grid].form;
  form = fmt::format("{}{}{} saturates at {}", form, form.empty() ? "values; " : "; ",
                     wire.layout.name, saturation.limit);
  return true;
}

/// The limits that comparisons with public values suggest, if they would save the wire a bit. The
/// narrowest come first.
std::vector<int64_t> likelyLimits(const grid::Unit &unit, size_t wire, const Influence &influence,
                                  bool isUpper) {
  std::set<int64_t> suggested;
  for (const grid::SlotClass &slots : influence.classes) {
    const grid::Ranges ranges = rangesWithoutBounds(unit, slots);
    grid::PublicValues publics(unit, *slots.body,
                               unit.indexBox(slots.region, slots.body->arg_size()));
    for (const llvm::Instruction &instruction : slots.body->front()) {
      const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
      if (comparison == nullptr || !influence.values.contains(comparison))
        continue;
      for (const unsigned operand : {0, 1})
        if (const std::optional<int64_t> limit = limitFor(*comparison, operand, ranges, isUpper);
            limit && publics.isPublic(comparison->getOperand(1 - operand)))
          suggested.insert(*limit);
    }
  }
  const llvm::ConstantRange &range = unit.stores[wire].range;
  std::vector<int64_t> limits;
  for (const int64_t limit : suggested)
    if (const llvm::ConstantRange rest = grid::limited(range, isUpper ? limit : -limit, !isUpper);
        rest.isSizeLargerThan(1) && grid::magnitudeBits(rest) < grid::magnitudeBits(range))
      limits.push_back(limit);
  if (!isUpper)
    std::ranges::reverse(limits);
  limits.resize(std::min(limits.size(), kMaxLimits));
  return limits;
}

/// The ranges of differences come from a proof that the analysis of ranges cannot repeat.
bool canProveAgain(const grid::Unit &unit, const Influence &influence) {
  const auto carriesDifferences = [&](size_t top) {
    return unit.grids[top].form.starts_with("differences");
  };
  return llvm::none_of(influence.grids, carriesDifferences) &&
         llvm::none_of(influence.classes, [](const auto &slots) { return isLarge(*slots.body); });
}

/// The wires that the program's recurrences read of themselves.
std::set<size_t> findScores(const grid::Unit &unit) {
  std::set<size_t> scores;
  for (const size_t top : unit.gridsOf(*unit.entry))
    for (const grid::Dependence *read : grid::readsOf(unit, top, true))
      if (unit.grids[top].isOfProgram && unit.stores[read->store].layout.bits > 2 &&
          scores.size() < kMaxScores)
        scores.insert(read->store);
  return scores;
}

} // namespace

void saturateAtThresholds(grid::Unit &unit, grid::Ranges &entry) {
  if (isLarge(*unit.entry))
    return;
  const auto isComparison = [](const llvm::Instruction &value) {
    return llvm::isa<llvm::ICmpInst>(value);
  };
  for (const size_t wire : findScores(unit)) {
    if (Influence(unit, wire, isComparison).escapes)
      continue;
    for (const bool isUpper : {true, false}) {
      const Influence influence(unit, wire);
      if (!canProveAgain(unit, influence))
        break;
      for (const int64_t limit : likelyLimits(unit, wire, influence, isUpper)) {
        if (saturate(unit, {wire, limit, isUpper}, influence)) {
          entry = grid::rangesOfEntry(unit, *unit.entry);
          break;
        }
      }
    }
  }
}

} // namespace wavegate::simplify
