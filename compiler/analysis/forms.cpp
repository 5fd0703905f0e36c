#include "compiler/analysis/forms.h"

#include <llvm/IR/Constants.h>

namespace wavegate::grid {
namespace {

using llvm::Instruction;
using plan::Affine;

constexpr size_t kMaxForms = 8;
/// Leaves room for kBoundScale and for a few sums.
constexpr unsigned kMaxFormBits = 56;

SharedForms shared(std::optional<Forms> forms) {
  return forms ? std::make_shared<const Forms>(std::move(*forms)) : nullptr;
}

bool areParallel(const Affine &a, const Affine &b) {
  for (size_t i = 0; i < a.variableCount(); ++i)
    if (a.coefficient(i) != b.coefficient(i))
      return false;
  return a.variableCount() == b.variableCount();
}

void includeForm(Forms &forms, Affine form) {
  const auto parallel =
      llvm::find_if(forms, [&](const Affine &other) { return areParallel(other, form); });
  if (parallel == forms.end())
    forms.push_back(std::move(form));
  else if (parallel->constant() < form.constant())
    *parallel = std::move(form);
}

bool coversForms(const Forms &a, const Forms &b) {
  return llvm::all_of(b, [&](const Affine &form) {
    return llvm::any_of(a, [&](const Affine &other) {
      return other.constant() >= form.constant() && areParallel(other, form);
    });
  });
}

SharedForms ifFew(Forms forms) {
  return forms.size() <= kMaxForms ? shared(std::move(forms)) : nullptr;
}

SharedForms greater(const SharedForms &a, const SharedForms &b) {
  if (!a || !b)
    return nullptr;
  if (coversForms(*a, *b))
    return a;
  if (coversForms(*b, *a))
    return b;
  Forms both = *a;
  for (const Affine &form : *b)
    includeForm(both, form);
  return ifFew(std::move(both));
}

SharedForms added(const SharedForms &a, const SharedForms &b) {
  if (!a || !b)
    return nullptr;
  Forms sums;
  for (const Affine &first : *a)
    for (const Affine &second : *b)
      includeForm(sums, first + second);
  return ifFew(std::move(sums));
}

/// The constant that a product or shift multiplies its other operand by, and that operand.
std::optional<std::pair<int64_t, const llvm::Value *>> asMultiple(const Instruction &instruction) {
  const bool shifts = instruction.getOpcode() == Instruction::Shl;
  for (unsigned side = shifts; side < 2; ++side) {
    const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(side));
    if (constant != nullptr && constant->getValue().isSignedIntN(shifts ? 6 : 32))
      return std::pair(shifts ? int64_t{1} << constant->getZExtValue() : constant->getSExtValue(),
                       instruction.getOperand(1 - side));
  }
  return std::nullopt;
}

} // namespace

FormTracer::FormTracer(const Unit &unit, ClassRanges &ranges, const InstructionSet &opaque,
                       const BoundOptions &options)
    : unit_(unit), class_(ranges), options_(options) {
  const llvm::BasicBlock &block = ranges.slots().body->front();
  // What comes from neither a wire nor an index has the same range in every slot.
  llvm::DenseSet<const llvm::Value *> varying;
  for (const llvm::Argument &index : ranges.slots().body->args())
    varying.insert(&index);
  unit.addFromWires(*ranges.slots().body, varying);
  llvm::DenseSet<const llvm::Value *> wanted;
  for (const Instruction &instruction : llvm::reverse(block)) {
    const Role *role = unit.roleOf(&instruction);
    if (role != nullptr && role->kind == Role::Kind::Write) {
      wanted.insert(instruction.getOperand(0));
    } else if (role == nullptr || role->kind != Role::Kind::Grid) {
      if (!wanted.contains(&instruction) || !varying.contains(&instruction) ||
          ranges.publics().isPublic(&instruction))
        continue;
      const auto operands = role != nullptr ? std::vector<const llvm::Value *>()
                                            : linearOperands(instruction, opaque);
      if (!operands)
        continue;
      wanted.insert(operands->begin(), operands->end());
    }
    traced_.push_back({&instruction, role, asExtreme(&instruction)});
  }
  std::ranges::reverse(traced_);
}

std::optional<std::vector<const llvm::Value *>>
FormTracer::linearOperands(const Instruction &instruction, const InstructionSet &opaque) {
  const auto isOpaque = [&](const Instruction *other) { return opaque.contains(other); };
  if (isOpaque(&instruction))
    return std::nullopt;
  if (const std::optional<Extreme> extreme = asExtreme(&instruction)) {
    if (llvm::any_of(extreme->casts, isOpaque))
      return std::nullopt;
    llvm::append_range(reliedOn_, extreme->casts);
    return {{extreme->operands[0], extreme->operands[1]}};
  }
  switch (instruction.getOpcode()) {
  case Instruction::Select:
    return {{instruction.getOperand(1), instruction.getOperand(2)}};
  case Instruction::Mul:
  case Instruction::Shl:
    if (!asMultiple(instruction))
      return std::nullopt;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::Trunc:
    reliedOn_.push_back(&instruction);
    return std::vector<const llvm::Value *>(instruction.value_op_begin(),
                                            instruction.value_op_end());
  default:
    return std::nullopt;
  }
}

void FormTracer::trace(const Forms &goal, Assumptions assumed,
                       llvm::function_ref<void(const Instruction &, const Role &)> passed) {
  goal_ = &goal;
  for (const auto &[instruction, role, extreme] : traced_) {
    if (instruction->getType()->isVoidTy()) {
      passed(*instruction, *role);
      continue;
    }
    std::array<SharedForms, 2> both;
    for (const bool negated : {false, true}) {
      both[negated] = role != nullptr ? formsOfRead(*llvm::cast<llvm::CallInst>(instruction),
                                                    role->number, negated, assumed)
                                      : formsOfOperation(*instruction, extreme, negated);
      if (!both[negated])
        both[negated] = formsOfRange(instruction, negated);
    }
    forms_[instruction] = std::move(both);
  }
}

std::optional<Forms> FormTracer::formsOf(const llvm::Value *value, bool negated) {
  const SharedForms forms = sharedFormsOf(value, negated);
  return forms ? std::optional(*forms) : std::nullopt;
}

SharedForms FormTracer::sharedFormsOf(const llvm::Value *value, bool negated) {
  const auto [entry, isNew] = forms_.try_emplace(value);
  if (isNew)
    entry->second = {formsOfLeaf(value, false), formsOfLeaf(value, true)};
  return entry->second[negated];
}

SharedForms FormTracer::formsOfLeaf(const llvm::Value *value, bool negated) {
  if (options_.shift == 0 && class_.publics().isPublic(value) && !llvm::isa<llvm::Constant>(value))
    if (const std::optional<Affine> affine = class_.publics().affine(value))
      return shared(Forms{*affine * (negated ? -kBoundScale : kBoundScale)});
  return formsOfRange(value, negated);
}

SharedForms FormTracer::formsOfRange(const llvm::Value *value, bool negated) {
  const llvm::ConstantRange range = class_.ranges().of(value);
  if (range.isEmptySet())
    return shared(Forms());
  llvm::APInt end = negated ? range.getSignedMin() : range.getSignedMax();
  if (const unsigned shift = options_.shift; shift > 0) {
    end = end.sext(std::max(end.getBitWidth(), shift) + 2);
    end = (negated ? end : end + llvm::APInt::getLowBitsSet(end.getBitWidth(), shift)).ashr(shift);
  }
  if (!end.isSignedIntN(kMaxFormBits))
    return end.isNegative() != negated ? shared(Forms{-(int64_t{1} << (kMaxFormBits - 1))})
                                       : nullptr;
  return shared(Forms{end.getSExtValue() * (negated ? -kBoundScale : kBoundScale)});
}

SharedForms FormTracer::formsOfRead(const llvm::CallInst &read, size_t store, bool negated,
                                    Assumptions assumed) {
  if (const std::optional<Forms> forms = assumed(store, negated))
    return shared(forms->empty() ? forms : class_.formsAt(read, *forms));
  SharedForms best = formsOfRange(&read, negated);
  for (const Bound &bound : unit_.stores[store].bounds[negated])
    if (!options_.isForLooseEnds)
      best = lesser(shared(class_.formsAt(read, bound.forms)), best);
  return best;
}

SharedForms FormTracer::formsOfOperation(const Instruction &instruction,
                                         const std::optional<Extreme> &extreme, bool negated) {
  const auto operand = [&](unsigned k, bool flips = false) {
    return sharedFormsOf(instruction.getOperand(k), negated != flips);
  };
  if (extreme) {
    const SharedForms a = sharedFormsOf(extreme->operands[0], negated);
    const SharedForms b = sharedFormsOf(extreme->operands[1], negated);
    return extreme->isGreatest != negated ? greater(a, b) : lesser(a, b);
  }
  switch (instruction.getOpcode()) {
  case Instruction::Select:
    return greater(operand(1), operand(2));
  case Instruction::Add:
  case Instruction::Sub:
    return added(operand(0), operand(1, instruction.getOpcode() == Instruction::Sub));
  case Instruction::Mul:
  case Instruction::Shl: {
    const auto [factor, value] = *asMultiple(instruction);
    std::optional<Forms> forms = formsOf(value, negated != (factor < 0));
    for (size_t i = 0; forms && i < forms->size(); ++i)
      (*forms)[i] = (*forms)[i] * std::abs(factor);
    return shared(std::move(forms));
  }
  default:
    return operand(0);
  }
}

SharedForms FormTracer::lesser(const SharedForms &a, const SharedForms &b) {
  if (!a || !b)
    return a ? a : b;
  if (a->empty() || b->empty())
    return a->empty() ? a : b;
  if (a->size() == 1 && b->size() == 1 && areParallel(a->front(), b->front()))
    return a->front().constant() <= b->front().constant() ? a : b;
  return excess(*a) <= excess(*b) ? a : b;
}

int64_t FormTracer::excess(const Forms &forms) {
  int64_t most = INT64_MIN;
  for (const Affine &form : forms) {
    int64_t least = INT64_MAX;
    for (const Affine &goal : *goal_)
      least = std::min(least, areParallel(form, goal)
                                  ? plan::checkedSubtract(form.constant(), goal.constant())
                                  : class_.maximum(form - goal));
    most = std::max(most, least);
  }
  return most;
}

} // namespace wavegate::grid
