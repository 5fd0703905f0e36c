#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// Makes a grid that the entry function runs or, from within a slot, the grid of a loop.
class GridBuilder {
public:
  /// Lowers the code of one class, and returns its name.
  using SlotCode = llvm::function_ref<std::string(Lowerer &)>;

  GridBuilder(Lowerer &outside, const std::string &name, frontend::SourceRange where,
              std::vector<std::string> indices, std::vector<plan::Bounds> domain);
  GridBuilder(const GridBuilder &) = delete;
  GridBuilder &operator=(const GridBuilder &) = delete;

  [[nodiscard]] size_t number() const { return number_; }
  [[nodiscard]] grid::Grid &grid() const { return unit_.grids[number_]; }
  /// What each class starts with.
  [[nodiscard]] SlotState &setting() { return setting_; }
  /// The whole domain, wherever the code outside runs.
  [[nodiscard]] grid::Region positions() const;

  size_t addWire(const std::string &name, uint32_t bits, bool isSigned,
                 std::optional<size_t> omittedIndex = {});
  /// Sorts `region` into classes by running the code on all of it at once. Whenever an affine
  /// condition holds in only a part, the attempt is dropped and both parts are run afresh.
  void addClasses(const grid::Region &region, SlotCode code);
  /// Fails if the reads allow no schedule. A loop's grid follows its slot, and needs none.
  void schedule();
  /// Has the code outside run the grid.
  void launch();

private:
  Lowerer &outside_;
  grid::Unit &unit_;
  size_t number_;
  Captures captures_;
  SlotState setting_;
};

/// Forgets a class with its loops, or a whole grid.
void discard(grid::Unit &unit, llvm::Function *slots);
void discard(grid::Unit &unit, grid::Grid &grid);
/// Removes what those left in the module.
void removeDiscarded(grid::Unit &unit);

} // namespace wavegate::lowering
