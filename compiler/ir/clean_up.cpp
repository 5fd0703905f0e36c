// LLVM's costs are a CPU's, so most of its passes are left out. InstCombine trades free XORs for
// ANDs and hides sums; BDCE turns sign extensions into zero extensions, which widens ranges. The
// code has one block, so constants fold as it is built and SCCP and correlated values find nothing.
// The passes that remain only replace a value by an existing one, so no new kind of instruction
// can reach the later stages.
#include "compiler/ir/clean_up.h"

#include "compiler/ir/low_bits.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/Transforms/Scalar/DCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>

namespace wavegate::grid {

/// A longer function works mostly on single bits. There LLVM takes several times as long as all
/// the rest of the compiler, to find what the hashing of gates finds anyway.
constexpr unsigned kMaxSimplified = 1 << 20;

namespace {

void runLlvmPasses(llvm::Function &function, bool simplifies) {
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::TargetIRAnalysis(); });
  analyses.registerPass([] { return llvm::TargetLibraryAnalysis(); });
  llvm::DCEPass().run(function, analyses);
  if (!simplifies || function.getInstructionCount() > kMaxSimplified)
    return;
  // This one also runs instruction simplification.
  llvm::EarlyCSEPass().run(function, analyses);
  shareProducts(function);
  llvm::DCEPass().run(function, analyses);
}

} // namespace

void cleanUp(llvm::Function &function) { runLlvmPasses(function, true); }

void removeDeadCode(llvm::Function &function) { runLlvmPasses(function, false); }

void removeDeadCode(Unit &unit) {
  for (llvm::Function &function : unit.module)
    if (!function.isDeclaration())
      removeDeadCode(function);
}

void cleanUp(Unit &unit) {
  for (llvm::Function &function : unit.module)
    if (!function.isDeclaration())
      cleanUp(function);
}

} // namespace wavegate::grid
