// Near its border a grid's wires are small, so fewer bits will do there.
#include "compiler/analysis/analysis.h"

namespace wavegate::grid {
namespace {

/// Smaller classes would take longer to compile in parts, and to run in short rows, than the parts
/// would save. From the first size on a class is cut once, and from the second more often.
constexpr double kLeastSlotsToSplit = 1 << 11;
constexpr double kLeastSlotsToSplitOften = 1 << 18;
/// Each bit fewer covers half as much of a grid, or less.
constexpr unsigned kNarrowerWidths = 3;

/// The part of `region` in which the store's bounds show that `bits` bits hold it.
Region whereItFits(const Store &store, unsigned bits, const Region &region) {
  const bool isSigned = !store.range.isAllNonNegative();
  const int64_t limit = int64_t{1} << (bits - isSigned);
  Region fits = region;
  for (const bool negated : {false, true}) {
    const int64_t most = negated ? limit : limit - 1;
    if (limited(store.range, most, negated) == store.range)
      continue;
    Region anyBound = region.where(-1);
    for (const Bound &bound : store.bounds[negated]) {
      Region allForms = fits;
      for (const plan::Affine &form : bound.forms)
        allForms = allForms.where(most * kBoundScale - form);
      anyBound = anyBound | allForms;
    }
    fits = anyBound.merged();
  }
  return fits;
}

void appendParts(const Unit &unit, std::span<const Store *const> widest, bool isLoop,
                 SlotClass slots, std::vector<SlotClass> &parts) {
  double box = 1;
  for (const plan::Interval &values : unit.indexBox(slots.region, slots.body->arg_size()))
    box *= values.count();
  // A loop has many small classes, one for each level of its tree.
  const double least = isLoop ? kLeastSlotsToSplitOften : kLeastSlotsToSplit;
  const double count = box < least ? box : unit.estimateSlots(slots.region, slots.body->arg_size());
  if (count >= least && unit.gridsOf(*slots.body).empty()) {
    const unsigned full = widest[0]->layout.bits;
    for (unsigned bits = full - (count < kLeastSlotsToSplitOften ? 1 : kNarrowerWidths);
         bits < full; ++bits) {
      Region narrow = slots.region;
      for (const Store *store : widest)
        narrow = whereItFits(*store, bits, narrow);
      const Region rest = (slots.region - narrow).merged();
      if (rest.empty())
        break;
      if (narrow.empty())
        continue;
      parts.push_back(slots);
      parts.back().name += fmt::format(".w{}", bits);
      parts.back().region = narrow;
      slots.region = rest;
    }
  }
  parts.push_back(std::move(slots));
}

} // namespace

void splitByWidth(Unit &unit) {
  for (Grid &grid : unit.grids) {
    std::map<uint32_t, std::vector<const Store *>> byWidth;
    for (const size_t wire : grid.wires) {
      const Store &store = unit.stores[wire];
      const bool grows = !store.bounds[0].empty() || !store.bounds[1].empty();
      if (grows && store.layout.bits > kNarrowerWidths + 1 && store.layout.bits < 56)
        byWidth[store.layout.bits].push_back(&store);
    }
    if (!byWidth.empty())
      for (SlotClass &slots : std::exchange(grid.classes, {}))
        appendParts(unit, byWidth.rbegin()->second, grid.isLoop, std::move(slots), grid.classes);
  }
}

} // namespace wavegate::grid
