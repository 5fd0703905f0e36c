#include "compiler/analysis/class_ranges.h"

#include "compiler/analysis/relations.h"

namespace wavegate::grid {

using plan::Affine;

ClassRanges::ClassRanges(const Unit &unit, const SlotClass &slots)
    : unit_(unit), slots_(slots), box_(unit.indexBox(slots.region, slots.body->arg_size())),
      publics_(unit, *slots.body, box_), ranges_(unit) {
  ranges_.setIndices(*slots.body, box_);
}

void ClassRanges::update(llvm::function_ref<void(const llvm::Instruction &, const Role &)> passed) {
  for (const llvm::Instruction &instruction : slots_.body->front()) {
    const Role *role = unit_.roleOf(&instruction);
    if (role != nullptr && role->kind == Role::Kind::Read)
      ranges_.set(&instruction,
                  rangeOfRead(llvm::cast<llvm::CallInst>(instruction), unit_.stores[role->number]));
    else
      ranges_.update(instruction);
    if (role == nullptr && unit_.seeksTightRanges)
      tighten(instruction);
    if (role != nullptr && instruction.getType()->isVoidTy() && passed)
      passed(instruction, *role);
  }
}

void ClassRanges::tighten(const llvm::Instruction &instruction) {
  constexpr int64_t kRelationBudget = int64_t{1} << 22;
  const unsigned opcode = instruction.getOpcode();
  const bool isSum = opcode == llvm::Instruction::Add || opcode == llvm::Instruction::Sub;
  if ((!isSum && opcode != llvm::Instruction::Select) || instruction.getType()->isIntegerTy(1))
    return;
  const std::optional<Affine> affine =
      publics_.isPublic(&instruction) ? publics_.affine(&instruction) : std::nullopt;
  if (affine)
    ranges_.set(&instruction, limited(limited(ranges_.of(&instruction), maximum(*affine), false),
                                      maximum(*affine * -1), true));
  else if (unit_.relationWork < kRelationBudget &&
           !(isSum && llvm::any_of(instruction.operand_values(), llvm::IsaPred<llvm::Constant>)))
    ranges_.set(&instruction, relatedRange(unit_, ranges_, &instruction));
}

llvm::ConstantRange ClassRanges::rangeOfRead(const llvm::CallInst &read, const Store &store) {
  // A different bound may be the tightest in each.
  const std::vector<Region> &parts = slots_.region.convexParts();
  llvm::ConstantRange range = store.range;
  for (const bool negated : {false, true}) {
    if (store.bounds[negated].empty())
      continue;
    std::vector<int64_t> limits(parts.size(), INT64_MAX);
    for (const Bound &bound : store.bounds[negated]) {
      const std::optional<std::vector<Affine>> forms = formsAt(read, bound.forms);
      for (size_t i = 0; forms && i < parts.size(); ++i) {
        int64_t most = -INT64_MAX;
        for (const Affine &form : *forms)
          most = std::max(most, plan::floorDivide(parts[i].maximum(form), kBoundScale));
        limits[i] = std::min(limits[i], most);
      }
    }
    if (const int64_t most = std::ranges::max(limits); most != INT64_MAX)
      range = limited(range, most, negated);
  }
  // Bounds rule everything out only for a read that does not count.
  return range.isEmptySet() ? store.range : range;
}

std::optional<std::vector<Affine>> ClassRanges::formsAt(const llvm::CallInst &read,
                                                        std::span<const Affine> forms) {
  std::vector<Affine> position;
  for (const std::optional<Affine> &index : publics_.position(read)) {
    const auto needsIndex = [&](const Affine &form) {
      return form.coefficient(unit_.sizes.size() + position.size()) != 0;
    };
    if (!index && llvm::any_of(forms, needsIndex))
      return std::nullopt;
    position.push_back(index.value_or(0));
  }
  const std::vector<Affine> variables = unit_.at(position);
  std::vector<Affine> result;
  for (const Affine &form : forms)
    result.push_back(form.substitute(variables));
  return result;
}

} // namespace wavegate::grid
