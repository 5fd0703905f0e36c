#include "compiler/analysis/analysis.h"
#include "compiler/analysis/schedule_search.h"

namespace wavegate::grid {
namespace {

/// Slots that need no order still get slices if they would otherwise keep this many values for
/// one another, provided that a slice keeps enough of them to run side by side.
constexpr double kMostSlotsAtOnce = 1 << 16;
constexpr double kLeastSliceSlots = 256;

/// For each grid, those whose wires go into its captures.
std::map<size_t, std::set<size_t>> gridsBehindCaptures(const Unit &unit) {
  std::map<size_t, std::vector<const llvm::Value *>> captured;
  for (const llvm::Instruction &instruction : unit.entry->front())
    if (const Role *write = unit.roleOf(&instruction, Role::Kind::Write);
        write != nullptr && unit.stores[write->number].kind == Store::Kind::Capture)
      captured[unit.stores[write->number].grid].push_back(instruction.getOperand(0));
  std::map<size_t, std::set<size_t>> sources;
  for (auto &[grid, pending] : captured) {
    llvm::DenseSet<const llvm::Value *> seen;
    while (!pending.empty()) {
      const auto *instruction = llvm::dyn_cast<llvm::Instruction>(pending.back());
      pending.pop_back();
      if (instruction == nullptr || !seen.insert(instruction).second)
        continue;
      const Role *read = unit.roleOf(instruction, Role::Kind::Read);
      if (read != nullptr && unit.stores[read->number].kind == Store::Kind::Wire)
        sources[grid].insert(unit.stores[read->number].grid);
      llvm::append_range(pending, instruction->operand_values());
    }
  }
  return sources;
}

class WavefrontBuilder {
public:
  explicit WavefrontBuilder(Unit &unit) : unit_(unit), captureSources_(gridsBehindCaptures(unit)) {}

  void run() {
    for (const size_t number : unit_.gridsOf(*unit_.entry)) {
      const std::optional<size_t> joined = join(number);
      unit_.grids[number].wavefront = joined.value_or(unit_.wavefronts.size());
      (joined ? unit_.wavefronts[*joined] : unit_.wavefronts.emplace_back()).push_back(number);
    }
    for (const std::vector<size_t> &members : unit_.wavefronts) {
      std::vector<int64_t> schedule = unit_.grids[members.back()].schedule;
      if (llvm::all_of(schedule, std::logical_not()))
        sliceIfLarge(members, schedule);
      for (const size_t member : members)
        keepTime(member, schedule);
    }
  }

private:
  [[nodiscard]] const Grid &sourceOf(const Dependence &read) const {
    return unit_.grids[unit_.stores[read.store].grid];
  }

  [[nodiscard]] bool followsClosely(const Dependence &read, size_t dimensions) const {
    if (read.guard || read.position.size() != dimensions || unit_.stores[read.store].omittedIndex)
      return false;
    for (size_t i = 0; i < dimensions; ++i)
      if (!read.position[i] || !(*read.position[i] - unit_.index(i)).isConstant())
        return false;
    return true;
  }

  /// The wavefront that the grid can join. Its schedule is then one that suits all of them.
  std::optional<size_t> join(size_t number) {
    Grid &grid = unit_.grids[number];
    const std::vector<const Dependence *> outside = readsOf(unit_, number, false);
    // A grid of one dimension is no larger than an input, and may as well be kept.
    if (outside.empty() || grid.domain.size() < 2)
      return std::nullopt;
    size_t latest = 0;
    for (const Dependence *read : outside)
      latest = std::max(latest, sourceOf(*read).wavefront);
    for (const Dependence *read : outside)
      if (sourceOf(*read).wavefront == latest && !followsClosely(*read, grid.domain.size()))
        return std::nullopt;
    for (const size_t source : captureSources_[number])
      if (unit_.grids[source].wavefront >= latest)
        return std::nullopt;

    std::vector<const Dependence *> reads = readsOf(unit_, number, true);
    for (const size_t member : unit_.wavefronts[latest])
      llvm::append_range(reads, readsOf(unit_, member, true));
    std::vector<Witness> witnesses;
    const std::optional<std::vector<int64_t>> schedule =
        findSchedule(unit_, grid, reads, witnesses);
    if (!schedule)
      return std::nullopt;
    grid.schedule = *schedule;
    return latest;
  }

  void sliceIfLarge(std::span<const size_t> members, std::vector<int64_t> &schedule) const {
    double slots = 0;
    size_t grids = 0;
    for (const size_t member : members) {
      for (const size_t part : unit_.nestOf(member)) {
        const std::vector<plan::Bounds> &domain = unit_.grids[part].domain;
        slots = std::max(slots, unit_.estimateSlots(unit_.everywhere(domain), domain.size()));
        ++grids;
      }
    }
    if (grids == 1 || slots <= kMostSlotsAtOnce)
      return;
    const Region all = unit_.everywhere(unit_.grids[members.back()].domain);
    int64_t mostSlices = 1;
    for (size_t i = 0; i < schedule.size(); ++i) {
      const int64_t slices = all.range(unit_.index(i)).count();
      if (slices > mostSlices && slots / slices >= kLeastSliceSlots) {
        mostSlices = slices;
        std::ranges::fill(schedule, 0);
        schedule[i] = 1;
      }
    }
  }

  /// Sets a grid's lag, and widens the windows of what it reads.
  void keepTime(size_t number, const std::vector<int64_t> &schedule) {
    Grid &grid = unit_.grids[number];
    grid.schedule = schedule;
    std::vector<const Dependence *> reads = readsOf(unit_, number, false);
    std::erase_if(
        reads, [&](const Dependence *read) { return sourceOf(*read).wavefront != grid.wavefront; });
    for (const Dependence *read : reads)
      grid.lag = std::max(grid.lag,
                          sourceOf(*read).lag + 1 - distanceOf(unit_, *read, schedule).constant());
    llvm::append_range(reads, readsOf(unit_, number, true));
    for (const Dependence *read : reads) {
      const plan::Affine distance =
          distanceOf(unit_, *read, schedule) + grid.lag - sourceOf(*read).lag;
      const int64_t furthest = read->readers.maximum(distance);
      uint32_t &window = unit_.stores[read->store].layout.window;
      window = window == 0 || furthest >= INT32_MAX ? 0 : std::max<int64_t>(window, furthest + 1);
    }
  }

  Unit &unit_;
  std::map<size_t, std::set<size_t>> captureSources_;
};

} // namespace

void formWavefronts(Unit &unit) { WavefrontBuilder(unit).run(); }

std::optional<plan::Band> findBand(const Unit &unit, const Grid &grid) {
  if (grid.classes.empty() || grid.domain.size() < 2)
    return std::nullopt;
  Region slots = grid.classes[0].region;
  for (const SlotClass &each : llvm::drop_begin(grid.classes))
    slots = slots | each.region;
  std::set<plan::Affine> forms;
  for (const plan::Piece &piece : unit.piecesOf(slots, grid)) {
    for (const plan::Affine &constraint : piece) {
      plan::Affine form;
      for (size_t i = 0; i < grid.domain.size(); ++i)
        form = form + unit.index(i) * constraint.coefficient(unit.sizes.size() + i);
      forms.insert(std::max(form, form * -1));
    }
  }
  const std::vector<plan::Interval> box =
      unit.indexBox(unit.everywhere(grid.domain), grid.domain.size());
  std::optional<plan::Band> best;
  double bestFraction = 0.5;
  for (const plan::Affine &form : forms) {
    std::vector<double> reaches;
    for (size_t i = 0; i < box.size(); ++i)
      if (const double factor = form.coefficient(unit.sizes.size() + i); factor != 0)
        reaches.push_back(std::abs(factor) * box[i].count());
    if (reaches.size() < 2)
      continue;
    const plan::Interval values = slots.range(form);
    if (const double fraction = values.count() / std::ranges::min(reaches);
        fraction < bestFraction) {
      bestFraction = fraction;
      best = {form, values};
    }
  }
  return best;
}

} // namespace wavegate::grid
