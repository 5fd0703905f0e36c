#include "compiler/lowering/grid_builder.h"

namespace wavegate::lowering {
namespace {

/// Past this many classes, a public condition chooses between values as a secret one does.
constexpr size_t kMaxClasses = 64;
constexpr std::string_view kMarkerPrefix = "grid.";

} // namespace

GridBuilder::GridBuilder(Lowerer &outside, const std::string &name, frontend::SourceRange where,
                         std::vector<std::string> indices, std::vector<plan::Bounds> domain)
    : outside_(outside), unit_(outside.context().unit), number_(unit_.grids.size()),
      captures_(outside.slot() == nullptr ? Captures(outside.body(), number_)
                                          : Captures(outside.body(), *outside.slot()->captures)),
      setting_{number_, number_, &captures_, outside.frame().function} {
  // A plan's expressions name sizes and indices alike.
  for (auto index = indices.begin(); index != indices.end(); ++index)
    while (std::count(indices.begin(), index, *index) > 0 ||
           std::ranges::count(unit_.sizes, *index, &plan::Size::name) > 0)
      *index += '\'';
  llvm::Function *marker =
      unit_.declare(std::string(kMarkerPrefix) + name, {grid::Role::Kind::Grid, number_},
                    outside.integers().builder().getVoidTy(), {});
  unit_.grids.push_back(
      {.name = marker->getName().drop_front(kMarkerPrefix.size()).str(), // Made unique.
       .where = where,
       .indices = std::move(indices),
       .domain = std::move(domain),
       .marker = marker,
       .isLoop = outside.slot() != nullptr});
  if (const SlotState *slot = outside.slot()) {
    setting_.top = slot->top;
    setting_.owner = slot->owner;
    setting_.isTrial = slot->isTrial;
  }
}

grid::Region GridBuilder::positions() const {
  const Body &body = outside_.body();
  return body.region.freeFrom(unit_.sizes.size() + body.function->arg_size()) &
         unit_.everywhere(grid().domain);
}

size_t GridBuilder::addWire(const std::string &name, uint32_t bits, bool isSigned,
                            std::optional<size_t> omittedIndex) {
  plan::Store layout{grid().name + "." + name, bits, grid().domain, !omittedIndex};
  if (omittedIndex)
    layout.shape.erase(layout.shape.begin() + *omittedIndex);
  const size_t store = unit_.addStore(grid::Store::Kind::Wire, std::move(layout), isSigned);
  unit_.stores[store].grid = number_;
  unit_.stores[store].omittedIndex = omittedIndex;
  return grid().wires.emplace_back(store);
}

void GridBuilder::addClasses(const grid::Region &region, SlotCode code) {
  std::vector<grid::SlotClass> &classes = grid().classes;
  std::vector<grid::Region> pending;
  if (!region.empty())
    pending.push_back(region);
  while (!pending.empty()) {
    const grid::Region part = pending.back();
    pending.pop_back();
    SlotState state = setting_;
    state.maySplit = classes.size() + pending.size() + 1 < kMaxClasses;
    Body body(unit_, "", part, grid().indices);
    body.integers.builder().SetCurrentDebugLocation(
        outside_.integers().builder().getCurrentDebugLocation());
    Frame frame = outside_.frame();
    Lowerer inside(outside_.context(), body, &state, &frame);
    try {
      std::string name = code(inside);
      body.integers.builder().CreateRetVoid();
      classes.push_back({std::move(name), part, body.function, std::move(body.callResults),
                         std::move(state.dependences), std::move(body.narrowings)});
    } catch (const Split &split) {
      discard(unit_, body.function);
      pending.push_back((part - split.holds).merged());
      pending.push_back(split.holds.merged());
    } catch (const CannotRoll &) {
      discard(unit_, body.function);
      discard(unit_, grid());
      throw;
    }
  }
}

void GridBuilder::schedule() {
  frontend::Diagnostics &diagnostics = outside_.context().diagnostics;
  grid::scheduleGrid(unit_, number_, diagnostics);
  diagnostics.throwIfErrors();
}

void GridBuilder::launch() {
  if (!grid().isLoop && grid().schedule.empty())
    schedule();
  std::map<std::string, int> uses;
  for (grid::SlotClass &slots : grid().classes) {
    if (const int use = ++uses[slots.name]; use > 1)
      slots.name += fmt::format(".{}", use);
    slots.body->setName(grid().name + "." + slots.name);
  }
  outside_.integers().builder().CreateCall(grid().marker);
}

void discard(grid::Unit &unit, llvm::Function *slots) {
  for (const size_t loop : unit.gridsOf(*slots))
    discard(unit, unit.grids[loop]);
  slots->eraseFromParent();
}

void discard(grid::Unit &unit, grid::Grid &grid) {
  for (const grid::SlotClass &slots : std::exchange(grid.classes, {}))
    discard(unit, slots.body);
  // The names are free for the next attempt.
  grid.marker->setName("");
  for (const size_t wire : grid.wires) {
    unit.stores[wire].read->setName("");
    unit.stores[wire].write->setName("");
  }
}

void removeDiscarded(grid::Unit &unit) {
  for (llvm::Function &function : llvm::make_early_inc_range(unit.module)) {
    if (!function.hasName() && function.use_empty()) {
      unit.roles.erase(&function);
      function.eraseFromParent();
    }
  }
}

} // namespace wavegate::lowering
