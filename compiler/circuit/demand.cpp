#include "compiler/circuit/demand.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Constants.h>

#include <climits>

namespace wavegate::circuit {
namespace {

using llvm::Instruction;

constexpr unsigned kAllBits = UINT_MAX;

unsigned widthOf(const llvm::Value *value) { return value->getType()->getIntegerBitWidth(); }

const llvm::ConstantInt *constantOperand(const Instruction &instruction, unsigned number) {
  return llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(number));
}

/// Whether the instruction is a sum of multiples or products of its operands, modulo 2^bits.
bool isLinear(const Instruction &instruction, unsigned bits, const grid::Ranges &ranges) {
  switch (instruction.getOpcode()) {
  case Instruction::ZExt:
    return widthOf(instruction.getOperand(0)) >= bits || ranges.isExact(instruction);
  case Instruction::Shl:
    if (constantOperand(instruction, 1) == nullptr)
      return false;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
  case Instruction::SExt:
  case Instruction::Trunc:
    return widthOf(&instruction) >= bits || ranges.isExact(instruction);
  default:
    return false;
  }
}

} // namespace

Demand::Demand(const grid::Unit &unit, const llvm::Function &function, const grid::Ranges &ranges,
               grid::PublicValues &publics)
    : ranges_(ranges), publics_(publics) {
  for (const Instruction &instruction : llvm::reverse(function.front())) {
    if (const grid::Role *role = unit.roleOf(&instruction)) {
      if (role->kind == grid::Role::Kind::Write)
        need(instruction.getOperand(0), unit.stores[role->number].layout.bits);
    } else if (isGathered(&instruction)) {
      visitTerms(instruction, gathered_[&instruction]);
    } else if (isNeeded(&instruction) && !publics.isPublic(&instruction) &&
               bitsOf(&instruction) > 0) {
      visit(instruction, bitsOf(&instruction));
    }
  }
}

unsigned Demand::bitsOf(const llvm::Value *value) const {
  const llvm::ConstantRange range = ranges_.of(value);
  return range.isSingleElement() ? 0 : std::min(bits_.lookup(value), grid::magnitudeBits(range));
}

unsigned Demand::widthOfTerm(const llvm::Value *value) const {
  return isGathered(value)
             ? std::min(gathered_.lookup(value), grid::magnitudeBits(ranges_.of(value)))
             : bitsOf(value);
}

std::optional<Demand::Terms> Demand::termsOfDifference(const llvm::Value *a, const llvm::Value *b,
                                                       const grid::Arrivals &arrivals) const {
  constexpr unsigned kMaxNestedSums = 3;
  constexpr ptrdiff_t kMaxSecretTerms = 4;
  Terms all;
  if (!addTerms(a, 1, kMaxNestedSums, arrivals, all) ||
      !addTerms(b, -1, kMaxNestedSums, arrivals, all) || all.size() == 2)
    return std::nullopt;
  llvm::MapVector<const llvm::Value *, int> factors;
  for (const auto &[term, factor] : all)
    factors[term] += factor;
  const auto isSecret = [](const auto &term) {
    return term.second != 0 && !llvm::isa<llvm::Constant>(term.first);
  };
  if (llvm::count_if(factors, isSecret) > kMaxSecretTerms)
    return std::nullopt;
  return Terms(factors.begin(), factors.end());
}

bool Demand::addTerms(const llvm::Value *value, int factor, unsigned sumsLeft,
                      const grid::Arrivals &arrivals, Terms &terms) const {
  const size_t before = terms.size();
  const llvm::Value *bare = ranges_.withoutExactCasts(value);
  const auto *sum = llvm::dyn_cast<llvm::BinaryOperator>(bare);
  if (sum != nullptr && sumsLeft > 0 && (isGathered(sum) || !arrivals.isEarly(sum)) &&
      (sum->getOpcode() == Instruction::Add || sum->getOpcode() == Instruction::Sub) &&
      ranges_.isExact(*sum) &&
      addTerms(sum->getOperand(0), factor, sumsLeft - 1, arrivals, terms) &&
      addTerms(sum->getOperand(1), sum->getOpcode() == Instruction::Sub ? -factor : factor,
               sumsLeft - 1, arrivals, terms))
    return true;
  terms.truncate(before);
  for (const llvm::Value *term : {bare, value}) {
    if (llvm::isa<llvm::Constant>(term) ||
        (isNeeded(term) && bits_.lookup(term) >= grid::magnitudeBits(ranges_.of(term)))) {
      terms.emplace_back(term, factor);
      return true;
    }
  }
  return false;
}

void Demand::need(const llvm::Value *value, unsigned bits) {
  if (!llvm::isa<llvm::Constant>(value)) {
    unsigned &needed = bits_[value];
    needed = std::max(needed, std::min(bits, widthOf(value)));
  }
}

void Demand::needTerm(const llvm::Value *value, unsigned bits) {
  const auto *instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction != nullptr && value->hasOneUse() && !publics_.isPublic(value) &&
      !ranges_.of(value).isSingleElement() && isLinear(*instruction, bits, ranges_))
    gathered_[value] = bits;
  else
    need(value, bits);
}

void Demand::visitTerms(const Instruction &instruction, unsigned bits) {
  // The operands of a product are multiplied bit by bit, so each must be added up first.
  const bool isProduct = instruction.getOpcode() == Instruction::Mul;
  for (const llvm::Value *operand : instruction.operand_values()) {
    if (isProduct)
      need(operand, bits);
    else
      needTerm(operand, bits);
  }
}

void Demand::visit(const Instruction &instruction, unsigned bits) {
  switch (instruction.getOpcode()) {
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
    visitTerms(instruction, bits);
    break;
  case Instruction::Shl:
    need(instruction.getOperand(0), bits);
    need(instruction.getOperand(1), kAllBits);
    break;
  case Instruction::AShr: {
    const llvm::ConstantInt *amount = constantOperand(instruction, 1);
    need(instruction.getOperand(0), amount != nullptr ? bits + amount->getZExtValue() : kAllBits);
    need(instruction.getOperand(1), kAllBits);
    break;
  }
  default: {
    const bool isBitwise = instruction.isCast() || instruction.isBitwiseLogicOp() ||
                           llvm::isa<llvm::SelectInst>(instruction);
    for (const llvm::Value *operand : instruction.operand_values())
      need(operand, isBitwise ? bits : kAllBits);
  }
  }
}

} // namespace wavegate::circuit
