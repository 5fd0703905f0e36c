#include "compiler/interpreter/numbers.h"

namespace wavegate::interpreter {
namespace {

using frontend::Op;
using frontend::Type;

Number powerOfTwo(int64_t exponent) { return Number(1) << static_cast<mp_bitcnt_t>(exponent); }

Number lowBits(const Number &value, int64_t bits) { return value & (powerOfTwo(bits) - 1); }

mp_bitcnt_t clamped(const Number &amount, mp_bitcnt_t limit) {
  return amount < 0 ? 0 : amount > limit ? limit : amount.get_ui();
}

} // namespace

Number numberOf(const llvm::APInt &value) {
  Number number;
  mpz_import(number.get_mpz_t(), value.getNumWords(), -1, sizeof(uint64_t), 0, 0,
             value.getRawData());
  if (value.isNegative())
    number -= powerOfTwo(value.getBitWidth());
  return number;
}

Number wrap(const Number &value, const Type &type) {
  Number low = lowBits(value, type.bits);
  if (type.isSigned && low >= powerOfTwo(type.bits - 1))
    low -= powerOfTwo(type.bits);
  return low;
}

Number pack(const Cells &cells, const Type &type) {
  Number bits;
  for (int64_t cell = type.cells - 1; cell >= 0; --cell) {
    const int64_t width = type.cellType(cell).bits;
    bits = bits << static_cast<mp_bitcnt_t>(width) | lowBits(cells[cell], width);
  }
  return wrap(bits, type);
}

Cells unpack(const Number &value, const Type &type) {
  Cells cells(type.cells);
  Number rest = value;
  for (int64_t cell = 0; cell < type.cells && rest != 0; ++cell) {
    cells[cell] = wrap(rest, type.cellType(cell));
    rest >>= static_cast<mp_bitcnt_t>(type.cellType(cell).bits);
  }
  return cells;
}

Number applyUnary(Op op, const Number &a) {
  switch (op) {
  case Op::Negate:
    return -a;
  case Op::Complement:
    return -a - 1;
  case Op::Not:
    return truth(a == 0);
  case Op::Abs:
    return abs(a);
  default:
    throw std::logic_error("not an operation on one number");
  }
}

// GMP's / and % truncate, its >> rounds down, and its bit operations act on two's complement.
Number applyBinary(Op op, const Number &a, const Number &b) {
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Subtract:
    return a - b;
  case Op::Multiply:
    return a * b;
  case Op::Divide:
    return b == 0 ? Number(0) : Number(a / b);
  case Op::Remainder:
    return b == 0 ? a : Number(a % b);
  case Op::ShiftLeft:
    return a << clamped(b, frontend::kMaxShift);
  case Op::ShiftRight:
    return a >> clamped(b, mpz_sizeinbase(a.get_mpz_t(), 2));
  case Op::Less:
    return truth(a < b);
  case Op::LessEqual:
    return truth(a <= b);
  case Op::Greater:
    return truth(a > b);
  case Op::GreaterEqual:
    return truth(a >= b);
  case Op::Equal:
    return truth(a == b);
  case Op::NotEqual:
    return truth(a != b);
  case Op::BitAnd:
    return a & b;
  case Op::BitOr:
    return a | b;
  case Op::BitXor:
    return a ^ b;
  case Op::Min:
    return a < b ? a : b;
  case Op::Max:
    return a > b ? a : b;
  default:
    throw std::logic_error("not an operation on two numbers");
  }
}

} // namespace wavegate::interpreter
