// What the compiler works out across slots, in the order in which it does so.
#pragma once

#include "compiler/analysis/ranges.h"

#include <map>
#include <set>

namespace wavegate::grid {

/// Gives a grid the affine schedule with the fewest slices under which every read of its own wires
/// comes from an earlier slice. Reports an error if there is no such schedule.
void scheduleGrid(Unit &unit, size_t grid, frontend::Diagnostics &diagnostics);

/// Proves the range of every wire and capture, and narrows its store to that. Returns the ranges
/// of the entry function.
[[nodiscard]] Ranges narrowStores(Unit &unit);

/// Proves anew the ranges of a grid of the entry function, whose code or sources have changed.
void narrowAgain(Unit &unit, size_t grid);

/// What ranges tell about the loops in slots, for lowering the program again.
struct LoopAdvice {
  /// Loops whose running least or greatest value may wrap, so that their order matters.
  std::set<const void *> serial;
  /// By Terms::ordinal: outside this piece, a pass cannot change the result.
  std::map<size_t, plan::Piece> usefulPasses;
};

/// Adds to `advice`, and tells whether the program should be lowered again. Passes are dropped
/// only once the serial loops are settled, since those change the ordinals.
[[nodiscard]] bool adviseOnLoops(const Unit &unit, LoopAdvice &advice);

/// Cuts large classes where their wires need fewer bits.
void splitByWidth(Unit &unit);

/// Sorts the entry function's grids into wavefronts. A grid joins that of an earlier one if it can
/// follow close behind it, so that neither is kept whole. Each wire gets its window.
void formWavefronts(Unit &unit);

/// The narrowest band around a grid's classes, if it leaves out most of the domain.
[[nodiscard]] std::optional<plan::Band> findBand(const Unit &unit, const Grid &grid);

} // namespace wavegate::grid
