#include "compiler/simplify/saturation.h"

namespace wavegate::simplify {

Influence::Influence(const grid::Unit &unit, size_t wire,
                     llvm::function_ref<bool(const llvm::Instruction &)> isShield)
    : stores{wire} {
  std::set<const llvm::Function *> writers;
  for (const llvm::User *write : unit.stores[wire].write->users())
    writers.insert(llvm::cast<llvm::Instruction>(write)->getFunction());
  for (std::vector<const llvm::Value *> pending = {unit.stores[wire].read}; !pending.empty();) {
    const llvm::Value *value = pending.back();
    pending.pop_back();
    for (const llvm::User *user : value->users()) {
      const auto &instruction = *llvm::cast<llvm::Instruction>(user);
      const grid::Role *write = unit.roleOf(user, grid::Role::Kind::Write);
      if (write == nullptr) {
        if (!values.contains(user) && !(isShield && isShield(instruction))) {
          values.insert(user);
          pending.push_back(user);
        }
      } else if (instruction.getFunction() == unit.entry ||
                 unit.stores[write->number].kind == grid::Store::Kind::Output) {
        escapes = true;
      } else {
        writers.insert(instruction.getFunction());
        if (stores.insert(write->number).second)
          pending.push_back(unit.stores[write->number].read);
      }
    }
  }
  for (const size_t top : unit.gridsOf(*unit.entry)) {
    std::vector<const grid::SlotClass *> nest;
    for (const size_t number : unit.nestOf(top))
      llvm::append_range(nest, llvm::make_pointer_range(unit.grids[number].classes));
    if (llvm::none_of(nest, [&](const auto *slots) { return writers.contains(slots->body); }))
      continue;
    grids.push_back(top);
    llvm::append_range(classes, llvm::make_pointee_range(nest));
  }
  classes.push_back({"entry", unit.everywhere(), unit.entry});
}

grid::Ranges rangesWithoutBounds(const grid::Unit &unit, const grid::SlotClass &slots,
                                 const Conditions &conditions) {
  grid::Ranges ranges(unit);
  ranges.setIndices(*slots.body, unit.indexBox(slots.region, slots.body->arg_size()));
  for (const llvm::Instruction &instruction : slots.body->front()) {
    if (const auto given = conditions.find(&instruction); given != conditions.end())
      ranges.set(&instruction, {llvm::APInt(1, given->second)});
    else
      ranges.update(instruction);
  }
  return ranges;
}

std::optional<int64_t> endOfRange(const llvm::ConstantRange &range, bool isUpper) {
  const llvm::APInt end = isUpper ? range.getSignedMax() : range.getSignedMin();
  return !range.isEmptySet() && end.isSignedIntN(kMaxLimitBits) ? std::optional(end.getSExtValue())
                                                                : std::nullopt;
}

std::optional<int64_t> limitFor(const llvm::ICmpInst &comparison, unsigned operand,
                                const grid::Ranges &ranges, bool isUpper) {
  const std::optional<int64_t> threshold =
      endOfRange(ranges.of(comparison.getOperand(1 - operand)), isUpper);
  // a < b is false for a = b, and for a greater a or a lesser b.
  const bool isDecidedAtTie =
      comparison.getPredicate() == llvm::CmpInst::ICMP_SLT && isUpper == (operand == 0);
  return !threshold || isDecidedAtTie ? threshold : *threshold + (isUpper ? 1 : -1);
}

} // namespace wavegate::simplify
