#include "compiler/emit/stages.h"

#include "compiler/analysis/analysis.h"
#include "compiler/emit/extract.h"

namespace wavegate::emit {
namespace {

class StageBuilder {
public:
  StageBuilder(const grid::Unit &unit, circuit::Netlists &netlists, Draft &plan)
      : unit_(unit), netlists_(netlists), plan_(plan) {}

  void run() {
    auto phases = extractPhases(netlists_.all[0], unit_.wavefronts.size() + 1, {}, plan_);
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
      auto phases = extractPhases(netlists_.all[netlists_.ofClass.at(&source)], loops.size() + 1,
                                  grid.domain, plan_);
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
  circuit::Netlists &netlists_;
  Draft &plan_;
};

} // namespace

void addStages(const grid::Unit &unit, circuit::Netlists netlists, Draft &plan) {
  StageBuilder(unit, netlists, plan).run();
}

} // namespace wavegate::emit
