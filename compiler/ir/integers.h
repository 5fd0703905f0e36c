#pragma once

#include "compiler/frontend/ast.h"

#include <llvm/IR/IRBuilder.h>

#include <climits>

namespace wavegate::grid {

using llvm::Value;

/// Stands for "every bit" where an operation is told how many of its low bits are used.
constexpr unsigned kAllBits = UINT_MAX;

/// Thrown where an exact result would need more bits than the compiler allows.
struct TooWide {};

/// Exact integer arithmetic, appended to a function. A value is a signed number of whatever width
/// holds it, so true is the i1 -1. Nothing here can overflow, divide by zero or make poison.
class Integers {
public:
  explicit Integers(llvm::BasicBlock *block) : builder_(block) {}

  [[nodiscard]] llvm::IRBuilder<> &builder() { return builder_; }
  [[nodiscard]] static unsigned widthOf(const Value *value) {
    return value->getType()->getIntegerBitWidth();
  }
  /// The number, if `value` is a constant.
  [[nodiscard]] static const llvm::APInt *known(const Value *value);

  Value *constant(const llvm::APInt &number);
  Value *constant(int64_t number) { return constant(llvm::APInt(64, number, true)); }
  /// At another width, which keeps the number if it fits.
  Value *resize(Value *value, unsigned width);
  /// The low `bits` bits, as a signed or unsigned number.
  Value *wrap(Value *value, unsigned bits, bool isSigned);
  /// As an i64; a number too large for that becomes one that is outside every store.
  Value *position(Value *value);

  /// These give an i1.
  Value *truth(Value *value);
  Value *less(Value *a, Value *b);
  Value *equal(Value *a, Value *b);
  Value *negation(Value *condition) { return apply(frontend::Op::Complement, condition); }
  Value *both(Value *a, Value *b) { return apply(frontend::Op::BitAnd, a, b); }
  /// Whether 0 <= index < length.
  Value *isBelow(Value *index, Value *length);
  Value *bit(Value *value, unsigned number) { return slice(value, number, 1, true); }

  Value *slice(Value *value, int64_t first, unsigned bits, bool isSigned);
  /// `high` above the `bits` bits of `low`, which is not negative.
  Value *join(Value *low, int64_t bits, Value *high);
  /// The number with these i1s, lowest first.
  Value *fromBits(llvm::ArrayRef<Value *> bits, bool isSigned);
  Value *select(Value *condition, Value *ifTrue, Value *ifFalse);
  /// select() of two values of one variable. Where both are its value `before` plus something, only
  /// that something is chosen, so that `if (c) n = n + 1` in a loop stays one sum.
  Value *merge(Value *condition, Value *ifTrue, Value *ifFalse, Value *before,
               const frontend::Type &type);

  Value *apply(frontend::Op op, Value *operand);
  /// Bits of the result beyond the low `used` may be wrong.
  Value *apply(frontend::Op op, Value *a, Value *b, unsigned used = kAllBits);

  /// How many results so far have left out bits beyond the `used` ones.
  [[nodiscard]] size_t cuts() const { return cuts_; }

private:
  Value *binary(llvm::Instruction::BinaryOps opcode, Value *a, Value *b, uint64_t width);
  Value *extreme(Value *a, Value *b, bool greatest);
  Value *divide(Value *a, Value *b, bool wantRemainder);
  Value *shiftLeft(Value *value, Value *amount, unsigned used);
  Value *shiftRight(Value *value, Value *amount);
  Value *lowAmount(Value *amount, unsigned bits);

  llvm::IRBuilder<> builder_;
  size_t cuts_ = 0;
};

} // namespace wavegate::grid
