#include "compiler/lowering/loop_roles.h"

#include "compiler/analysis/ranges.h"
#include "compiler/ir/clean_up.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/Constants.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using llvm::Instruction;

/// Beside a bit for each cell that a value comes from.
constexpr uint64_t kFromSecret = uint64_t{1} << kMaxCarriedCells;

uint64_t bitOf(size_t cell) { return uint64_t{1} << cell; }

/// One class of a loop's body.
struct Pass {
  Pass(const grid::Unit &unit, const grid::Grid &trial, llvm::Function &body)
      : before(trial.wires.size()), after(trial.wires.size()) {
    grid::cleanUp(body);
    for (const Instruction &instruction : body.front()) {
      uint64_t bits = 0;
      for (const llvm::Value *operand : instruction.operand_values())
        bits |= sources.lookup(operand);
      const grid::Role *role = unit.roleOf(&instruction);
      const size_t cell =
          role == nullptr ? 0 : llvm::find(trial.wires, role->number) - trial.wires.begin();
      if (role != nullptr && role->kind == grid::Role::Kind::Write) {
        after[cell] = instruction.getOperand(0);
      } else if (role != nullptr && role->kind == grid::Role::Kind::Read) {
        bits = cell < before.size() ? bitOf(cell) : kFromSecret;
        if (cell < before.size())
          before[cell] = &instruction;
      }
      sources[&instruction] = bits;
    }
  }

  [[nodiscard]] uint64_t sourcesOf(size_t cell) const { return sources.lookup(after[cell]); }

  std::vector<const llvm::Value *> before;
  std::vector<const llvm::Value *> after;
  llvm::DenseMap<const llvm::Value *, uint64_t> sources;
};

/// Follows a cell's new value back to its old one, through one kind of operation alone.
class ReductionMatcher {
public:
  ReductionMatcher(size_t cell, unsigned bits) : cell_(cell), bits_(bits) {}

  bool matches(const Pass &pass) {
    pass_ = &pass;
    isConditional_ |= pass.after[cell_] == pass.before[cell_];
    return leadsBack(pass.after[cell_]);
  }

  [[nodiscard]] CellRole role() const {
    return op_ ? CellRole{CellRole::Kind::Reduced, *op_, isConditional_, subtracts_}
               : CellRole{CellRole::Kind::Sequential};
  }

private:
  [[nodiscard]] bool carries(const llvm::Value *value) const {
    return (pass_->sources.lookup(value) & bitOf(cell_)) != 0;
  }

  bool combines(Op op, const llvm::Value *a, const llvm::Value *b) {
    return carries(a) != carries(b) && std::exchange(op_, op).value_or(op) == op &&
           leadsBack(carries(a) ? a : b);
  }

  bool leadsBack(const llvm::Value *value) {
    if (!carries(value) || value->getType()->getIntegerBitWidth() < bits_)
      return false;
    if (value == pass_->before[cell_] || !seen_.insert(value).second)
      return true;
    if (const std::optional<grid::Extreme> extreme = grid::asExtreme(value);
        extreme && carries(extreme->operands[0]) != carries(extreme->operands[1]))
      return combines(extreme->isGreatest ? Op::Max : Op::Min, extreme->operands[0],
                      extreme->operands[1]);
    const auto &instruction = *llvm::cast<Instruction>(value);
    const auto operand = [&](unsigned k) { return instruction.getOperand(k); };
    switch (instruction.getOpcode()) {
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::Trunc:
      return leadsBack(operand(0));
    case Instruction::Sub:
      subtracts_ = true;
      return carries(operand(0)) && combines(Op::Add, operand(0), operand(1));
    case Instruction::Add:
      return combines(Op::Add, operand(0), operand(1));
    case Instruction::And:
      return combines(Op::BitAnd, operand(0), operand(1));
    case Instruction::Or:
      return combines(Op::BitOr, operand(0), operand(1));
    case Instruction::Xor:
      return combines(Op::BitXor, operand(0), operand(1));
    case Instruction::Select:
      return chooses(operand(0), {operand(1), operand(2)});
    default:
      return false;
    }
  }

  bool chooses(const llvm::Value *condition, std::array<const llvm::Value *, 2> arms) {
    // On Booleans, `||`, `&&` and `if (c) found = true` are choices with a constant arm.
    for (size_t k = 0; k < 2 && bits_ == 1; ++k) {
      const auto *constant = llvm::dyn_cast<llvm::ConstantInt>(arms[k]);
      if (constant != nullptr && constant->getBitWidth() == 1 &&
          (!carries(condition) || constant->isOne() == (k == 0)))
        return combines(constant->isOne() ? Op::BitOr : Op::BitAnd, condition, arms[1 - k]);
    }
    isConditional_ = true;
    return !carries(condition) && leadsBack(arms[0]) && leadsBack(arms[1]);
  }

  size_t cell_;
  unsigned bits_;
  const Pass *pass_ = nullptr;
  std::optional<Op> op_;
  bool isConditional_ = false;
  bool subtracts_ = false;
  llvm::DenseSet<const llvm::Value *> seen_;
};

} // namespace

std::optional<std::vector<CellRole>> findRoles(const grid::Unit &unit, const grid::Grid &trial,
                                               uint64_t startsPublic) {
  std::vector<Pass> passes;
  passes.reserve(trial.classes.size());
  for (const grid::SlotClass &slots : trial.classes)
    passes.emplace_back(unit, trial, *slots.body);
  const size_t count = trial.wires.size();
  uint64_t changed = 0;
  std::vector<uint64_t> sources(count);
  for (const Pass &pass : passes) {
    for (size_t cell = 0; cell < count; ++cell) {
      changed |= pass.after[cell] != pass.before[cell] ? bitOf(cell) : 0;
      sources[cell] |= pass.sourcesOf(cell);
    }
  }
  uint64_t read = 0;
  uint64_t staysPublic = startsPublic;
  for (size_t visit = 0; visit < count * count; ++visit) {
    const size_t cell = visit % count;
    read |= sources[cell] & changed;
    if ((sources[cell] & ~staysPublic) != 0)
      staysPublic &= ~bitOf(cell);
  }
  if ((staysPublic & read) != 0)
    return std::nullopt;

  std::vector<CellRole> roles(count);
  for (size_t cell = 0; cell < count; ++cell) {
    if ((changed & bitOf(cell)) == 0)
      continue;
    ReductionMatcher matcher(cell, unit.stores[trial.wires[cell]].layout.bits);
    if (((sources[cell] & changed) | (read & bitOf(cell))) == 0)
      roles[cell].kind = CellRole::Kind::Overwritten;
    else if ((sources[cell] & changed) == bitOf(cell) &&
             llvm::all_of(passes, [&](const Pass &pass) { return matcher.matches(pass); }))
      roles[cell] = matcher.role();
    else
      roles[cell].kind = CellRole::Kind::Sequential;
  }
  return roles;
}

} // namespace wavegate::lowering
