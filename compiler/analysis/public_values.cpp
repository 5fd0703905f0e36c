#include "compiler/analysis/public_values.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Intrinsics.h>

#include <map>

namespace wavegate::grid {
namespace {

using llvm::Instruction;
using plan::Affine;

/// Larger terms stay out of affine expressions, which must never overflow when evaluated.
constexpr int64_t kMaxCoefficient = int64_t{1} << 20;
constexpr int64_t kMaxConstant = int64_t{1} << 40;
/// A condition of more nodes is not worth turning into a region.
constexpr unsigned kMaxConditionNodes = 64;

bool isModest(const Affine &affine) {
  for (size_t i = 0; i < affine.variableCount(); ++i)
    if (affine.coefficient(i) > kMaxCoefficient || affine.coefficient(i) < -kMaxCoefficient)
      return false;
  return -kMaxConstant <= affine.constant() && affine.constant() <= kMaxConstant;
}

std::optional<Affine> combine(plan::Formula::Op op, const Affine &a, const Affine &b) {
  using Op = plan::Formula::Op;
  if (!isModest(a) || !isModest(b))
    return std::nullopt;
  const auto isFactor = [](const Affine &x) {
    return x.isConstant() && std::abs(x.constant()) <= kMaxCoefficient;
  };
  if (op == Op::Add || op == Op::Subtract)
    return op == Op::Add ? a + b : a - b;
  if (op == Op::Multiply && (isFactor(a) || isFactor(b)))
    return isFactor(a) ? b * a.constant() : a * b.constant();
  if (op == Op::ShiftLeft && b.isConstant() && b.constant() >= 0 && b.constant() <= 20)
    return a * (int64_t{1} << b.constant());
  return std::nullopt;
}

} // namespace

PublicValues::PublicValues(const Unit &unit, const llvm::Function &function,
                           std::span<const plan::Interval> indexBox)
    : unit_(unit), function_(function), ranges_(unit) {
  ranges_.setIndices(function, indexBox);
  for (const llvm::Argument &index : function.args())
    nodeOf_[&index] = term(unit.index(index.getArgNo()));
}

bool PublicValues::isPublic(const llvm::Value *value) {
  if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(value))
    return constant->getValue().isSignedIntN(64);
  catchUp();
  return nodeOf_.contains(value);
}

plan::Formula PublicValues::formula(const llvm::Value *value) {
  catchUp();
  std::map<uint32_t, uint32_t> renumbered;
  for (std::vector<uint32_t> pending = {nodeOf(value)}; !pending.empty();) {
    const Node &node = nodes_[pending.back()];
    const bool isNew = renumbered.try_emplace(pending.back()).second;
    pending.pop_back();
    if (isNew)
      pending.insert(pending.end(), node.operands.begin(),
                     node.operands.begin() + operandCount(node.op));
  }
  plan::Formula result;
  for (auto &[old, fresh] : renumbered) {
    fresh = result.nodes.size();
    Node &node = result.nodes.emplace_back(nodes_[old]);
    for (size_t k = 0; k < operandCount(node.op); ++k)
      node.operands[k] = renumbered[node.operands[k]];
  }
  return result;
}

plan::Interval PublicValues::range(const llvm::Value *value) {
  catchUp();
  const llvm::ConstantRange values = ranges_.of(value);
  return {values.getSignedMin().getSExtValue(), values.getSignedMax().getSExtValue()};
}

std::optional<Affine> PublicValues::affine(const llvm::Value *value) {
  catchUp();
  const Node &node = nodes_[nodeOf(value)];
  return node.op == Op::Term ? std::optional(node.term) : std::nullopt;
}

std::optional<Affine> PublicValues::affineIn(const llvm::Value *value, const Region &context,
                                             std::optional<Region> &part) {
  catchUp();
  unsigned budget = kMaxConditionNodes;
  const std::optional<Cases> cases = casesOf(nodeOf(value), context, budget);
  if (cases && cases->size() > 1)
    part = cases->front().first;
  return cases && cases->size() == 1 ? std::optional(cases->front().second) : std::nullopt;
}

std::optional<PublicValues::Cases> PublicValues::casesOf(uint32_t number, const Region &context,
                                                         unsigned &budget) {
  const Node &node = nodes_[number];
  if (node.op == Op::Term)
    return Cases{{context, node.term}};
  if (budget == 0 || operandCount(node.op) == 1)
    return std::nullopt;
  --budget;
  Cases cases;
  if (node.op != Op::Select) {
    const bool isAffine = forEachPair(node, context, budget,
                                      [&](const Region &part, const Affine &a, const Affine &b) {
                                        const std::optional<Affine> result = combine(node.op, a, b);
                                        if (result)
                                          cases.emplace_back(part, *result);
                                        return result.has_value();
                                      });
    return isAffine ? std::optional(cases) : std::nullopt;
  }
  const std::optional<Region> holds = regionOf(node.operands[0], context, budget);
  for (size_t arm = 1; holds && arm <= 2; ++arm) {
    const Region part = arm == 1 ? *holds : context - *holds;
    const std::optional<Cases> more =
        part.empty() ? Cases() : casesOf(node.operands[arm], part, budget);
    if (!more)
      return std::nullopt;
    llvm::append_range(cases, *more);
  }
  return holds ? std::optional(cases) : std::nullopt;
}

/// Shows `visit` each part of `context` in which both operands are affine, while it returns true.
bool PublicValues::forEachPair(const Node &node, const Region &context, unsigned &budget,
                               PairVisitor visit) {
  const std::optional<Cases> firsts = casesOf(node.operands[0], context, budget);
  return firsts && llvm::all_of(*firsts, [&](const auto &first) {
           const std::optional<Cases> seconds = casesOf(node.operands[1], first.first, budget);
           return seconds && llvm::all_of(*seconds, [&](const auto &second) {
                    return isModest(first.second) && isModest(second.second) &&
                           visit(second.first, first.second, second.second);
                  });
         });
}

std::vector<std::optional<Affine>> PublicValues::position(const llvm::CallInst &read) {
  const auto [known, isNew] = positions_.try_emplace(&read);
  std::vector<std::optional<Affine>> &indices = known->second;
  if (!isNew)
    return indices;
  for (const llvm::Value *index : read.args()) {
    const plan::Formula whole = formula(index);
    const Affine *form = whole.unguardedAffine();
    indices.push_back(form != nullptr && isModest(*form) ? std::optional(*form) : std::nullopt);
  }
  return indices;
}

std::optional<Region> PublicValues::region(const llvm::Value *condition, const Region &context) {
  catchUp();
  unsigned budget = kMaxConditionNodes;
  return regionOf(nodeOf(condition), context, budget);
}

/// Where a node that is only ever 0 or -1 is -1.
std::optional<Region> PublicValues::regionOf(uint32_t number, const Region &context,
                                             unsigned &budget) {
  const Node &node = nodes_[number];
  if (budget == 0)
    return std::nullopt;
  --budget;
  if (node.op == Op::Term) {
    if (node.term != 0 && node.term != -1)
      return std::nullopt;
    return context.where(-1 - node.term);
  }
  if (node.op == Op::Less || node.op == Op::Equal) {
    std::optional<Region> holds;
    if (forEachPair(node, context, budget,
                    [&](const Region &part, const Affine &a, const Affine &b) {
                      const Region more =
                          node.op == Op::Less ? part.where(b - a - 1) : part.within(a, {b, b});
                      holds = holds ? *holds | more : more;
                      return true;
                    }))
      return holds;
  }
  std::vector<Region> parts;
  for (size_t k = 0; k < operandCount(node.op); ++k) {
    std::optional<Region> part = regionOf(node.operands[k], context, budget);
    if (!part)
      return std::nullopt;
    parts.push_back(*part);
  }
  switch (node.op) {
  case Op::Signed:
    return parts[0];
  case Op::And:
    return parts[0] & parts[1];
  case Op::Or:
    return parts[0] | parts[1];
  case Op::Xor:
    return (parts[0] - parts[1]) | (parts[1] - parts[0]);
  case Op::Equal:
    return (parts[0] & parts[1]) | (context - parts[0] - parts[1]);
  case Op::Select:
    return (parts[0] & parts[1]) | (parts[2] - parts[0]);
  default:
    return std::nullopt;
  }
}

void PublicValues::catchUp() {
  const llvm::BasicBlock &block = function_.front();
  for (auto next = last_ == nullptr ? block.begin() : std::next(last_->getIterator());
       next != block.end(); ++next) {
    last_ = &*next;
    const auto isKnown = [&](const llvm::Value *operand) {
      const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(operand);
      return constant != nullptr ? constant->getValue().isSignedIntN(64)
                                 : nodeOf_.contains(operand) || llvm::isa<llvm::Function>(operand);
    };
    if (next->getType()->isVoidTy() || !llvm::all_of(next->operand_values(), isKnown) ||
        unit_.roleOf(last_, Role::Kind::Read) != nullptr || llvm::isa<llvm::FreezeInst>(last_))
      continue;
    ranges_.update(*next);
    if (ranges_.of(last_).getMinSignedBits() > 64)
      continue;
    if (const std::optional<uint32_t> node = translate(*next))
      nodeOf_[last_] = *node;
  }
}

uint32_t PublicValues::nodeOf(const llvm::Value *value) {
  if (const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(value))
    return term(constant->getSExtValue());
  return nodeOf_.at(value);
}

uint32_t PublicValues::add(Node node) {
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

uint32_t PublicValues::wrap(uint32_t node, unsigned width) {
  return width >= 64 ? node : add({Op::Signed, {node}, width});
}

std::optional<uint32_t> PublicValues::translate(const Instruction &instruction) {
  if (const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction))
    return translateCall(*call);
  const auto operand = [&](unsigned k) { return nodeOf(instruction.getOperand(k)); };
  const auto binary = [&](Op op) {
    const uint32_t a = operand(0);
    return add(op, a, operand(1));
  };
  const unsigned sourceWidth = instruction.getOperand(0)->getType()->getIntegerBitWidth();
  switch (instruction.getOpcode()) {
  case Instruction::SExt:
  case Instruction::Trunc:
    return ranges_.isExact(instruction)
               ? operand(0)
               : wrap(operand(0), instruction.getType()->getIntegerBitWidth());
  case Instruction::ZExt:
    if (ranges_.isExact(instruction))
      return operand(0);
    if (sourceWidth >= 64)
      return std::nullopt;
    return add(Op::And, operand(0), term(llvm::maskTrailingOnes<uint64_t>(sourceWidth)));
  case Instruction::Add:
    return translateArithmetic(instruction, Op::Add);
  case Instruction::Sub:
    return translateArithmetic(instruction, Op::Subtract);
  case Instruction::Mul:
    return translateArithmetic(instruction, Op::Multiply);
  case Instruction::Shl:
    return translateArithmetic(instruction, Op::ShiftLeft);
  case Instruction::SDiv:
    return binary(Op::Divide);
  case Instruction::SRem:
    return binary(Op::Remainder);
  case Instruction::AShr:
    return binary(Op::ShiftRight);
  case Instruction::And:
    return binary(Op::And);
  case Instruction::Or:
    return binary(Op::Or);
  case Instruction::Xor:
    return binary(Op::Xor);
  case Instruction::ICmp:
    // The lowering makes only eq and slt.
    return binary(llvm::cast<llvm::ICmpInst>(instruction).isEquality() ? Op::Equal : Op::Less);
  case Instruction::Select:
    return add({Op::Select, {operand(0), operand(1), operand(2)}});
  default:
    return std::nullopt;
  }
}

uint32_t PublicValues::translateCall(const llvm::CallInst &call) {
  if (const Role *size = unit_.roleOf(&call, Role::Kind::Size))
    return term(Affine::variable(size->number));
  const uint32_t a = nodeOf(call.getArgOperand(0));
  if (const Role *table = unit_.roleOf(&call, Role::Kind::Lookup))
    return add({Op::Lookup, {a}, static_cast<uint32_t>(table->number)});
  const bool isAbs = call.getIntrinsicID() == llvm::Intrinsic::abs;
  const uint32_t b = isAbs ? add(Op::Subtract, term(0), a) : nodeOf(call.getArgOperand(1));
  const uint32_t less = add(Op::Less, a, b);
  return call.getIntrinsicID() == llvm::Intrinsic::smin ? add(Op::Select, less, a, b)
                                                        : add(Op::Select, less, b, a);
}

uint32_t PublicValues::translateArithmetic(const Instruction &instruction, Op op) {
  const uint32_t a = nodeOf(instruction.getOperand(0));
  const uint32_t b = nodeOf(instruction.getOperand(1));
  if (!ranges_.isExact(instruction))
    return wrap(add(op, a, b), instruction.getType()->getIntegerBitWidth());
  if (nodes_[a].op == Op::Term && nodes_[b].op == Op::Term)
    if (const std::optional<Affine> sum = combine(op, nodes_[a].term, nodes_[b].term);
        sum && isModest(*sum))
      return term(*sum);
  return add(op, a, b);
}

} // namespace wavegate::grid
