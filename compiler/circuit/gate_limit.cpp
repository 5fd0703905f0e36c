#include "compiler/circuit/gate_limit.h"

#include "runtime/support/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

namespace wavegate::circuit {
namespace {

constexpr double kAdderGates = 5;
constexpr double kComparisonGates = 3;
constexpr double kChoiceGates = 2;

/// About what arithmetic.cpp builds for a result of `bits` bits, if no gate folds.
double gatesOf(const llvm::Instruction &instruction, double bits, const Demand &demand) {
  if (!instruction.isBinaryOp() &&
      !llvm::isa<llvm::ICmpInst, llvm::SelectInst, llvm::MinMaxIntrinsic>(instruction))
    return 0;
  const auto widthOfOperand = [&](unsigned k) -> double {
    const llvm::Value *operand = instruction.getOperand(k);
    return llvm::isa<llvm::Constant>(operand) ? 0 : demand.widthOfTerm(operand);
  };
  const double left = widthOfOperand(0);
  const double right = widthOfOperand(1);
  const double narrower = std::min(left, right);
  switch (instruction.getOpcode()) {
  case llvm::Instruction::Add:
  case llvm::Instruction::Sub:
    return kAdderGates * std::min(narrower, bits);
  case llvm::Instruction::Mul: {
    const double cut = std::max(left + right - bits, 0.0);
    return kAdderGates * std::max(left * right - cut * cut / 2, left * right / 2);
  }
  case llvm::Instruction::SDiv:
  case llvm::Instruction::SRem:
    return kAdderGates * narrower * left / 2;
  case llvm::Instruction::Shl:
  case llvm::Instruction::AShr:
    return kChoiceGates * std::min(left, bits) * std::min(right, std::log2(left + 1));
  case llvm::Instruction::ICmp:
    return narrower * (llvm::cast<llvm::ICmpInst>(instruction).isEquality() ? 2 : kComparisonGates);
  case llvm::Instruction::Select:
    return kChoiceGates * std::min(right, widthOfOperand(2));
  case llvm::Instruction::Call:
    return (kComparisonGates + kChoiceGates) * narrower;
  default:
    return narrower;
  }
}

} // namespace

void requireFewGates(double gates) {
  if (gates > kMaxNodes)
    fail(Fault::Input,
         "the program unrolls to more than the limit of {} gates in one circuit; "
         "a grid keeps repeated work rolled",
         kMaxNodes);
}

void GateForecast::project(const llvm::Instruction &built, uint32_t gates) {
  double all = 0;
  double done = 0;
  for (const llvm::Instruction &instruction : function_.front()) {
    if ((demand_.isNeeded(&instruction) || demand_.isGathered(&instruction)) &&
        !publics_.isPublic(&instruction))
      if (const unsigned bits = demand_.widthOfTerm(&instruction); bits > 0)
        all += gatesOf(instruction, bits, demand_);
    if (&instruction == &built)
      done = all;
  }
  // The rest may fold more than the start did, but is never taken to cost more than its widths.
  requireFewGates(gates + (all - done) * std::min(1.0, gates / std::max(done, 1.0)));
  nextCheck_ = 2 * gates;
}

} // namespace wavegate::circuit
