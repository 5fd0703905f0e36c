#include "compiler/frontend/exact.h"

#include <llvm/ADT/StringExtras.h>

#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

using llvm::APInt;

APInt shrunk(const APInt &value) { return value.sextOrTrunc(value.getSignificantBits()); }

APInt truth(bool holds) { return {1, holds}; }

unsigned shiftAmount(const APInt &amount, unsigned limit) {
  return amount.isNegative() ? 0 : amount.getLimitedValue(limit);
}

/// The operands have one width, with room for the result.
APInt applyWide(Op op, const APInt &a, const APInt &b) {
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Subtract:
    return a - b;
  case Op::Multiply:
    return a * b;
  case Op::Divide:
    return b.isZero() ? b : a.sdiv(b);
  case Op::Remainder:
    return b.isZero() ? a : a.srem(b);
  case Op::Less:
    return truth(a.slt(b));
  case Op::LessEqual:
    return truth(a.sle(b));
  case Op::Greater:
    return truth(a.sgt(b));
  case Op::GreaterEqual:
    return truth(a.sge(b));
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
  case Op::LogicalAnd:
    return truth(!a.isZero() && !b.isZero());
  case Op::LogicalOr:
    return truth(!a.isZero() || !b.isZero());
  case Op::Min:
    return llvm::APIntOps::smin(a, b);
  default:
    assert(op == Op::Max);
    return llvm::APIntOps::smax(a, b);
  }
}

} // namespace

APInt exactOf(int64_t value) { return shrunk(APInt(64, value, true)); }

APInt parseExact(std::string_view digits) {
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  digits.remove_prefix(hexadecimal ? 2 : 0);
  return shrunk(APInt(4 * digits.size() + 1, digits, hexadecimal ? 16 : 10));
}

llvm::APInt powerOfTen(uint32_t exponent) { return parseExact('1' + std::string(exponent, '0')); }

std::optional<Expr> parseFraction(std::string_view text) {
  llvm::StringRef rest(text);
  const auto digits = [&] {
    const llvm::StringRef taken = rest.take_while(llvm::isDigit);
    rest = rest.drop_front(taken.size());
    return taken;
  };
  const llvm::StringRef whole = digits();
  const llvm::StringRef fraction = rest.consume_front(".") ? digits() : "";
  int16_t exponent = 0;
  const bool isBad = rest.consume_front_insensitive("e")
                         ? rest.substr(rest.starts_with("+")).getAsInteger(10, exponent)
                         : !rest.empty();
  const int64_t places = std::ssize(fraction) - exponent;
  if (isBad || (whole.empty() && fraction.empty()) || std::abs(places) > plan::kMaxPlaces)
    return std::nullopt;
  const std::string zeros(std::max<int64_t>(-places, 0), '0');
  return Expr{.kind = Expr::Kind::Fraction,
              .value = parseExact((whole + fraction + zeros).str()),
              .number = static_cast<uint32_t>(std::max<int64_t>(places, 0))};
}

std::string formatExact(const APInt &value) {
  constexpr unsigned kWidestShown = 256;
  if (value.getBitWidth() > kWidestShown)
    return fmt::format("a number of {} bits", value.getBitWidth());
  return llvm::toString(value, 10, true);
}

APInt wrapExact(const APInt &bits, const Type &type) {
  const APInt low = bits.sextOrTrunc(type.bits);
  return shrunk(type.isSigned ? low : low.zext(type.bits + 1));
}

bool fitsIn(const APInt &value, const Type &type) {
  return type.isSigned ? value.isSignedIntN(type.bits)
                       : !value.isNegative() && value.isIntN(type.bits);
}

APInt applyExact(Op op, const APInt &operand) {
  const APInt wide = operand.sext(operand.getBitWidth() + 1);
  switch (op) {
  case Op::Negate:
    return shrunk(-wide);
  case Op::Complement:
    return shrunk(~wide);
  case Op::Abs:
    return shrunk(wide.abs());
  default:
    assert(op == Op::Not);
    return truth(operand.isZero());
  }
}

APInt applyExact(Op op, const APInt &left, const APInt &right) {
  const unsigned leftBits = left.getBitWidth();
  if (op == Op::ShiftRight)
    return shrunk(left.ashr(shiftAmount(right, leftBits)));
  if (op == Op::ShiftLeft) {
    const unsigned amount = shiftAmount(right, kMaxShift);
    return shrunk(left.sext(leftBits + amount).shl(amount));
  }
  const unsigned bits = op == Op::Multiply ? leftBits + right.getBitWidth()
                                           : std::max(leftBits, right.getBitWidth()) + 1;
  return shrunk(applyWide(op, left.sext(bits), right.sext(bits)));
}

} // namespace wavegate::frontend
