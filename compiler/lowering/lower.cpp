#include "compiler/lowering/lower.h"

#include "compiler/analysis/wraps.h"
#include "compiler/lowering/grid_builder.h"

#include <llvm/IR/InstIterator.h>

namespace wavegate::lowering {
namespace {

void appendSigns(const plan::Type &type, std::vector<bool> &signs) {
  if (type.isScalar())
    signs.push_back(type.isSigned());
  for (const plan::Type &part : type.parts)
    appendSigns(part, signs);
}

void declareInterface(const frontend::Program &program, grid::Unit &unit) {
  for (const frontend::Size &size : program.sizes)
    unit.addSize({size.name, size.maximum});
  std::vector<bool> signs;
  for (const auto *fields : {&program.inputs, &program.outputs})
    for (const plan::Field &field : *fields)
      appendSigns(field.type, signs);
  for (plan::Store &store : plan::interfaceStores(program.inputs, program.outputs)) {
    const auto kind = store.knownBy ? grid::Store::Kind::Input : grid::Store::Kind::Output;
    unit.addStore(kind, std::move(store), signs[unit.stores.size()]);
  }
}

void removeVeils(llvm::Function &function) {
  for (llvm::Instruction &instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (llvm::isa<llvm::FreezeInst>(instruction)) {
      instruction.replaceAllUsesWith(instruction.getOperand(0));
      instruction.eraseFromParent();
    }
  }
}

std::unique_ptr<grid::Unit> lowerWith(frontend::Rolling rolling, const frontend::Program &program,
                                      const grid::LoopAdvice &advice,
                                      frontend::Diagnostics &diagnostics, const Probe *probe) {
  auto unit = std::make_unique<grid::Unit>();
  unit->module.setModuleIdentifier(program.name.text);
  unit->module.setSourceFileName(program.name.text);
  declareInterface(program, *unit);
  const frontend::Function &entry = *program.entry;
  const Type *input = entry.parameters.empty()
                          ? nullptr
                          : entry.variables[frontend::Function::kFirstParameter].type;
  Context context{program, advice, diagnostics, *unit, input, probe, rolling, unit->everywhere()};
  Body body(*unit, "output", unit->everywhere(), {});
  unit->entry = body.function;
  Lowerer(context, body, nullptr).lowerEntry();
  unit->narrowings = std::move(body.narrowings);
  context.nests.clear();
  removeDiscarded(*unit);
  if (entry.reachesGrid)
    grid::settleConcerns(*unit);
  llvm::for_each(unit->module, removeVeils);
  return unit;
}

} // namespace

std::unique_ptr<grid::Unit> lower(const frontend::Program &program, const grid::LoopAdvice &advice,
                                  frontend::Diagnostics &diagnostics, const Probe *probe) {
  const bool unrolls = probe != nullptr && probe->unrollsNests;
  try {
    return lowerWith(unrolls ? frontend::Rolling::Never : program.rolling, program, advice,
                     diagnostics, probe);
  } catch (const NeedsUnrolling &) {
    return lowerWith(frontend::Rolling::Never, program, advice, diagnostics, probe);
  }
}

} // namespace wavegate::lowering
