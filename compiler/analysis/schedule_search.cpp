// A schedule must put every read at least one slice back. A grid can have as many distinct offsets
// as positions, so the search solves for the offsets seen so far, asks for a read that the solution
// breaks, and repeats.
#include "compiler/analysis/schedule_search.h"

#include "compiler/analysis/analysis.h"
#include "compiler/analysis/search.h"

namespace wavegate::grid {
namespace {

using plan::Affine;

constexpr unsigned kMaxWitnesses = 256;
constexpr int64_t kMaxTerm = int64_t{1} << 30;
constexpr size_t kMaxNotes = 4;

std::optional<Witness> findBrokenRead(const Unit &unit, std::span<const Dependence *const> reads,
                                      std::span<const int64_t> schedule) {
  for (const Dependence *read : reads) {
    const Affine distance = distanceOf(unit, *read, schedule);
    const int64_t least = read->readers.minimum(distance);
    if (least >= 1)
      continue;
    const Finding counted = read->guard
                                ? findPoint(unit, read->readers.where(0 - distance), *read->guard)
                                : Finding{.gaveUp = true};
    if (counted.point || counted.gaveUp)
      return Witness{read,
                     counted.point.value_or(read->readers.where(least - distance).firstPoint())};
  }
  return std::nullopt;
}

/// The schedules under which the witness's read comes early enough.
Affine demandOf(const Unit &unit, const Witness &witness) {
  Affine distance = -1;
  for (size_t i = 0; i < witness.dependence->position.size(); ++i)
    if (const std::optional<Affine> &index = witness.dependence->position[i])
      distance = distance + Affine::variable(i) * (unit.index(i) - *index).evaluate(witness.point);
  return distance;
}

bool isAffine(const Dependence *read) { return !llvm::is_contained(read->position, std::nullopt); }

void reportNoSchedule(const Unit &unit, const Grid &grid, std::span<const Dependence *const> reads,
                      const std::vector<Witness> &witnesses, frontend::Diagnostics &diagnostics) {
  const auto describe = [&](const Witness &witness) {
    std::string target = grid.name;
    for (const std::optional<Affine> &index : witness.dependence->position)
      target += index ? fmt::format("[{}]", index->evaluate(witness.point)) : "[?]";
    return fmt::format("{} reads {}{}", unit.describe(grid, witness.point), target,
                       unit.describeSizes(witness.point));
  };
  const Witness &last = witnesses.back();
  if (demandOf(unit, last).isConstant() && isAffine(last.dependence)) {
    diagnostics.error(last.dependence->where, "a slot depends on itself: " + describe(last))
        .help("name the wire alone to use the value that this slot has given it so far");
    return;
  }
  if (const auto odd = llvm::find_if_not(reads, isAffine); odd != reads.end()) {
    diagnostics
        .error((*odd)->where,
               fmt::format("an index here is secret or not affine, and the others do "
                           "not order the slots of '{}'",
                           grid.name))
        .note(last.dependence->where, describe(last))
        .help("use a sum of constants, sizes, and constant multiples of indices, or have every "
              "read step back along another index");
    return;
  }
  diagnostics.error(grid.where, fmt::format("the reads of '{}' form a cycle, or point in opposite "
                                            "directions, so no wavefront can order its slots",
                                            grid.name));
  for (const Witness &witness : std::span(witnesses).last(std::min(witnesses.size(), kMaxNotes)))
    diagnostics.note(witness.dependence->where, describe(witness));
  diagnostics.help("use one grid for each direction");
}

} // namespace

std::vector<const Dependence *> readsOf(const Unit &unit, size_t grid, bool ofOwnWires) {
  std::vector<const Dependence *> reads;
  for (const size_t member : unit.nestOf(grid))
    for (const SlotClass &slots : unit.grids[member].classes)
      for (const Dependence &dependence : slots.dependences)
        if ((unit.stores[dependence.store].grid == grid) == ofOwnWires)
          reads.push_back(&dependence);
  return reads;
}

Affine distanceOf(const Unit &unit, const Dependence &dependence,
                  std::span<const int64_t> schedule) {
  Affine sum;
  for (size_t i = 0; i < schedule.size(); ++i)
    if (schedule[i] != 0)
      sum = sum + (unit.index(i) - dependence.position[i].value()) * schedule[i];
  return sum;
}

std::optional<std::vector<int64_t>> findSchedule(const Unit &unit, const Grid &grid,
                                                 std::span<const Dependence *const> reads,
                                                 std::vector<Witness> &witnesses) {
  const size_t dimensions = grid.domain.size();
  std::vector<int64_t> schedule(dimensions);
  if (reads.empty())
    return schedule;
  // The unknowns are the schedule's terms, and then a bound on the magnitude of each.
  const std::vector<plan::Interval> box = unit.indexBox(unit.everywhere(grid.domain), dimensions);
  Region candidates(2 * dimensions);
  Affine slices;
  for (size_t i = 0; i < dimensions; ++i) {
    const bool isUsable =
        llvm::all_of(reads, [&](const Dependence *read) { return read->position[i].has_value(); });
    const Affine magnitude = Affine::variable(dimensions + i);
    candidates = candidates.within(Affine::variable(i), {magnitude * -1, magnitude})
                     .where((isUsable ? kMaxTerm : 0) - magnitude);
    slices = slices + magnitude * box[i].count();
  }
  while (std::optional<Witness> broken = findBrokenRead(unit, reads, schedule)) {
    witnesses.push_back(*broken);
    candidates = candidates.where(demandOf(unit, *broken));
    if (candidates.empty() || witnesses.size() > kMaxWitnesses)
      return std::nullopt;
    schedule = candidates.where(candidates.minimum(slices) - slices).firstPoint();
    schedule.resize(dimensions);
  }
  return schedule;
}

void scheduleGrid(Unit &unit, size_t grid, frontend::Diagnostics &diagnostics) {
  const std::vector<const Dependence *> reads = readsOf(unit, grid, true);
  std::vector<Witness> witnesses;
  if (std::optional<std::vector<int64_t>> schedule =
          findSchedule(unit, unit.grids[grid], reads, witnesses))
    unit.grids[grid].schedule = std::move(*schedule);
  else
    reportNoSchedule(unit, unit.grids[grid], reads, witnesses, diagnostics);
}

} // namespace wavegate::grid
