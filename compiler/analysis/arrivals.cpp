#include "compiler/analysis/arrivals.h"

#include <llvm/IR/IntrinsicInst.h>

namespace wavegate::grid {
namespace {

/// For values of about 16 to 32 bits.
uint32_t levelsOf(const llvm::Instruction &instruction) {
  constexpr uint32_t kCarryLevels = Arrivals::kExtremeLevels - 1;
  switch (instruction.getOpcode()) {
  case llvm::Instruction::And:
  case llvm::Instruction::Or:
  case llvm::Instruction::Select:
    return 1;
  case llvm::Instruction::Add:
  case llvm::Instruction::Sub:
  case llvm::Instruction::ICmp:
    return kCarryLevels;
  case llvm::Instruction::Mul:
    return 2 * kCarryLevels;
  case llvm::Instruction::SDiv:
  case llvm::Instruction::SRem:
    return 20 * kCarryLevels;
  default:
    return llvm::isa<llvm::IntrinsicInst>(instruction) ? Arrivals::kExtremeLevels : 0;
  }
}

/// Whether a read always goes two slices back or more. `lag` is the reader's less the writer's.
bool skipsSlice(std::span<const std::optional<plan::Affine>> position,
                std::span<const int64_t> schedule, size_t sizeCount, int64_t lag) {
  if (position.size() != schedule.size())
    return false;
  plan::Affine distance = lag;
  for (size_t i = 0; i < schedule.size(); ++i) {
    if (!position[i])
      return false;
    distance = distance + (plan::Affine::variable(sizeCount + i) - *position[i]) * schedule[i];
  }
  return distance.isConstant() && distance.constant() >= 2;
}

} // namespace

Arrivals::Arrivals(const Unit &unit, const Grid *top)
    : unit_(unit), top_(top),
      hasSlices_(top != nullptr && llvm::any_of(top->schedule, std::identity())) {}

void Arrivals::findOldReads(const llvm::Function &function, PublicValues &publics) {
  if (!hasSlices_ || !unit_.gridsOf(function).empty() || function.arg_size() != top_->domain.size())
    return;
  for (const llvm::Instruction &instruction : function.front()) {
    const Role *read = unit_.roleOf(&instruction, Role::Kind::Read);
    if (read == nullptr || unit_.stores[read->number].kind != Store::Kind::Wire)
      continue;
    const Grid &writer = unit_.grids[unit_.stores[read->number].grid];
    if (writer.wavefront < top_->wavefront ||
        skipsSlice(publics.position(llvm::cast<llvm::CallInst>(instruction)), top_->schedule,
                   unit_.sizes.size(), top_->lag - writer.lag))
      oldReads_.insert(&instruction);
  }
}

bool Arrivals::isEarly(Arrival arrival) const {
  return arrival.origins.knownBy() != plan::KnownBy::Nobody ||
         (hasSlices_ && !arrival.waitsForSlice);
}

void Arrivals::update(const llvm::Instruction &instruction) {
  Arrival arrival;
  if (const Role *read = unit_.roleOf(&instruction, Role::Kind::Read)) {
    const Store &store = unit_.stores[read->number];
    arrival = {0, plan::Origins::ofSecret(store.layout.knownBy),
               store.kind == Store::Kind::Wire && !oldReads_.contains(&instruction)};
  } else {
    for (const llvm::Value *operand : instruction.operand_values())
      arrival = arrival | of(operand);
    if (!isEarly(arrival))
      arrival.level += levelsOf(instruction);
  }
  set(&instruction, arrival);
}

uint32_t Arrivals::update(const llvm::Function &function) {
  uint32_t last = 0;
  for (const llvm::Instruction &instruction : function.front()) {
    update(instruction);
    if (instruction.getType()->isVoidTy())
      last = std::max(last, of(&instruction).level);
  }
  return last;
}

} // namespace wavegate::grid
