#pragma once

#include "compiler/frontend/ast.h"
#include "compiler/ir/unit.h"

namespace wavegate::emit {

/// A plan under construction.
struct Draft : plan::Plan {
  /// If set, equal circuits from different source lines stay apart.
  bool tracesLines = false;
  /// For each circuit, the source line of each gate; or nothing, unless lines are traced.
  std::vector<std::vector<uint32_t>> gateLines;
  /// The numbers of the first circuits, by their hashes. addCircuit() adds those that it lacks.
  std::multimap<size_t, size_t> circuitsByHash;
};

/// A plan with the unit's interface, tables and stores, and no stage.
[[nodiscard]] Draft startDraft(const frontend::Program &program, const grid::Unit &unit,
                               bool tracesLines);

/// How many stores the inputs and outputs take.
[[nodiscard]] inline size_t interfaceStoreCount(const plan::Plan &plan) {
  return plan::storeCount(plan.inputs) + plan::storeCount(plan.outputs);
}

/// Its stores, its circuits, and its stages with their classes, for people and for tests.
[[nodiscard]] std::string print(const Draft &plan);

} // namespace wavegate::emit
