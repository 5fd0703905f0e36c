#include "compiler/lowering/shifted_arrays.h"

#include "compiler/ir/low_bits.h"
#include "compiler/lowering/equations.h"

namespace wavegate::lowering {
namespace {

constexpr size_t kMaxAmounts = 16;
constexpr unsigned kMaxOffsetBits = 48;

/// Whether two values are computed alike. Each pass of a loop spells its amount anew. This will
/// not do in a rolled loop, where all placeholders look alike.
bool isSpeltAlike(const llvm::Value *a, const llvm::Value *b, int &budget) {
  const auto *first = llvm::dyn_cast<llvm::Instruction>(a);
  const auto *second = llvm::dyn_cast<llvm::Instruction>(b);
  if (a == b || first == nullptr || second == nullptr)
    return a == b;
  if (--budget < 0)
    return false;
  return first->isSameOperationAs(second) &&
         llvm::all_of(llvm::zip_equal(first->operand_values(), second->operand_values()),
                      [&](const auto &pair) {
                        return isSpeltAlike(std::get<0>(pair), std::get<1>(pair), budget);
                      });
}

/// Looks through the casts and masks that keep the low `bits` bits, as in a rotation.
llvm::Value *withSameLowBits(llvm::Value *value, unsigned bits) {
  value = grid::bareAt(value, bits);
  const auto *masked = llvm::dyn_cast<llvm::BinaryOperator>(value);
  if (masked == nullptr || masked->getOpcode() != llvm::Instruction::And)
    return value;
  const llvm::APInt *mask = grid::Integers::known(masked->getOperand(1));
  return mask != nullptr && mask->countr_one() >= bits ? grid::bareAt(masked->getOperand(0), bits)
                                                       : value;
}

} // namespace

struct ShiftedArrays::Tree {
  Amount amount; ///< A copy, since an element may have a secret index of its own.
  AmountBits bits;
  int64_t mask; ///< Of the bits of a position that count.
  int64_t length;
  Element element;
};

llvm::Value *ShiftedArrays::read(llvm::Value *index, int64_t length, Element element,
                                 LoopBody *loop) {
  if (length < 2)
    return nullptr;
  const unsigned indexBits = llvm::Log2_64_Ceil(length);
  llvm::Value *bare = withSameLowBits(index, indexBits);
  const IndexTerms terms = splitIndex(body_.integers, bare, [](llvm::Value *value) {
    const llvm::APInt *number = grid::Integers::known(value);
    return number != nullptr && number->isSignedIntN(kMaxOffsetBits);
  });
  int64_t offset = 0;
  for (const auto &[value, isSubtracted] : terms.offsets)
    offset += grid::Integers::known(value)->getSExtValue() * (isSubtracted ? -1 : 1);
  const auto amount = llvm::find_if(amounts_, [&](const Amount &known) {
    int budget = 64;
    return known.term.isSubtracted == terms.amount.isSubtracted &&
           (loop != nullptr ? loop->areSame(known.term.value, terms.amount.value)
                            : isSpeltAlike(known.term.value, terms.amount.value, budget));
  });
  if (amount == amounts_.end()) {
    amounts_.push_front({terms.amount, offset});
    if (amounts_.size() > kMaxAmounts)
      amounts_.pop_back();
    return nullptr;
  }
  if (amount->firstOffset == offset)
    return nullptr;
  // An index that is in range follows from the low bits of the amount.
  AmountBits bits = AmountBits::of(body_.unit, amount->term.value);
  const bool wraps = bare != index || bits.count > indexBits;
  if (bits.count > indexBits)
    bits = {indexBits, false};
  while (amount->bits.size() < bits.count)
    amount->bits.push_back(body_.integers.bit(amount->term.value, amount->bits.size()));
  const int64_t mask = wraps ? (int64_t{1} << indexBits) - 1 : -1;
  llvm::Value *chosen = choose({*amount, bits, mask, length, element}, offset, 0);
  return chosen != nullptr ? chosen : body_.integers.constant(0);
}

/// Among the elements that the bits from `bit` on can reach from `position`. Null if there is none.
/// The low bits choose last, so that a few neighbouring reads share all but their last levels.
llvm::Value *ShiftedArrays::choose(const Tree &tree, int64_t position, unsigned bit) {
  if (bit == tree.bits.count) {
    position &= tree.mask;
    return position >= 0 && position < tree.length ? tree.element(position) : nullptr;
  }
  llvm::Value *kept = choose(tree, position, bit + 1);
  llvm::Value *moved =
      choose(tree, position + tree.bits.stepOf(bit, tree.amount.term.isSubtracted), bit + 1);
  if (kept == nullptr || moved == nullptr)
    return kept == nullptr ? moved : kept;
  llvm::Value *&choice = choices_[{tree.amount.bits[bit], moved, kept}];
  if (choice == nullptr)
    choice = body_.integers.select(tree.amount.bits[bit], moved, kept);
  return choice;
}

} // namespace wavegate::lowering
