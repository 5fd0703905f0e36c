// In `a0 + b0 + a1 + b1`, no gate needs only one party's input, and in `(a0 + a1) + (b0 + b1)` most
// do. Any operation that is associative and commutative can be regrouped so.
#include "compiler/ir/clean_up.h"
#include "compiler/ir/integers.h"
#include "compiler/simplify/attempt.h"
#include "compiler/simplify/simplify.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::simplify {
namespace {

using frontend::Op;
using llvm::Instruction;
using llvm::Value;
using plan::KnownBy;
using plan::Origins;

/// The origins of each value of the entry function.
class EntryOrigins {
public:
  explicit EntryOrigins(const grid::Unit &unit) : unit_(unit) {
    for (const grid::Store &store : unit.stores)
      stores_.push_back(store.layout.knownBy ? Origins::ofSecret(store.layout.knownBy) : Origins());
    follow(*unit.entry);
  }

  [[nodiscard]] KnownBy of(const Value *value) const { return values_.lookup(value).knownBy(); }

private:
  void follow(const llvm::Function &function) {
    for (const Instruction &instruction : function.front()) {
      Origins origins;
      for (const Value *operand : instruction.operand_values())
        origins = origins | values_.lookup(operand);
      if (const grid::Role *read = unit_.roleOf(&instruction, grid::Role::Kind::Read))
        origins = stores_[read->number];
      else if (const grid::Role *write = unit_.roleOf(&instruction, grid::Role::Kind::Write))
        stores_[write->number] = stores_[write->number] | origins;
      else if (const grid::Role *run = unit_.roleOf(&instruction, grid::Role::Kind::Grid))
        followGrid(unit_.grids[run->number]);
      values_[&instruction] = origins;
    }
  }

  /// Twice, for what comes back through a recurrence. A wrong guess only costs gates.
  void followGrid(const grid::Grid &grid) {
    for (int sweep = 0; sweep < 2; ++sweep)
      for (const grid::SlotClass &slots : grid.classes)
        follow(*slots.body);
  }

  const grid::Unit &unit_;
  std::vector<Origins> stores_;
  llvm::DenseMap<const Value *, Origins> values_;
};

class PartyRegrouping {
public:
  PartyRegrouping(const grid::Unit &unit, const grid::Ranges &ranges)
      : function_(*unit.entry), ranges_(ranges), origins_(unit), integers_(&function_.front()) {}

  /// Returns whether anything changed.
  bool run() {
    std::vector<Chain> chains;
    for (Instruction &instruction : llvm::reverse(function_.front()))
      if (origins_.of(&instruction) == KnownBy::Nobody && !inner_.contains(&instruction))
        if (std::optional<Chain> chain = chainAt(instruction); chain && isWorthIt(*chain))
          chains.push_back(std::move(*chain));
    // Later ones come first, so that a root is replaced also where it is a term of a new chain.
    for (const Chain &chain : chains)
      rebuild(chain);
    return !chains.empty();
  }

private:
  struct Term {
    Value *value;
    bool isSubtracted = false;
  };

  struct Chain {
    Instruction *root;
    Op op;
    unsigned bits = 0; ///< A sum counts modulo 2 to this power.
    std::map<KnownBy, std::vector<Term>> terms;
  };

  /// How many low bits an AND with a constant keeps, if it keeps no others.
  static unsigned maskedBits(const Instruction &instruction) {
    const llvm::APInt *mask = instruction.getOpcode() == Instruction::And
                                  ? grid::Integers::known(instruction.getOperand(1))
                                  : nullptr;
    return mask != nullptr && mask->isMask() ? mask->countr_one() : 0;
  }

  [[nodiscard]] std::optional<Op> operationOf(const Instruction &instruction) const {
    if (const std::optional<grid::Extreme> extreme = ranges_.asExactExtreme(&instruction))
      return extreme->isGreatest ? Op::Max : Op::Min;
    switch (instruction.getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Trunc:
      return Op::Add;
    case Instruction::And:
      return maskedBits(instruction) > 0 ? Op::Add : Op::BitAnd;
    case Instruction::Or:
      return Op::BitOr;
    default:
      return std::nullopt;
    }
  }

  std::optional<Chain> chainAt(Instruction &root) {
    const std::optional<Op> op = operationOf(root);
    if (!op)
      return std::nullopt;
    Chain chain{&root, *op, maskedBits(root)};
    if (chain.bits == 0)
      chain.bits = grid::Integers::widthOf(&root);
    // Each term comes with the instruction that takes it.
    for (std::vector<std::pair<Term, const Instruction *>> pending = {{{&root}, nullptr}};
         !pending.empty();) {
      const auto [term, user] = pending.back();
      pending.pop_back();
      const auto *link = llvm::dyn_cast<Instruction>(
          chain.op == Op::Add ? term.value : ranges_.withoutExactCasts(term.value));
      const llvm::SmallVector<Term, 2> operands = link != nullptr && isLink(chain, *link, user)
                                                      ? operandsOf(chain, *link)
                                                      : llvm::SmallVector<Term, 2>();
      if (operands.empty())
        chain.terms[origins_.of(term.value)].push_back(term);
      else
        inner_.insert(link);
      for (const Term &operand : llvm::reverse(operands))
        pending.push_back({{operand.value, operand.isSubtracted != term.isSubtracted}, link});
    }
    return chain;
  }

  /// Whether a value is part of the chain, and of nothing else.
  [[nodiscard]] bool isLink(const Chain &chain, const Instruction &link,
                            const Instruction *user) const {
    if (user == nullptr)
      return true;
    if (chain.op != Op::Add)
      return operationOf(link) == chain.op && servesOnly(&link, user);
    if (!link.hasOneUse())
      return false;
    switch (link.getOpcode()) {
    case Instruction::And:
      return maskedBits(link) >= chain.bits || keepsMaskedValue(link);
    case Instruction::ZExt:
      return grid::Integers::widthOf(link.getOperand(0)) >= chain.bits || ranges_.isExact(link);
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::SExt:
    case Instruction::Trunc:
      return grid::Integers::widthOf(&link) >= chain.bits || ranges_.isExact(link);
    default:
      return false;
    }
  }

  [[nodiscard]] bool keepsMaskedValue(const Instruction &mask) const {
    const llvm::ConstantRange values = ranges_.of(mask.getOperand(0));
    return maskedBits(mask) > 0 && values.isAllNonNegative() &&
           values.getActiveBits() <= maskedBits(mask);
  }

  [[nodiscard]] llvm::SmallVector<Term, 2> operandsOf(const Chain &chain,
                                                      const Instruction &link) const {
    if (chain.op == Op::Add && (link.isCast() || link.getOpcode() == Instruction::And))
      return {{link.getOperand(0)}};
    if (chain.op == Op::Add)
      return {{link.getOperand(0)}, {link.getOperand(1), link.getOpcode() == Instruction::Sub}};
    // The arms of a choice follow its condition.
    Value *const left = link.getOperand(llvm::isa<llvm::SelectInst>(link) ? 1 : 0);
    Value *const right = link.getOperand(llvm::isa<llvm::SelectInst>(link) ? 2 : 1);
    if (ranges_.withoutExactCasts(left) == ranges_.withoutExactCasts(right))
      return {{left}};
    return {{left}, {right}};
  }

  /// Whether a party gains by combining its terms first. A product counts, since its rows would
  /// otherwise join the adder tree of the whole sum.
  [[nodiscard]] static bool gains(const Chain &chain, KnownBy party) {
    const auto found = chain.terms.find(party);
    if (found == chain.terms.end())
      return false;
    const auto *first = llvm::dyn_cast<Instruction>(found->second[0].value);
    const bool isBitwise = chain.op == Op::BitAnd || chain.op == Op::BitOr;
    return found->second.size() > (isBitwise ? 2 : 1) ||
           (chain.op == Op::Add && first != nullptr && first->getOpcode() == Instruction::Mul);
  }

  [[nodiscard]] static bool isWorthIt(const Chain &chain) {
    // New sums must stay within the widest that the compiler allows.
    for (const std::vector<Term> &terms : llvm::make_second_range(chain.terms))
      for (const Term &term : terms)
        if (grid::Integers::widthOf(term.value) > frontend::kMaxNumberBits)
          return false;
    return gains(chain, KnownBy::Alice) || gains(chain, KnownBy::Bob);
  }

  /// As a balanced tree, since each sum is a bit wider than its operands.
  Term combine(Op op, std::span<const Term> terms) {
    if (terms.size() == 1)
      return terms[0];
    Term left = combine(op, terms.first(terms.size() / 2));
    Term right = combine(op, terms.subspan(terms.size() / 2));
    if (left.isSubtracted && !right.isSubtracted)
      std::swap(left, right);
    return {integers_.apply(left.isSubtracted == right.isSubtracted ? op : Op::Subtract, left.value,
                            right.value),
            left.isSubtracted};
  }

  void rebuild(const Chain &chain) {
    llvm::IRBuilder<> &builder = integers_.builder();
    builder.SetInsertPoint(chain.root);
    std::map<KnownBy, std::vector<Term>> terms = chain.terms;
    std::vector<Term> all;
    for (const KnownBy party : {KnownBy::Alice, KnownBy::Bob}) {
      if (!gains(chain, party))
        continue;
      llvm::append_range(terms[party], std::exchange(terms[KnownBy::Public], {}));
      Term &own = all.emplace_back(combine(chain.op, std::exchange(terms[party], {})));
      // Blasting gathers sums of sums into one adder tree, but stops at a shift.
      if (chain.op == Op::Add)
        own.value = builder.Insert(llvm::BinaryOperator::CreateAShr(
            own.value, llvm::ConstantInt::get(own.value->getType(), 0)));
    }
    for (const std::vector<Term> &rest : llvm::make_second_range(terms))
      llvm::append_range(all, rest);
    const Term total = combine(chain.op, all);
    Value *value = total.isSubtracted ? integers_.apply(Op::Negate, total.value) : total.value;
    value = integers_.resize(value, grid::Integers::widthOf(chain.root));
    if (maskedBits(*chain.root) > 0)
      value = builder.CreateAnd(value, chain.root->getOperand(1));
    chain.root->replaceAllUsesWith(value);
  }

  llvm::Function &function_;
  const grid::Ranges &ranges_;
  EntryOrigins origins_;
  grid::Integers integers_;
  llvm::DenseSet<const Instruction *> inner_; // The links of the chains so far.
};

} // namespace

void regroupByParty(grid::Unit &unit, grid::Ranges &entry) {
  if (!PartyRegrouping(unit, entry).run())
    return;
  grid::removeDeadCode(*unit.entry);
  entry = grid::rangesOfEntry(unit, *unit.entry);
}

} // namespace wavegate::simplify
