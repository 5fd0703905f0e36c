#include "compiler/emit/stages.h"

#include "compiler/analysis/analysis.h"
#include "compiler/circuit/blast.h"
#include "compiler/circuit/pair_tables.h"
#include "compiler/circuit/small_slots.h"
#include "compiler/emit/extract.h"
#include "compiler/emit/liveness.h"

namespace wavegate::emit {
namespace {

class StageBuilder {
public:
  StageBuilder(const grid::Unit &unit, const grid::Ranges &entry, Draft &plan)
      : unit_(unit), plan_(plan) {
    netlists_.push_back(circuit::blastEntry(unit, *unit.entry, entry));
    for (const size_t number : unit.gridsOf(*unit.entry)) {
      for (const size_t member : unit.nestOf(number)) {
        for (const grid::SlotClass &slots : unit.grids[member].classes) {
          netlistOf_[&slots] = netlists_.size();
          netlists_.push_back(circuit::blastSlots(unit, slots));
        }
      }
    }
    // Liveness comes before stages are cut, so that a dead wire costs neither gates nor memory.
    const auto inputs = static_cast<int64_t>(plan::storeCount(plan.inputs));
    removeDeadWrites(netlists_,
                     {inputs, inputs + static_cast<int64_t>(plan::storeCount(plan.outputs)) - 1});
  }

  void search() {
    circuit::factorPairTables(netlists_[0], plan_, [] { return 1.0; });
    for (const auto &[slots, number] : netlistOf_)
      searchClass(*slots, netlists_[number]);
  }

  void run() {
    auto phases = extractPhases(netlists_[0], unit_.wavefronts.size() + 1, {}, plan_);
    for (size_t i = 0; i < unit_.wavefronts.size(); ++i) {
      addLoneSlot(phases[i], "before." + unit_.grids[unit_.wavefronts[i][0]].name);
      const size_t first = plan_.stages.size();
      for (const size_t member : unit_.wavefronts[i])
        addGrid(unit_.grids[member], unit_.grids[member]);
      takeTurns(std::span(plan_.stages).subspan(first));
    }
    addLoneSlot(phases.back(), "output");
  }

private:
  void searchClass(const grid::SlotClass &slots, circuit::Netlist &netlist) const {
    const size_t dimensions = slots.body->arg_size();
    const auto count = [&] { return unit_.slotsAtLargest(slots.region, dimensions); };
    circuit::factorPairTables(netlist, plan_, [&] {
      int64_t longest = 1;
      for (const plan::Interval &values : unit_.indexBox(slots.region, dimensions))
        longest = std::max(longest, values.count());
      return std::max(count() / longest, 1.0);
    });
    if (unit_.gridsOf(*slots.body).empty())
      circuit::synthesiseSmallSlot(netlist, count);
  }

  void addLoneSlot(std::optional<plan::SlotClass> &slot, const std::string &name) {
    if (!slot)
      return;
    slot->name = "slot";
    slot->region = {{}};
    plan_.stages.push_back({.name = name});
    plan_.stages.back().classes.push_back(std::move(*slot));
  }

  /// `top` is the grid itself, or the one whose slot runs it.
  void addGrid(const grid::Grid &grid, const grid::Grid &top) {
    plan::Stage empty{.name = grid.name,
                      .indices = grid.indices,
                      .domain = grid.domain,
                      .schedule = top.schedule,
                      .pace = grid.isSerial ? plan::Pace::Serial : plan::Pace::Slice};
    empty.schedule.resize(grid.domain.size());
    empty.band = grid::findBand(unit_, grid);
    plan::Stage stage = empty;
    stage.form = grid.form;
    for (const grid::SlotClass &source : grid.classes) {
      const std::vector<size_t> loops = unit_.gridsOf(*source.body);
      auto phases =
          extractPhases(netlists_[netlistOf_.at(&source)], loops.size() + 1, grid.domain, plan_);
      for (size_t phase = 0; phase < phases.size(); ++phase) {
        const bool isLast = phase == loops.size();
        if (std::optional<plan::SlotClass> &slots = phases[phase]) {
          slots->name = source.name;
          slots->region = unit_.piecesOf(source.region, grid);
          slots->lag = top.lag;
          plan::Stage &home = isLast ? stage : plan_.stages.emplace_back(empty);
          home.name = isLast ? grid.name : "before." + unit_.grids[loops[phase]].name;
          home.classes.push_back(std::move(*slots));
        }
        if (!isLast)
          addGrid(unit_.grids[loops[phase]], top);
      }
    }
    if (!stage.classes.empty())
      plan_.stages.push_back(std::move(stage));
  }

  /// Gives each stage the first step at which what it reads of its own slice is ready. Such stores
  /// have a window of 1, and their writers come before their readers.
  void takeTurns(std::span<plan::Stage> stages) const {
    std::map<size_t, uint32_t> readyAt;
    std::multimap<uint32_t, plan::Stage> byStep;
    for (plan::Stage &stage : stages) {
      for (const plan::SlotClass &slots : stage.classes)
        for (const plan::Access &read : slots.reads)
          if (const auto ready = readyAt.find(read.store); ready != readyAt.end())
            stage.step = std::max(stage.step, ready->second);
      for (const plan::SlotClass &slots : stage.classes)
        for (const plan::Access &write : slots.writes)
          if (plan_.stores[write.store].window == 1)
            readyAt[write.store] = stage.step + 1;
      byStep.emplace(stage.step, std::move(stage));
    }
    size_t next = 0;
    for (auto &[step, stage] : byStep) {
      stage.joins = next > 0;
      stages[next++] = std::move(stage);
    }
  }

  const grid::Unit &unit_;
  Draft &plan_;
  std::vector<circuit::Netlist> netlists_; // The entry function's comes first.
  std::map<const grid::SlotClass *, size_t> netlistOf_;
};

} // namespace

void addStages(const grid::Unit &unit, const grid::Ranges &entry, bool searches, Draft &plan) {
  StageBuilder builder(unit, entry, plan);
  if (searches)
    builder.search();
  builder.run();
}

} // namespace wavegate::emit
