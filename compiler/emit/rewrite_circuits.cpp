#include "compiler/circuit/rewrite.h"
#include "compiler/emit/extract.h"
#include "compiler/emit/stages.h"

namespace wavegate::emit {

void rewriteCircuits(Draft &plan) {
  std::vector<plan::Circuit> circuits = std::exchange(plan.circuits, {});
  std::vector<std::vector<uint32_t>> lines = std::exchange(plan.gateLines, {});
  std::vector<plan::SlotClass *> owners(circuits.size());
  for (plan::Stage &stage : plan.stages)
    for (plan::SlotClass &slots : stage.classes)
      owners[slots.circuit] = &slots;
  for (size_t i = 0; i < circuits.size(); ++i) {
    plan::Circuit smaller =
        circuit::rewrite(std::exchange(circuits[i], {}), owners[i]->callResults, lines[i]);
    owners[i]->circuit = addCircuit(plan, std::move(smaller), std::move(lines[i]));
  }
}

} // namespace wavegate::emit
