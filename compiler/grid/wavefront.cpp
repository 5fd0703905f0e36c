// A schedule must put every read at least one slice back. A grid can have as many distinct offsets
// as positions, so the search solves for the offsets seen so far, asks for a read that the solution
// breaks, and repeats.
#include "compiler/grid/analysis.h"

namespace wavegate::grid {
namespace {

using plan::Affine;

constexpr unsigned kMaxRounds = 256;
constexpr int64_t kMaxTerm = int64_t{1} << 30;
constexpr size_t kMaxNotes = 4;

/// One slot's read, which rules out some schedules.
struct Witness {
  const Dependence *dependence;
  std::vector<int64_t> point;
};

std::optional<Witness> findBrokenRead(const Unit &unit, const Grid &grid) {
  for (const Dependence &dependence : grid.dependences) {
    const Affine distance = unit.distance(grid, dependence.position);
    if (const int64_t least = dependence.readers.minimum(distance); least < 1)
      return Witness{&dependence, dependence.readers.where(least - distance).firstPoint()};
  }
  return std::nullopt;
}

/// The schedules under which the witness's read comes early enough.
Affine demandOf(const Unit &unit, const Witness &witness) {
  Affine distance = -1;
  for (size_t i = 0; i < witness.dependence->position.size(); ++i)
    distance =
        distance + Affine::variable(i) *
                       (unit.index(i) - witness.dependence->position[i]).evaluate(witness.point);
  return distance;
}

void reportNoSchedule(const Unit &unit, const Grid &grid, const std::vector<Witness> &witnesses,
                      frontend::Diagnostics &diagnostics) {
  const auto describe = [&](const Witness &witness) {
    return fmt::format("{} reads {}{}", unit.describe(grid, witness.point),
                       unit.describe(grid, witness.point, witness.dependence->position),
                       unit.describeSizes(witness.point));
  };
  const Witness &last = witnesses.back();
  if (demandOf(unit, last).isConstant()) {
    diagnostics.error(last.dependence->where, "a slot depends on itself: " + describe(last))
        .help("name the wire alone to use the value that this slot has given it so far");
    return;
  }
  diagnostics.error(grid.where, fmt::format("the reads of '{}' form a cycle, or point in opposite "
                                            "directions, so no wavefront can order its slots",
                                            grid.name));
  for (const Witness &witness : std::span(witnesses).last(std::min(witnesses.size(), kMaxNotes)))
    diagnostics.note(witness.dependence->where, describe(witness));
  diagnostics.help("use one grid for each direction");
}

bool findSchedule(const Unit &unit, Grid &grid, std::vector<Witness> &witnesses) {
  // The unknowns are the schedule's terms, and then a bound on the magnitude of each.
  const size_t dimensions = grid.domain.size();
  const std::vector<plan::Interval> box = unit.indexBox(unit.everywhere(grid.domain), dimensions);
  Region candidates(2 * dimensions);
  Affine slices;
  for (size_t i = 0; i < dimensions; ++i) {
    const Affine magnitude = Affine::variable(dimensions + i);
    candidates = candidates.within(Affine::variable(i), {magnitude * -1, magnitude})
                     .where(kMaxTerm - magnitude);
    slices = slices + magnitude * box[i].count();
  }
  while (std::optional<Witness> broken = findBrokenRead(unit, grid)) {
    witnesses.push_back(*broken);
    candidates = candidates.where(demandOf(unit, *broken));
    if (candidates.empty() || witnesses.size() > kMaxRounds)
      return false;
    grid.schedule = candidates.where(candidates.minimum(slices) - slices).firstPoint();
    grid.schedule.resize(dimensions);
  }
  return true;
}

} // namespace

void scheduleWavefront(Unit &unit, Grid &grid, frontend::Diagnostics &diagnostics) {
  grid.schedule.assign(grid.domain.size(), 0);
  if (std::vector<Witness> witnesses;
      !grid.dependences.empty() && !findSchedule(unit, grid, witnesses)) {
    reportNoSchedule(unit, grid, witnesses, diagnostics);
    return;
  }
  for (const size_t wire : grid.wires)
    unit.stores[wire].layout.window = 1;
  for (const Dependence &dependence : grid.dependences) {
    const int64_t furthest =
        dependence.readers.range(unit.distance(grid, dependence.position)).high;
    uint32_t &window = unit.stores[dependence.store].layout.window;
    window = window == 0 || furthest >= INT32_MAX ? 0 : std::max<uint32_t>(window, furthest + 1);
  }
}

} // namespace wavegate::grid
