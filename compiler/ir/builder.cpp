#include "compiler/ir/builder.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ConstantFolding.h>

namespace wavegate::grid {
namespace {

using frontend::Op;

llvm::Function *define(Unit &unit, const std::string &name, std::span<const plan::Interval> box,
                       std::span<const std::string> indices) {
  std::vector<llvm::Type *> parameters;
  for (const plan::Interval &values : box)
    parameters.push_back(llvm::IntegerType::get(unit.context, signedBits(values)));
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(unit.context), parameters, false),
      llvm::Function::ExternalLinkage, name, unit.module);
  for (llvm::Argument &index : function->args())
    index.setName(indices[index.getArgNo()]);
  llvm::BasicBlock::Create(unit.context, "", function);
  return function;
}

} // namespace

Builder::Builder(Unit &owner, const std::string &name, const Region &positions,
                 std::span<const std::string> indices)
    : unit(owner), indexBox(unit.indexBox(positions, indices.size())),
      function(define(unit, name, indexBox, indices)), integers(&function->front()) {}

Value *Builder::valueOf(const plan::Affine &affine) {
  return valueAt(affine, indices(function->arg_size()));
}

Value *Builder::valueAt(const plan::Affine &affine, llvm::ArrayRef<Value *> position) {
  Value *sum = integers.constant(affine.constant());
  for (size_t i = 0; i < affine.variableCount(); ++i) {
    if (affine.coefficient(i) == 0)
      continue;
    Value *term = nullptr;
    if (i < unit.sizes.size())
      term = integers.builder().CreateCall(unit.sizeFunctions[i]);
    else
      term = position[i - unit.sizes.size()];
    if (affine.coefficient(i) != 1)
      term = integers.apply(Op::Multiply, term, integers.constant(affine.coefficient(i)));
    sum = integers.apply(Op::Add, sum, term);
  }
  return sum;
}

std::vector<Value *> Builder::valuesOf(std::span<const plan::Affine> position) {
  std::vector<Value *> values;
  for (const plan::Affine &index : position)
    values.push_back(valueOf(index));
  return values;
}

std::vector<Value *> Builder::indices(size_t count) const {
  std::vector<Value *> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = function->getArg(i);
  return values;
}

Value *Builder::read(size_t store, llvm::ArrayRef<Value *> position) {
  llvm::SmallVector<Value *, 4> arguments;
  for (Value *index : position)
    arguments.push_back(integers.position(index));
  return integers.builder().CreateCall(unit.stores[store].read, arguments);
}

void Builder::write(size_t store, Value *value, llvm::ArrayRef<int64_t> position) {
  llvm::SmallVector<Value *, 4> arguments = {
      integers.resize(value, unit.stores[store].range.getBitWidth())};
  for (const int64_t index : position)
    arguments.push_back(integers.builder().getInt64(index));
  integers.builder().CreateCall(unit.stores[store].write, arguments);
}

Value *Builder::copyPublic(Value *value, llvm::ArrayRef<Value *> position) {
  llvm::SetVector<Value *> found;
  found.insert(value);
  std::vector<llvm::Instruction *> originals;
  llvm::DenseMap<Value *, Value *> copies;
  for (size_t i = 0; i < found.size(); ++i) {
    if (auto *instruction = llvm::dyn_cast<llvm::Instruction>(found[i])) {
      originals.push_back(instruction);
      found.insert(instruction->value_op_begin(), instruction->value_op_end());
    } else if (const auto *index = llvm::dyn_cast<llvm::Argument>(found[i])) {
      copies[found[i]] = integers.resize(position[index->getArgNo()], Integers::widthOf(index));
    } else {
      copies[found[i]] = found[i];
    }
  }
  llvm::sort(originals, [](auto *a, auto *b) { return a->comesBefore(b); });
  for (llvm::Instruction *original : originals) {
    llvm::Instruction *copy = original->clone();
    for (llvm::Use &operand : copy->operands())
      operand = copies[operand];
    if (llvm::Constant *folded = llvm::ConstantFoldInstruction(copy, unit.module.getDataLayout())) {
      copies[original] = folded;
      copy->deleteValue();
    } else {
      copies[original] = integers.builder().Insert(copy);
    }
  }
  const llvm::APInt *number = Integers::known(copies[value]);
  return number != nullptr ? integers.constant(*number) : copies[value];
}

Value *Builder::copy(const Value *value, llvm::function_ref<Value *(const Value *)> operand) {
  if (const auto *index = llvm::dyn_cast<llvm::Argument>(value))
    return function->getArg(index->getArgNo());
  if (const llvm::APInt *number = Integers::known(value))
    return integers.constant(*number);
  const AtLine original(*this, lineOf(value));
  llvm::Instruction *result = llvm::cast<llvm::Instruction>(value)->clone();
  for (llvm::Use &use : result->operands())
    if (use->getType()->isIntegerTy())
      use = integers.resize(operand(use), Integers::widthOf(use));
  return integers.builder().Insert(result);
}

AtLine::AtLine(Builder &body, uint32_t line)
    : builder_(body.integers.builder()), before_(builder_.getCurrentDebugLocation()) {
  if (line != 0)
    builder_.SetCurrentDebugLocation(body.unit.lines.location(line));
}

} // namespace wavegate::grid
