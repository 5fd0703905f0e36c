#include "compiler/analysis/wraps.h"

#include "compiler/analysis/class_ranges.h"
#include "compiler/analysis/relations.h"

#include <llvm/IR/IRBuilder.h>

namespace wavegate::grid {
namespace {

using Concern = Narrowing::Concern;

/// The classes of the grids that run, and of their loops.
std::vector<SlotClass *> classesOf(Unit &unit) {
  std::vector<SlotClass *> classes;
  for (const size_t grid : unit.gridsOf(*unit.entry))
    for (const size_t member : unit.nestOf(grid))
      for (SlotClass &slots : unit.grids[member].classes)
        classes.push_back(&slots);
  return classes;
}

/// A wire that is only compared steers a computation, but lends it no value.
void settleIn(const Unit &unit, const llvm::Function &function, std::span<Narrowing> narrowings) {
  if (std::ranges::count(narrowings, Concern::FromWires, &Narrowing::concern) == 0)
    return;
  llvm::DenseSet<const llvm::Value *> fromWires;
  const auto isFromWires = [&](const llvm::Value *value) { return fromWires.contains(value); };
  for (const llvm::Instruction &instruction : function.front()) {
    const Role *read = unit.roleOf(&instruction, Role::Kind::Read);
    const size_t conditions = llvm::isa<llvm::SelectInst>(instruction) ? 1 : 0;
    if (read != nullptr
            ? unit.stores[read->number].kind == Store::Kind::Wire
            : !llvm::isa<llvm::ICmpInst>(instruction) &&
                  llvm::any_of(llvm::drop_begin(instruction.operand_values(), conditions),
                               isFromWires))
      fromWires.insert(&instruction);
  }
  for (Narrowing &narrowing : narrowings)
    if (narrowing.concern == Concern::FromWires)
      narrowing.concern = isFromWires(narrowing.value) ? Concern::Always : Concern::None;
}

void pinIn(llvm::Function &function, std::span<const Narrowing> narrowings) {
  llvm::IRBuilder<> builder(function.front().getTerminator());
  const llvm::FunctionCallee pin = function.getParent()->getOrInsertFunction(
      "wraps.pin", llvm::FunctionType::get(builder.getVoidTy(), true));
  for (const Narrowing &narrowing : narrowings) {
    if (narrowing.concern == Concern::None || narrowing.value == nullptr)
      continue;
    llvm::SmallVector<llvm::Value *> values = {narrowing.value};
    for (const Condition &condition : narrowing.conditions)
      if (condition.value != nullptr)
        values.push_back(condition.value);
    builder.CreateCall(pin, values);
  }
}

void findIn(const Unit &unit, std::span<const Narrowing> narrowings, const Ranges &ranges,
            bool doubtsLost, Wraps &wraps) {
  for (const Narrowing &narrowing : narrowings) {
    if (narrowing.concern == Concern::None || wraps.contains(narrowing.where))
      continue;
    Wrap wrap{narrowing.bits, narrowing.isSigned};
    if (narrowing.value != nullptr && !narrowing.isCutShort) {
      if (narrowing.suits(ranges.of(narrowing.value)))
        continue;
      const llvm::ConstantRange values =
          relatedRange(unit, ranges, narrowing.value, narrowing.conditions);
      if (narrowing.suits(values))
        continue;
      wrap.mayBeNegative = !values.isAllNonNegative();
    }
    if (narrowing.value != nullptr || doubtsLost)
      wraps.emplace(narrowing.where, wrap);
  }
}

std::string maskOf(int64_t bits) {
  constexpr int64_t kWidestInDigits = 64;
  return bits <= kWidestInDigits ? fmt::format("0x{:X}", llvm::maskTrailingOnes<uint64_t>(bits))
                                 : fmt::format("((1 << {}) - 1)", bits);
}

} // namespace

void settleConcerns(Unit &unit) {
  settleIn(unit, *unit.entry, unit.narrowings);
  for (SlotClass *slots : classesOf(unit))
    settleIn(unit, *slots->body, slots->narrowings);
}

void pinNarrowings(Unit &unit) {
  pinIn(*unit.entry, unit.narrowings);
  for (const SlotClass *slots : classesOf(unit))
    pinIn(*slots->body, slots->narrowings);
}

Wraps findWraps(Unit &unit, const Ranges &entry, bool arePinned) {
  Wraps wraps = unit.publicWraps;
  for (const SlotClass *slots : classesOf(unit)) {
    if (slots->narrowings.empty())
      continue;
    ClassRanges ranges(unit, *slots);
    ranges.update();
    findIn(unit, slots->narrowings, ranges.ranges(), !arePinned, wraps);
  }
  findIn(unit, unit.narrowings, entry, false, wraps);
  return wraps;
}

void refuseWraps(const Wraps &wraps, frontend::Diagnostics &diagnostics) {
  for (const auto &[where, wrap] : wraps) {
    const std::string type = fmt::format(
        "{} {} bit{}", wrap.bits, wrap.isSigned ? "signed" : "unsigned", wrap.bits == 1 ? "" : "s");
    diagnostics
        .error(where,
               wrap.example.empty()
                   ? fmt::format("this value may not fit in {}, and would wrap", type)
                   : fmt::format("this value does not fit in {}: it is {}", type, wrap.example))
        .help(fmt::format("{}, since only the bits that are needed cost anything; or write "
                          "'(...) & {}' if it should wrap",
                          wrap.mayBeNegative && !wrap.isSigned
                              ? "make the type signed and wide enough"
                              : "widen the type",
                          maskOf(wrap.bits)));
  }
  diagnostics.throwIfErrors();
}

} // namespace wavegate::grid
