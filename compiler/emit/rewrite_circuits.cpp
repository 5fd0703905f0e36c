#include "compiler/circuit/rewrite.h"
#include "compiler/emit/extract.h"
#include "compiler/emit/stages.h"

namespace wavegate::emit {

void rewriteCircuits(Draft &plan) {
  std::vector<plan::Circuit> circuits = std::exchange(plan.circuits, {});
  std::vector<std::vector<uint32_t>> lines = std::exchange(plan.gateLines, {});
  plan.circuitsByHash.clear();
  // By circuit, and then by the gates that rewriting must keep track of.
  std::vector<std::map<std::vector<uint32_t>, std::vector<plan::SlotClass *>>> users(
      circuits.size());
  for (plan::Stage &stage : plan.stages)
    for (plan::SlotClass &slots : stage.classes)
      users[slots.circuit][slots.callResults].push_back(&slots);
  for (size_t i = 0; i < circuits.size(); ++i) {
    const plan::Circuit circuit = std::move(circuits[i]);
    for (const auto &[callResults, classes] : users[i]) {
      std::vector<uint32_t> marked = callResults;
      std::vector<uint32_t> ownLines = lines[i];
      plan::Circuit smaller = circuit::rewrite(circuit, marked, ownLines);
      const size_t number = addCircuit(plan, std::move(smaller), std::move(ownLines));
      for (plan::SlotClass *slots : classes) {
        slots->circuit = number;
        slots->callResults = marked;
      }
    }
  }
}

} // namespace wavegate::emit
