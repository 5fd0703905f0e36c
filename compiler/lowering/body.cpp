#include "compiler/lowering/body.h"

#include <llvm/ADT/SetVector.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;

llvm::Function *define(grid::Unit &unit, const std::string &name,
                       std::span<const plan::Interval> box, std::span<const std::string> indices) {
  std::vector<llvm::Type *> parameters;
  for (const plan::Interval &values : box)
    parameters.push_back(llvm::IntegerType::get(unit.context, grid::signedBits(values)));
  llvm::Function *function = llvm::Function::Create(
      llvm::FunctionType::get(llvm::Type::getVoidTy(unit.context), parameters, false),
      llvm::Function::ExternalLinkage, name, unit.module);
  for (llvm::Argument &index : function->args())
    index.setName(indices[index.getArgNo()]);
  llvm::BasicBlock::Create(unit.context, "", function);
  return function;
}

} // namespace

Body::Body(grid::Unit &owner, const std::string &name, const grid::Region &positions,
           std::span<const std::string> indices)
    : unit(owner), indexBox(unit.indexBox(positions, indices.size())),
      function(define(unit, name, indexBox, indices)), integers(&function->front()),
      publics(unit, *function, indexBox), region(positions), guard(integers.constant(-1)) {}

Value *Body::size(const plan::Affine &affine) {
  Value *sum = integers.constant(affine.constant());
  for (size_t i = 0; i < affine.variableCount(); ++i) {
    if (affine.coefficient(i) == 0)
      continue;
    Value *term = integers.builder().CreateCall(unit.sizeFunctions[i]);
    if (affine.coefficient(i) != 1)
      term = integers.apply(Op::Multiply, term, integers.constant(affine.coefficient(i)));
    sum = integers.apply(Op::Add, sum, term);
  }
  return sum;
}

Value *Body::read(size_t store, llvm::ArrayRef<Value *> position) {
  llvm::SmallVector<Value *, 4> arguments;
  for (Value *index : position)
    arguments.push_back(integers.position(index));
  return integers.builder().CreateCall(unit.stores[store].read, arguments);
}

void Body::write(size_t store, Value *value, llvm::ArrayRef<int64_t> position) {
  llvm::SmallVector<Value *, 4> arguments = {
      integers.resize(value, unit.stores[store].range.getBitWidth())};
  for (const int64_t index : position)
    arguments.push_back(integers.builder().getInt64(index));
  integers.builder().CreateCall(unit.stores[store].write, arguments);
}

Value *Body::copyPublic(Value *value) {
  llvm::SetVector<llvm::Instruction *> found;
  found.insert(llvm::cast<llvm::Instruction>(value));
  for (size_t i = 0; i < found.size(); ++i)
    for (Value *operand : found[i]->operand_values())
      if (auto *instruction = llvm::dyn_cast<llvm::Instruction>(operand))
        found.insert(instruction);
  auto originals = found.takeVector();
  llvm::sort(originals, [](auto *a, auto *b) { return a->comesBefore(b); });
  llvm::DenseMap<Value *, Value *> copies;
  for (llvm::Instruction *original : originals) {
    llvm::Instruction *copy = original->clone();
    for (llvm::Use &operand : copy->operands())
      if (Value *replacement = copies.lookup(operand))
        operand = replacement;
    copies[original] = integers.builder().Insert(copy);
  }
  return copies[value];
}

} // namespace wavegate::lowering
