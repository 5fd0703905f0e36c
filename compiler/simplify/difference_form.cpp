#include "compiler/analysis/schedule_search.h"
#include "compiler/simplify/attempt.h"
#include "compiler/simplify/difference_slots.h"
#include "compiler/simplify/simplify.h"

#include <fmt/format.h>

namespace wavegate::simplify {
namespace {

constexpr size_t kMaxMainLevels = 4;

/// The wires that the grid reads of itself, those that it reads at the most places first.
std::vector<size_t> candidateLevels(const grid::Unit &unit, size_t grid) {
  std::map<size_t, std::set<std::vector<std::optional<plan::Affine>>>> places;
  for (const grid::Dependence *read : grid::readsOf(unit, grid, true))
    places[read->store].insert(read->position);
  std::vector<size_t> stores;
  llvm::append_range(stores, llvm::make_first_range(places));
  std::ranges::sort(stores, std::greater(), [&](size_t store) {
    return std::tuple(unit.stores[store].layout.bits > 1, places[store].size(), SIZE_MAX - store);
  });
  stores.resize(std::min(stores.size(), kMaxMainLevels));
  return stores;
}

void findScheduleOf(grid::Unit &unit, size_t grid) {
  std::vector<grid::Witness> witnesses;
  // All reads go to one side, so there is one.
  unit.grids[grid].schedule =
      grid::findSchedule(unit, unit.grids[grid], grid::readsOf(unit, grid, true), witnesses)
          .value();
}

/// Hands the levels to a grid of their own, which runs after the one that they leave.
void addSums(grid::Unit &unit, size_t source, std::span<const size_t> levels,
             std::vector<grid::SlotClass> classes) {
  grid::Grid &from = unit.grids[source];
  const size_t number = unit.grids.size();
  grid::Grid &sums = unit.grids.emplace_back(
      grid::Grid{from.name + ".sum", from.where, from.indices, from.domain});
  sums.marker = unit.declare("grid." + sums.name, {grid::Role::Kind::Grid, number},
                             llvm::Type::getVoidTy(unit.context), {});
  llvm::CallInst::Create(sums.marker)
      ->insertAfter(llvm::cast<llvm::Instruction>(from.marker->user_back()));
  // The extra gates then come to a few hundredths for each slot of the grid.
  constexpr double kSlotsForEachShallowSum = 2000;
  const bool areFew =
      countSlots(unit, classes) * kSlotsForEachShallowSum < countSlots(unit, from.classes);
  for (grid::SlotClass &slots : classes)
    slots.prefersShallow = areFew;
  sums.classes = std::move(classes);
  for (const grid::SlotClass &slots : sums.classes)
    slots.body->setName(sums.name + "." + slots.name);
  for (const size_t level : levels) {
    unit.stores[level].grid = number;
    sums.wires.push_back(level);
    std::erase(from.wires, level);
  }
  findScheduleOf(unit, number);
}

/// At the edge of a band, a further level may stand for infinity, and so has no link. This gives
/// the slots that read it classes of their own, in which the proof can drop the read. Returns
/// whether there were any.
bool splitBesideInfinities(const grid::Unit &unit, grid::Grid &grid, const Window &window,
                           std::span<const ClassFacts> facts) {
  std::vector<grid::SlotClass> parts;
  for (size_t number = 0; number < facts.size(); ++number) {
    grid::SlotClass rest = grid.classes[number];
    for (const Node *source : facts[number].liveSources()) {
      const size_t place = window.placeOf(source->cell);
      const size_t level = source->cell % window.levels().size();
      for (const size_t writer : window.neighbour(number, place).classes) {
        const plan::Interval lead = facts[writer].differences[level][0];
        if (lead.low <= kMaxLink && lead.high >= -kMaxLink)
          continue;
        const grid::Region beside =
            grid.classes[writer].region.preimage(unit.at(window.position(place)));
        if ((rest.region & beside).empty() || (rest.region - beside).empty())
          continue;
        grid::SlotClass &part = parts.emplace_back(rest);
        part.name += fmt::format(".edge{}", parts.size());
        part.region = (rest.region & beside).merged();
        rest.region = (rest.region - beside).merged();
      }
    }
    parts.push_back(std::move(rest));
  }
  grid.classes = std::move(parts);
  return grid.classes.size() > facts.size();
}

/// Returns the grid's form. If it fails, the grid's classes may have been split.
std::string rewriteGrid(grid::Unit &unit, size_t number, const std::vector<size_t> &levels,
                        int64_t &work) {
  grid::Grid &grid = unit.grids[number];
  if (unit.nestOf(number).size() > 1)
    throw KeepsValues{"its slots have loops"};
  if (grid.domain.size() == grid::kRegionIndices)
    throw KeepsValues{"it has no index to spare"};
  for (const grid::SlotClass &slots : grid.classes)
    if (isLarge(*slots.body))
      throw KeepsValues{"its slots are too large for the proof"};
  std::optional<Window> window(std::in_place, unit, number, levels);
  std::vector<ClassFacts> facts = proveDifferences(unit, grid, *window, work);
  if (splitBesideInfinities(unit, grid, *window, facts))
    facts = proveDifferences(unit, grid, window.emplace(unit, number, levels), work);

  Attempt attempt(unit);
  const DifferenceSlots slots(unit, number, *window, facts);
  std::vector<grid::SlotClass> recurrence = slots.recurrence();
  std::vector<grid::SlotClass> sums = slots.sums();
  if (estimateAddedGates(unit, recurrence, grid.classes) + estimateAddedGates(unit, sums) >= 0)
    throw KeepsValues{"differences would take no fewer gates"};
  attempt.keep();

  replaceClasses(grid, std::move(recurrence));
  addSums(unit, number, levels, std::move(sums));
  std::vector<std::string> bounds;
  for (const auto &[store, values] : llvm::make_second_range(slots.stores())) {
    grid.wires.push_back(store);
    bounds.push_back(
        fmt::format("{} from {} to {}", unit.stores[store].layout.name, values.low, values.high));
  }
  findScheduleOf(unit, number);
  return fmt::format("differences, with {}", fmt::join(bounds, ", "));
}

} // namespace

void carryDifferences(grid::Unit &unit) {
  for (const size_t number : unit.gridsOf(*unit.entry)) {
    std::string &form = unit.grids[number].form;
    int64_t work = 0;
    for (const size_t main :
         unit.grids[number].isOfProgram ? candidateLevels(unit, number) : std::vector<size_t>()) {
      const std::vector<grid::SlotClass> classes = unit.grids[number].classes;
      try {
        form = rewriteGrid(unit, number, findLevels(unit, main), work);
        break;
      } catch (const KeepsValues &failure) {
        unit.grids[number].classes = classes;
        if (form.empty())
          form = "values, since " + failure.reason;
      }
    }
  }
}

} // namespace wavegate::simplify
