// Arrays and structs are strings of bits, and letters are codes. Each is accepted where that gives
// what a reader expects: a pairing of elements with elements, and of letters with the same letters.
#include "compiler/frontend/exact.h"
#include "compiler/frontend/operators.h"
#include "compiler/frontend/traps.h"

#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

/// The type that all the cells have, as far as layouts go, or null.
const Type *soleCellType(const Type &type) {
  if (type.isScalar())
    return &type;
  const Type *first = type.parts.empty() ? nullptr : soleCellType(*type.parts[0]);
  for (size_t i = 1; i < type.parts.size() && first != nullptr; ++i)
    if (const Type *next = soleCellType(*type.parts[i]);
        next == nullptr || next->layout != first->layout)
      return nullptr;
  return first;
}

/// Whether it can pass for a number but is none: it has several cells, and they are not its bits.
bool isCompound(const Type &type) {
  return type.cells > 1 && type.cells != type.bits && !type.symbolic && type.bits <= kMaxNumberBits;
}

/// The array or struct whose bits a number still has in their places, or else the value's type.
const Type &shapeOf(const Expr &value) {
  if (value.kind == Expr::Kind::Pack)
    return *value.operands[0].type;
  const bool isChoice = value.kind == Expr::Kind::Choice;
  const bool keepsPlaces =
      value.kind == Expr::Kind::Operation && (isBitwise(value.op) || value.op == Op::Complement ||
                                              value.op == Op::Min || value.op == Op::Max);
  if (value.type->kind == Type::Kind::Exact && (isChoice || keepsPlaces))
    for (const Expr &operand : std::span(value.operands).subspan(isChoice ? 1 : 0))
      if (const Type &shape = shapeOf(operand); !shape.isScalar())
        return shape;
  return *value.type;
}

/// Pairs the parts of a value with those of the type that it is stored in, or meets as an operand.
class Pairing {
public:
  Pairing(SourceRange range, bool isStore, Context &context)
      : range_(range), isStore_(isStore), context_(context) {}

  void vet(const Type &a, const Type &b) {
    if (a.isScalar() && b.isScalar()) {
      vetCodes(a, b);
    } else if (!a.isScalar() && !b.isScalar() && !linesUp(a, b) && !isRegrouped(a, b)) {
      const Message &message = isStore_ ? messages::kOtherShape : messages::kMixedShapes;
      if (!hasMixedCodes_)
        context_.reporter.unlessFairplay(range_, message, context_.format(a), context_.format(b));
    }
  }

private:
  void vetCodes(const Type &a, const Type &b) {
    if ((a.hasFraction() || b.hasFraction()) && !hasMixedCodes_ &&
        (a.isFloat() != b.isFloat() || a.places != b.places)) {
      hasMixedCodes_ = true;
      context_.reporter.error(range_, messages::kMixedNumbers, context_.format(a),
                              context_.format(b));
    }
    if (a.kind == Type::Kind::Enum && b.kind == a.kind && &a != &b) {
      hasMixedCodes_ = true;
      context_.reporter.unlessFairplay(range_, messages::kMixedEnums, context_.format(a),
                                       context_.format(b));
    }
    if (!isLetter(a) || !isLetter(b))
      return;
    const bool agree = haveSameCodes(a, b);
    if (agree && !(isStore_ && a.letters.size() > b.letters.size()))
      return;
    hasMixedCodes_ = true;
    context_.reporter.error(range_, agree ? messages::kLostLetters : messages::kMixedLetters,
                            context_.format(a), context_.format(b));
  }

  bool linesUp(const Type &a, const Type &b) {
    if (&a == &b)
      return true;
    if (a.kind == Type::Kind::Struct && a.parts.size() == 1)
      return linesUp(*a.parts[0], b);
    if (b.kind == Type::Kind::Struct && b.parts.size() == 1)
      return linesUp(a, *b.parts[0]);
    if (a.isScalar() && b.isScalar()) {
      vetCodes(a, b);
      return a.bits == b.bits && (isStore_ || a.isSigned == b.isSigned);
    }
    if (a.kind != b.kind || a.parts.size() != b.parts.size())
      return false;
    for (size_t i = 0; i < a.names.size(); ++i)
      if (a.names[i] != b.names[i] && std::ranges::count(b.names, a.names[i]) > 0)
        context_.reporter.unlessFairplay(range_, messages::kMovedField, context_.format(a),
                                         context_.format(b), a.names[i]);
    return std::ranges::equal(a.parts, b.parts,
                              [&](const Type *x, const Type *y) { return linesUp(*x, *y); }) &&
           a.length == b.length;
  }

  /// Whether `b` has `a`'s cells or bits in a plain row, or in a longer array that ends in zeros.
  bool isRegrouped(const Type &a, const Type &b) {
    if (a.cells == 0 || (a.cells == 1 && b.cells == 1 && !a.cellType(0).hasFraction() &&
                         !b.cellType(0).hasFraction()))
      return true;
    if (a.bits == b.bits && (a.cells == a.bits || b.cells == b.bits) && isStore_)
      return true;
    if (isStore_ && a.kind == Type::Kind::Array && b.kind == a.kind && !a.isSigned &&
        a.capacity < b.capacity && linesUp(a.element(), b.element()))
      return true;
    const Type *first = soleCellType(a);
    const Type *second = soleCellType(b);
    return first != nullptr && second != nullptr && linesUp(*first, *second) &&
           a.cells == b.cells && std::min(a.depth, b.depth) == 1;
  }

  SourceRange range_;
  bool isStore_;
  Context &context_;
  bool hasMixedCodes_ = false;
};

bool isArithmetic(Op op) {
  return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Divide ||
         op == Op::Remainder || op == Op::Negate || op == Op::Abs;
}

/// Whether a number looks meant for every cell, though it reaches only the first.
bool fitsFirstCell(const Expr &number, const Type &whole) {
  if (!isCompound(whole) || isZeroConstant(number))
    return false;
  const Type &first = whole.cellType(0);
  if (number.kind == Expr::Kind::Constant)
    return fitsIn(number.value, first);
  // Every bit of -1 is set, so it does fill them all.
  if (number.kind == Expr::Kind::Operation && number.op == Op::Negate &&
      number.operands[0].kind == Expr::Kind::Constant)
    return number.operands[0].value.ugt(1) && fitsIn(number.operands[0].value, first);
  return number.type->kind != Type::Kind::Exact && number.type->bits <= first.bits;
}

const Table *tableBehind(const Expr &part) {
  return part.kind == Expr::Kind::Element || part.kind == Expr::Kind::Field
             ? tableBehind(part.operands[0])
             : part.table;
}

/// Whether a constant, or any cell of a table that `part` can name, passes a test.
bool anyValue(const Expr &part, int64_t cell, llvm::function_ref<bool(uint64_t)> passes) {
  switch (part.kind) {
  case Expr::Kind::Constant:
    return !part.value.isNegative() && passes(part.value.getLimitedValue());
  case Expr::Kind::Table:
    return !part.table->cells[cell].isNegative() &&
           passes(part.table->cells[cell].getLimitedValue());
  case Expr::Kind::Field:
    return anyValue(part.operands[0], cell + part.operands[0].type->cellOffset(part.number),
                    passes);
  case Expr::Kind::Element:
    for (int64_t i = 0; tableBehind(part) != nullptr && i < part.operands[0].type->capacity; ++i)
      if (anyValue(part.operands[0], cell + i * part.type->cells, passes))
        return true;
    return false;
  default:
    return false;
  }
}

/// Refuses an integer constant or table that has an alphabet's letters as bytes, and not as codes.
void vetSpelling(const Expr &number, const Type &alphabet, Context &context) {
  if (alphabet.kind != Type::Kind::Alphabet || !number.type->isScalar() || isLetter(*number.type))
    return;
  const std::string &letters = alphabet.letters;
  const auto isByte = [&](uint64_t value) {
    return value >= letters.size() && value <= '~' &&
           letters.find(llvm::toUpper(static_cast<char>(value))) != std::string::npos;
  };
  // Zero may only fill a table up.
  const auto isCode = [&](uint64_t value) { return value > 0 && value < letters.size(); };
  if (anyValue(number, 0, isByte) && !anyValue(number, 0, isCode))
    context.reporter.error(number.range, messages::kSpelledLetter, context.format(alphabet));
}

} // namespace

bool isLetter(const Type &type) {
  return type.kind == Type::Kind::Char || type.kind == Type::Kind::Alphabet;
}

bool haveSameCodes(const Type &a, const Type &b) {
  return a.kind == b.kind && (a.letters.starts_with(b.letters) || b.letters.starts_with(a.letters));
}

void refuseMixedIndices(const Expr &index, const Type &others, SourceRange earlier,
                        Context &context) {
  context.reporter
      .error(index.range, messages::kMixedLetterIndices, context.format(*index.type),
             context.format(others))
      .note(earlier, "the earlier one is here");
}

void vetWholeOperands(const Expr &expr, const Function &function, Context &context) {
  const bool isChoice = expr.kind == Expr::Kind::Choice;
  const std::span<const Expr> operands = std::span(expr.operands).subspan(isChoice ? 1 : 0);
  const bool orders = !isChoice && isOrdering(expr.op);
  for (const Expr &operand : operands) {
    const Type &type = *operand.type;
    // A position is refused as a number in words of its own.
    if (!isCompound(type) || operand.kind == Expr::Kind::Reduce)
      continue;
    if (!isChoice && isArithmetic(expr.op))
      return context.reporter.unlessFairplay(expr.range, messages::kWholeArithmetic,
                                             context.format(type));
    if (orders && type.kind == Type::Kind::Array && isLetter(type.element())) {
      context.reporter.error(expr.range, messages::kOrderOfText);
      return;
    }
    // The standard library says how it orders records.
    if (orders && !function.isStandard)
      return context.reporter.unlessFairplay(expr.range, messages::kOrderOfWhole,
                                             context.format(type));
  }
  for (size_t side = 0; side < 2 && (isChoice || isComparison(expr.op)); ++side)
    vetSpelling(operands[side], *operands[1 - side].type, context);
  if (isChoice || orders || isEquality(expr.op) || isBitwise(expr.op) || expr.op == Op::Subtract)
    for (const Expr &operand : operands.subspan(1))
      Pairing(expr.range, false, context).vet(shapeOf(operands[0]), shapeOf(operand));
}

void vetShapeOfStore(const Expr &value, const Type &target, Context &context) {
  const Type &shape = shapeOf(value);
  Pairing(value.range, true, context).vet(shape, target);
  vetSpelling(value, target, context);
  if (target.isScalar() && isCompound(*value.type) && value.type->bits > target.bits)
    context.reporter.unlessFairplay(value.range, messages::kLostElements, context.format(shape),
                                    context.format(target));
  else if (shape.isScalar() && fitsFirstCell(value, target))
    context.reporter.unlessFairplay(value.range, messages::kFillsFirstElement,
                                    context.format(target));
}

void vetLetterIndex(const Expr &element, Context &context) {
  const Type &array = *element.operands[0].type;
  const Expr &index = element.operands[1];
  const Type &letters = *index.type;
  if (!isLetter(letters))
    return;
  if (letters.kind == Type::Kind::Char && index.kind == Expr::Kind::Constant &&
      index.value.uge(array.capacity)) {
    context.reporter.error(index.range, messages::kLetterIndex, context.format(array),
                           formatExact(index.value));
    return;
  }
  if (letters.kind == Type::Kind::Char && index.kind != Expr::Kind::Constant &&
      index.kind != Expr::Kind::Operation && array.capacity <= 'Z') {
    context.reporter.error(index.range, messages::kCharIndex, context.format(array));
    return;
  }
  // Bytes and letters may not share even a type of array. Two alphabets of one size may well have
  // an array each, which vetLetterFlow() tells apart.
  const Table *table = tableBehind(element);
  const auto [first, last] = context.letterIndices.equal_range(&array);
  for (auto other = first; other != last; ++other) {
    const LetterIndex &earlier = other->second;
    if (earlier.letters == &letters && earlier.table == table)
      return;
    if (earlier.table == table && (table != nullptr || earlier.letters->kind != letters.kind) &&
        !haveSameCodes(letters, *earlier.letters))
      return refuseMixedIndices(index, *earlier.letters, earlier.range, context);
  }
  context.letterIndices.emplace(&array, LetterIndex{&letters, table, index.range});
}

} // namespace wavegate::frontend
