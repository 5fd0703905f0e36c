#include "compiler/simplify/level_code.h"

#include "compiler/simplify/zone.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::simplify {
namespace {

using llvm::Instruction;
using llvm::Value;
using ValueSet = llvm::DenseSet<const Value *>;

/// The operands of which a result is one, plus or minus something else.
llvm::SmallVector<const Value *, 2> carriedOperands(const Instruction &instruction) {
  if (instruction.isCast() || instruction.getOpcode() == Instruction::Sub)
    return {instruction.getOperand(0)};
  if (llvm::isa<llvm::SelectInst>(instruction))
    return {instruction.getOperand(1), instruction.getOperand(2)};
  if (instruction.getOpcode() == Instruction::Add || llvm::isa<llvm::MinMaxIntrinsic>(instruction))
    return {instruction.getOperand(0), instruction.getOperand(1)};
  return {};
}

bool carries(const Instruction &instruction, const ValueSet &values) {
  const auto isIn = [&](const Value *operand) { return values.contains(operand); };
  return llvm::any_of(carriedOperands(instruction), isIn) &&
         !(instruction.getOpcode() == Instruction::Sub && isIn(instruction.getOperand(1)));
}

ValueSet levelValues(const grid::Unit &unit, const llvm::Function &function,
                     std::span<const size_t> levels) {
  ValueSet values;
  for (const Instruction &instruction : function.front()) {
    const grid::Role *read = unit.roleOf(&instruction, grid::Role::Kind::Read);
    if (read != nullptr ? llvm::is_contained(levels, read->number) : carries(instruction, values))
      values.insert(&instruction);
  }
  return values;
}

class LevelReader {
public:
  LevelReader(const grid::Unit &unit, const Window &window, size_t number,
              const grid::SlotClass &slots)
      : unit_(unit), window_(window), class_(unit, slots),
        levels_(levelValues(unit, *slots.body, window.levels())),
        isOnBorder_(window.isOnBorder(number)) {
    class_.update();
  }

  LevelCode run() && {
    std::map<size_t, size_t> results;
    for (const llvm::Argument &index : class_.slots().body->args())
      drifting_.insert(&index);
    for (const Instruction &instruction : class_.slots().body->front()) {
      const grid::Role *write = unit_.roleOf(&instruction, grid::Role::Kind::Write);
      if (const auto level = write != nullptr ? window_.levelOf(write->number) : std::nullopt)
        results[*level] = levelOf(instruction.getOperand(0));
      else
        classify(instruction);
    }
    if (results.size() != window_.levels().size())
      throw KeepsValues{"only some of its wires are public on a border"};
    llvm::append_range(code_.results, llvm::make_second_range(results));
    return std::move(code_);
  }

private:
  [[nodiscard]] bool isLevel(const Value *value) const { return levels_.contains(value); }

  /// Beside a border, a sum such as `j - 1 + change` stands where a level would.
  [[nodiscard]] bool drifts(const Value *value) const {
    return isLevel(value) || (isOnBorder_ && drifting_.contains(value));
  }

  void classify(const Instruction &instruction) {
    const bool isPublic = class_.publics().isPublic(&instruction);
    if (isPublic || carries(instruction, drifting_))
      drifting_.insert(&instruction);
    if (isPublic || isLevel(&instruction))
      return;
    const auto any = [&](auto predicate) {
      return llvm::any_of(instruction.operand_values(), predicate);
    };
    const bool usesLevel = any([&](const Value *operand) { return isLevel(operand); });
    const bool compares = llvm::isa<llvm::ICmpInst>(instruction);
    if (compares ? any([&](const Value *operand) { return drifts(operand); }) : usesLevel) {
      if (!compares && instruction.getOpcode() != Instruction::Sub)
        throw KeepsValues{
            "a slot does more with a neighbour than add to it, compare it and choose"};
      if (!compares)
        requireExact(instruction);
      const size_t node = measure(instruction);
      code_.measures[&instruction] = node;
      measured_.insert(&instruction);
    } else if (isOrderOnBorder(&instruction) ||
               any([&](const Value *operand) { return measured_.contains(operand); })) {
      measured_.insert(&instruction);
    }
  }

  /// In a corner the neighbours are constants, and nothing shows which numbers stand for levels.
  [[nodiscard]] bool isOrderOnBorder(const Value *value) const {
    const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(value);
    return isOnBorder_ && comparison != nullptr && !comparison->isEquality();
  }

  size_t measure(const Instruction &instruction) {
    const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    const Node::Kind kind = comparison == nullptr      ? Node::Kind::Distance
                            : comparison->isEquality() ? Node::Kind::Equal
                                                       : Node::Kind::Less;
    const size_t left = levelOf(instruction.getOperand(0));
    const size_t node = add({.kind = kind,
                             .operands = {left, levelOf(instruction.getOperand(1))},
                             .source = &instruction});
    return numberNodes_[&instruction] = node;
  }

  void requireExact(const Instruction &instruction) const {
    if (!class_.ranges().isExact(instruction))
      throw KeepsValues{"a value may wrap"};
  }

  size_t add(Node node) {
    if (node.source != nullptr)
      node.range = toInterval(class_.ranges().of(node.source));
    node.line = node.source != nullptr ? grid::lineOf(node.source) : line_;
    code_.nodes.push_back(std::move(node));
    return code_.nodes.size() - 1;
  }

  size_t numberOf(const Value *value) {
    if (isLevel(value))
      throw KeepsValues{"a slot adds one neighbour to another"};
    if (const auto known = numberNodes_.find(value); known != numberNodes_.end())
      return known->second;
    if (isOrderOnBorder(value) && measured_.contains(value))
      return measure(*llvm::cast<Instruction>(value));
    Node node{.kind = Node::Kind::Opaque, .source = value};
    if (const auto *instruction = llvm::dyn_cast<Instruction>(value);
        measured_.contains(value) && !llvm::isa<llvm::CallInst>(value)) {
      node.kind = Node::Kind::Derived;
      for (const llvm::Use &operand : instruction->operands())
        node.operands[operand.getOperandNo()] = numberOf(operand);
    }
    const size_t number = add(std::move(node));
    return numberNodes_[value] = number;
  }

  size_t levelOf(const Value *value) {
    if (const auto known = levelNodes_.find(value); known != levelNodes_.end())
      return known->second;
    const llvm::SaveAndRestore here(line_, grid::lineOf(value));
    const size_t node = translate(value);
    return levelNodes_[value] = node;
  }

  size_t translate(const Value *value) {
    if (std::optional<grid::Region> part; class_.publics().isPublic(value))
      if (const auto form = class_.publics().affineIn(value, class_.slots().region, part);
          form && isModerate(*form, class_.slots().region))
        return add({.kind = Node::Kind::Form, .form = *form});
    if (const grid::Role *read = unit_.roleOf(value); read != nullptr && isLevel(value))
      return translateRead(*llvm::cast<llvm::CallInst>(value), read->number);
    const auto *instruction = llvm::dyn_cast<Instruction>(value);
    const bool isChoice = llvm::isa<llvm::SelectInst, llvm::MinMaxIntrinsic>(value);
    // A choice among constants, as in a table, would only multiply the paths.
    const bool isTraced =
        isChoice ? !llvm::isa<llvm::SelectInst>(value) || drifts(value) || measured_.contains(value)
                 : instruction != nullptr && !carriedOperands(*instruction).empty() &&
                       class_.ranges().isExact(*instruction);
    if (isLevel(value) || isTraced)
      return isChoice ? translateChoice(*instruction) : translateSum(*instruction);
    const size_t zero = add({.kind = Node::Kind::Form});
    return add({Node::Kind::Raise, {zero, numberOf(value)}});
  }

  size_t translateRead(const llvm::CallInst &read, size_t store) {
    std::vector<plan::Affine> position;
    for (const Value *index : read.args())
      if (const std::optional<plan::Affine> affine = class_.publics().affine(index))
        position.push_back(*affine);
    const std::optional<size_t> place = window_.placeAt(position);
    if (!place)
      throw KeepsValues{"its reads are not at fixed offsets"};
    return add({.kind = Node::Kind::Cell, .cell = window_.cell(*place, *window_.levelOf(store))});
  }

  size_t translateChoice(const Instruction &choice) {
    const llvm::SmallVector<const Value *, 2> arms = carriedOperands(choice);
    const size_t first = levelOf(arms[0]);
    const size_t second = levelOf(arms[1]);
    const auto *extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&choice);
    if (extreme == nullptr)
      return add({Node::Kind::Choose, {numberOf(choice.getOperand(0)), first, second}});
    const size_t less = add({Node::Kind::Less, {first, second}});
    return extreme->getIntrinsicID() == llvm::Intrinsic::smin
               ? add({Node::Kind::Choose, {less, first, second}})
               : add({Node::Kind::Choose, {less, second, first}});
  }

  size_t translateSum(const Instruction &sum) {
    requireExact(sum);
    const Value *base = sum.getOperand(0);
    if (sum.isCast())
      return levelOf(base);
    const Value *term = sum.getOperand(1);
    const bool adds = sum.getOpcode() == Instruction::Add;
    const auto rank = [&](const Value *value) { return std::pair(isLevel(value), drifts(value)); };
    if (adds && rank(term) > rank(base))
      std::swap(base, term);
    const size_t level = levelOf(base);
    return add({adds ? Node::Kind::Raise : Node::Kind::Lower, {level, numberOf(term)}});
  }

  const grid::Unit &unit_;
  const Window &window_;
  grid::ClassRanges class_;
  ValueSet levels_;
  bool isOnBorder_;
  ValueSet drifting_; // Public values that are no constants, and sums with them.
  ValueSet measured_; // Numbers that levels affect.
  llvm::DenseMap<const Value *, size_t> levelNodes_;
  llvm::DenseMap<const Value *, size_t> numberNodes_;
  uint32_t line_ = 0; // Of the level that is being translated.
  LevelCode code_;
};

} // namespace

std::vector<size_t> findLevels(const grid::Unit &unit, size_t main) {
  std::vector<size_t> levels = {main};
  for (size_t before = 0; std::exchange(before, levels.size()) != levels.size();) {
    for (const grid::SlotClass &slots : unit.grids[unit.stores[main].grid].classes) {
      const ValueSet values = levelValues(unit, *slots.body, levels);
      for (const Instruction &instruction : slots.body->front())
        if (const grid::Role *write = unit.roleOf(&instruction, grid::Role::Kind::Write);
            write != nullptr && values.contains(instruction.getOperand(0)) &&
            !llvm::is_contained(levels, write->number))
          levels.push_back(write->number);
    }
  }
  return levels;
}

LevelCode readLevelCode(const grid::Unit &unit, const Window &window, size_t number,
                        const grid::SlotClass &slots) {
  return LevelReader(unit, window, number, slots).run();
}

} // namespace wavegate::simplify
