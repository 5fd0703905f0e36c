#include "compiler/simplify/attempt.h"

#include "compiler/circuit/blast.h"

#include <llvm/ADT/SetVector.h>

namespace wavegate::simplify {

bool isLarge(const llvm::Function &function) {
  constexpr unsigned kMaxInstructions = 1 << 15;
  constexpr uint64_t kMaxGates = 1 << 20;
  uint64_t gates = 0;
  for (const llvm::Instruction &instruction : function.front()) {
    const uint64_t width = instruction.getType()->getScalarSizeInBits();
    const bool isQuadratic =
        instruction.getOpcode() == llvm::Instruction::Mul || instruction.isIntDivRem();
    gates += isQuadratic ? width * width : width;
  }
  return gates > kMaxGates || function.getInstructionCount() > kMaxInstructions;
}

bool servesOnly(const llvm::Value *value, const llvm::Value *extreme) {
  return llvm::all_of(value->users(), [&](const llvm::User *user) {
    return user == extreme ||
           (llvm::isa<llvm::CastInst, llvm::ICmpInst>(user) && servesOnly(user, extreme));
  });
}

double countSlots(const grid::Unit &unit, std::span<const grid::SlotClass> classes) {
  double count = 0;
  for (const grid::SlotClass &slots : classes)
    count += unit.slotsAtLargest(slots.region, slots.body->arg_size());
  return count;
}

double estimateAddedGates(const grid::Unit &unit, std::span<const grid::SlotClass> classes,
                          std::span<const grid::SlotClass> replaced) {
  const auto andsOf = [&](const grid::SlotClass &slots) -> double {
    return circuit::countLiveAnds(circuit::blastSlots(unit, slots));
  };
  double gates = 0;
  for (size_t i = 0; i < classes.size(); ++i)
    if (const double more = andsOf(classes[i]) - (replaced.empty() ? 0 : andsOf(replaced[i]));
        more != 0)
      gates += more * unit.slotsAtLargest(classes[i].region, classes[i].body->arg_size());
  return gates;
}

size_t addCounter(grid::Unit &unit, size_t grid, const std::string &name, plan::Interval values) {
  const bool isSigned = values.low < 0;
  const uint32_t bits = isSigned ? grid::signedBits(values) : std::bit_width<uint64_t>(values.high);
  const size_t number = unit.addStore(
      grid::Store::Kind::Wire, {name, std::max(bits, 1U), unit.grids[grid].domain, 1}, isSigned);
  grid::Store &store = unit.stores[number];
  store.grid = grid;
  store.range = grid::toRange(values, store.range.getBitWidth());
  store.layout.bits = bits;
  return number;
}

Attempt::~Attempt() {
  if (last_ == nullptr)
    return;
  const auto added = llvm::make_range(std::next(last_->getIterator()), unit_.module.end());
  for (llvm::Function &function : added)
    function.dropAllReferences();
  for (llvm::Function &function : llvm::make_early_inc_range(added)) {
    unit_.roles.erase(&function);
    function.eraseFromParent();
  }
  while (unit_.stores.size() > stores_)
    unit_.stores.pop_back();
}

void replaceClasses(grid::Grid &grid, std::vector<grid::SlotClass> classes) {
  llvm::SetVector<llvm::Function *> old; // Parts of one class share theirs.
  for (const grid::SlotClass &slots : std::exchange(grid.classes, std::move(classes)))
    old.insert(slots.body);
  for (llvm::Function *body : old)
    body->eraseFromParent();
  for (const grid::SlotClass &slots : grid.classes)
    slots.body->setName(grid.name + "." + slots.name);
}

} // namespace wavegate::simplify
