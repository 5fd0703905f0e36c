// Cuts a class in two: gates that move to an earlier stage, and the rest, which read their results.
#pragma once

#include "compiler/emit/draft.h"
#include "compiler/ir/unit.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::emit {

/// An analysis that goes round a recurrence so often assumes the worst for all its stores, so that
/// a long chain of them takes no quadratic time.
constexpr int kMaxSweeps = 16;

struct Handover {
  size_t ands = 0;             ///< That can move.
  std::vector<uint32_t> nodes; ///< Through which they feed the rest, in rising order.
  /// The ANDs of which those are XORs, which may be fewer.
  std::vector<uint32_t> lastAnds;
  /// All that moves and feeds the rest: `nodes`, and those that take no AND.
  std::vector<uint32_t> frontier;
};

/// The gates that need only inputs that can move. With no `publicMoves`, all public inputs can.
[[nodiscard]] Handover
findHandover(const plan::Plan &plan, const plan::SlotClass &slots,
             llvm::function_ref<bool(const plan::Access &)> readMoves,
             llvm::function_ref<bool(const plan::Formula &)> publicMoves = {});

/// For the rest of a circuit and for `outputs`. The operands of a node that `moves` are at hand.
[[nodiscard]] Handover findHandover(const plan::Circuit &circuit,
                                    std::span<const plan::Origins> origins,
                                    llvm::function_ref<bool(uint32_t node)> moves,
                                    std::span<const plan::Literal> outputs);

/// For each node, whether it leads to `outputs`, short of the nodes `given` in rising order.
[[nodiscard]] std::vector<bool> findNeededNodes(const plan::Circuit &circuit,
                                                std::span<const plan::Literal> outputs,
                                                std::span<const uint32_t> given);

/// Visits each output of a class, with its store and bit.
void forEachOutput(const plan::Plan &plan, const plan::SlotClass &slots,
                   llvm::function_ref<void(std::pair<size_t, uint32_t>, plan::Literal)> visit);
using StoreFilter = llvm::function_ref<bool(size_t store)>;
[[nodiscard]] std::vector<plan::Literal>
outputsTo(const plan::Plan &plan, const plan::SlotClass &slots, StoreFilter wanted);
/// The writes to some stores, with only the gates and reads that they need.
[[nodiscard]] plan::SlotClass partWriting(Draft &plan, const plan::SlotClass &slots,
                                          StoreFilter wanted);
/// Drops the writes to other stores, and the gates and reads that only they need.
void keepWrites(Draft &plan, plan::SlotClass &slots, StoreFilter wanted);

/// A class that computes `nodes`. Its writes are left open.
[[nodiscard]] plan::SlotClass partBefore(Draft &plan, const plan::SlotClass &slots,
                                         std::span<const uint32_t> nodes);
/// Has the class read `nodes` from `source`.
void keepPartAfter(Draft &plan, plan::SlotClass &slots, std::span<const uint32_t> nodes,
                   const plan::Access &source);
/// Does both, by way of the slot's own position in `store`, which is widened if need be.
[[nodiscard]] plan::SlotClass splitOff(Draft &plan, const plan::Stage &stage,
                                       plan::SlotClass &slots, std::span<const uint32_t> nodes,
                                       size_t store);

[[nodiscard]] plan::Access lowBitsOf(size_t store, std::vector<plan::Formula> position,
                                     size_t count);

/// Moves a wavefront, and any stages that it adds, to the end of a new list.
using WavefrontVisitor =
    llvm::function_ref<void(std::span<plan::Stage>, std::vector<plan::Stage> &)>;
/// Visits each wavefront. The visitor's list then replaces the plan's stages.
void forEachWavefront(Draft &plan, WavefrontVisitor visit);

/// Roughly, at the largest sizes.
[[nodiscard]] double estimateSlots(const grid::Unit &unit, const plan::Stage &stage,
                                   const plan::SlotClass &slots);
/// No sizes give a box more positions than this.
[[nodiscard]] double largestVolume(const grid::Unit &unit, std::span<const plan::Bounds> box);

} // namespace wavegate::emit
