#include "compiler/analysis/wraps.h"

#include "compiler/analysis/class_ranges.h"
#include "compiler/analysis/relations.h"
#include "compiler/frontend/reporter.h"

#include <llvm/ADT/SetVector.h>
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

/// A wire that is only compared steers a computation, but lends it no value. `carriers` are the
/// stores in which earlier code has passed such values to slots.
void settleIn(const Unit &unit, const llvm::Function &function, std::span<Narrowing> narrowings,
              llvm::DenseSet<size_t> &carriers) {
  llvm::DenseSet<const llvm::Value *> fromWires;
  const auto isFromWires = [&](const llvm::Value *value) { return fromWires.contains(value); };
  for (const llvm::Instruction &instruction : function.front()) {
    const Role *read = unit.roleOf(&instruction, Role::Kind::Read);
    const size_t conditions = llvm::isa<llvm::SelectInst>(instruction) ? 1 : 0;
    if (llvm::isa<llvm::FreezeInst>(instruction))
      fromWires.insert(&instruction);
    if (read != nullptr
            ? (unit.stores[read->number].kind == Store::Kind::Wire &&
               !unit.stores[read->number].isOfVariable) ||
                  carriers.contains(read->number)
            : !llvm::isa<llvm::ICmpInst>(instruction) &&
                  llvm::any_of(llvm::drop_begin(instruction.operand_values(), conditions),
                               isFromWires))
      fromWires.insert(&instruction);
    if (const Role *write = unit.roleOf(&instruction, Role::Kind::Write);
        write != nullptr && isFromWires(&instruction))
      carriers.insert(write->number);
  }
  for (Narrowing &narrowing : narrowings)
    if (narrowing.concern == Concern::FromWires)
      narrowing.concern = isFromWires(narrowing.value) ? Concern::Always : Concern::None;
}

/// All that an input can change, also by way of wires and captures.
llvm::SetVector<const llvm::Value *> dependentOnInputs(const Unit &unit) {
  llvm::SetVector<const llvm::Value *> values;
  for (const Store &store : unit.stores)
    if (store.kind == Store::Kind::Input)
      values.insert(store.read);
  for (size_t i = 0; i < values.size(); ++i) {
    if (const Role *write = unit.roleOf(values[i], Role::Kind::Write);
        write != nullptr && unit.stores[write->number].kind != Store::Kind::Output)
      values.insert(unit.stores[write->number].read);
    values.insert(values[i]->user_begin(), values[i]->user_end());
  }
  return values;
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
            bool isSlot, bool arePinned, Wraps &wraps) {
  for (const Narrowing &narrowing : narrowings) {
    if (narrowing.concern == Concern::None || wraps.contains(narrowing.where))
      continue;
    Wrap wrap{narrowing.bits, narrowing.isSigned, narrowing.fit};
    if (narrowing.value != nullptr && !narrowing.isCutShort) {
      if (narrowing.suits(ranges.of(narrowing.value)))
        continue;
      const llvm::ConstantRange values =
          relatedRange(unit, ranges, narrowing.value, narrowing.conditions);
      if (narrowing.suits(values))
        continue;
      wrap.mayBeNegative = !values.isAllNonNegative();
    }
    // Only a probe copies cell by cell, so elsewhere a cell that counts may have no use.
    if (narrowing.value != nullptr || (!arePinned && (isSlot || narrowing.fit == Fit::Cell)))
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
  llvm::SetVector<const llvm::Value *> secrets;
  llvm::DenseSet<size_t> carriers;
  // The variables of rolled loops pass values back and forth.
  for (size_t before = SIZE_MAX;
       unit.rolledPasses > 0 && std::exchange(before, carriers.size()) != carriers.size();) {
    settleIn(unit, *unit.entry, {}, carriers);
    for (const SlotClass *slots : classesOf(unit))
      settleIn(unit, *slots->body, {}, carriers);
  }
  const auto settle = [&](const llvm::Function &function, std::span<Narrowing> narrowings) {
    settleIn(unit, function, narrowings, carriers);
    for (Narrowing &index : narrowings) {
      if (index.concern != Concern::WithoutInputs)
        continue;
      if (secrets.empty())
        secrets = dependentOnInputs(unit);
      index.concern = secrets.contains(index.value) ? Concern::None : Concern::Always;
    }
  };
  settle(*unit.entry, unit.narrowings);
  for (SlotClass *slots : classesOf(unit))
    settle(*slots->body, slots->narrowings);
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
    findIn(unit, slots->narrowings, ranges.ranges(), true, arePinned, wraps);
  }
  findIn(unit, unit.narrowings, entry, false, arePinned, wraps);
  return wraps;
}

void refuseWraps(const Wraps &wraps, frontend::Diagnostics &diagnostics) {
  for (const auto &[where, wrap] : wraps) {
    if (wrap.fit == Fit::Index) {
      frontend::Reporter(diagnostics)
          .unlessFairplay(where, frontend::messages::kStrayWireIndex, wrap.bits);
      continue;
    }
    const std::string type = fmt::format(
        "{} {} bit{}", wrap.bits, wrap.isSigned ? "signed" : "unsigned", wrap.bits == 1 ? "" : "s");
    if (wrap.fit == Fit::Cell) {
      diagnostics
          .error(where, fmt::format("an element or field of this value may not fit in {}, and "
                                    "would wrap",
                                    type))
          .help(fmt::format("use one type for both; or copy each one, with '& {}' if it should "
                            "wrap",
                            maskOf(wrap.bits)));
      continue;
    }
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
