// Types and constants, as declared.

#include "compiler/frontend/checker.h"
#include "compiler/frontend/constants.h"
#include "compiler/frontend/exact.h"
#include "compiler/frontend/outline.h"
#include "compiler/frontend/traps.h"
#include "compiler/frontend/wraps.h"

#include <llvm/ADT/StringExtras.h>

namespace wavegate::frontend {
namespace {

constexpr int64_t kMaxTableCells = int64_t{1} << 22;

/// The first length in a symbolic type that is not constant.
const plan::Affine &symbolicLength(const Type &type) {
  if (!type.length.isConstant())
    return type.length;
  return symbolicLength(**std::ranges::find_if(type.parts, &Type::symbolic));
}

} // namespace

const Type *Checker::resolve(const TypeSyntax &syntax) {
  switch (syntax.kind) {
  case TypeSyntax::Kind::Named:
    return namedType({syntax.text, syntax.range});
  case TypeSyntax::Kind::Boolean:
    return types_.boolean();
  case TypeSyntax::Kind::Int:
  case TypeSyntax::Kind::UInt:
    return integerType(syntax);
  case TypeSyntax::Kind::Decimal:
    return decimalType(syntax);
  case TypeSyntax::Kind::Digest:
    return digestType(syntax);
  case TypeSyntax::Kind::Bounded:
    return withinLimits(types_.bounded(arrayType(syntax)), syntax.range);
  case TypeSyntax::Kind::Optional:
    return withinLimits(types_.optional(resolve(syntax.parts[0])), syntax.range);
  case TypeSyntax::Kind::Enum:
    return enumType(syntax);
  case TypeSyntax::Kind::Alphabet:
    return alphabetType(syntax);
  case TypeSyntax::Kind::Array:
    return withinLimits(arrayType(syntax), syntax.range);
  case TypeSyntax::Kind::Struct:
    break;
  }
  return withinLimits(structType(syntax), syntax.range);
}

const Type *Checker::namedType(const Name &name) {
  if (const auto parameter = typeParameters_.find(name.text); parameter != typeParameters_.end())
    return parameter->second;
  const Names<const Type *> &known = scope_.file().types;
  if (const auto *definition = known.find(name.text, scope_.time())) {
    if (definition->meaning == nullptr)
      throw Rejected{};
    return definition->meaning;
  }
  if (const Type *type = predefinedType(name))
    return type;
  std::vector<std::string> names = known.all(scope_.time());
  names.insert(names.end(), {"Boolean", "Char", "Float32", "Float64"});
  reporter_.rejectUnknown(name, "type", names);
}

// Fairplay's authors describe Input as made of AliceInput and BobInput, and Output likewise.
const Type *Checker::predefinedType(const Name &name) {
  if (name.text == "Char")
    return types_.character();
  if (name.text == "Float32" || name.text == "Float64")
    return types_.floating(name.text == "Float32" ? 32 : 64);
  if (name.text != "Input" && name.text != "Output")
    return nullptr;
  std::vector<std::string> names;
  std::vector<const Type *> fields;
  for (const plan::Party party : {plan::Party::Alice, plan::Party::Bob}) {
    const std::string part = plan::nameOf(party) + name.text;
    if (scope_.file().types.find(part, scope_.time()) != nullptr) {
      names.emplace_back(plan::keyOf(party));
      fields.push_back(namedType({part, name.range}));
    }
  }
  return fields.empty() ? nullptr : withinLimits(types_.structure(names, fields), name.range);
}

const Type *Checker::integerType(const TypeSyntax &syntax) {
  const bool isSigned =
      syntax.kind == TypeSyntax::Kind::Int || syntax.kind == TypeSyntax::Kind::Decimal;
  if (context_.outline)
    return types_.integer(plan::kMaxScalarBits, isSigned);
  Expr width = *syntax.size;
  checkNumber(width);
  const llvm::APInt bits = Folder(context_, "a width").fixed(width);
  if (!bits.isStrictlyPositive() || bits.ugt(plan::kMaxScalarBits))
    reporter_.reject(width.range, messages::kBadWidth, formatExact(bits), plan::kMaxScalarBits);
  return types_.integer(bits.getSExtValue(), isSigned);
}

const Type *Checker::decimalType(const TypeSyntax &syntax) {
  const Type &units = *integerType(syntax);
  return types_.formed(units, Type::Form::Decimal,
                       context_.outline ? plan::kMaxPlaces : placesOf(*syntax.places));
}

const Type *Checker::digestType(const TypeSyntax &syntax) {
  const Type &bits =
      *(context_.outline ? types_.integer(plan::kMaxDigestBits, false) : integerType(syntax));
  if (bits.bits > plan::kMaxDigestBits)
    reporter_.reject(syntax.size->range, messages::kBadWidth, bits.bits, plan::kMaxDigestBits);
  return types_.formed(bits, Type::Form::Digest);
}

const Type *Checker::enumType(const TypeSyntax &syntax) {
  const Type *type = types_.enumeration(distinct(syntax.names));
  std::set<std::string_view> defined;
  for (size_t i = 0; i < syntax.names.size(); ++i)
    if (defined.insert(syntax.names[i].text).second)
      scope_.defineMember(syntax.names[i], {{.type = type, .value = exactOf(i)}});
  return type;
}

const Type *Checker::alphabetType(const TypeSyntax &syntax) {
  const std::string letters = llvm::StringRef(syntax.text).upper();
  const auto visible = [](char letter) { return llvm::isPrint(letter) && letter != ' '; };
  if (letters.empty() || !std::ranges::all_of(letters, visible))
    reporter_.reject(syntax.range, messages::kBadAlphabet);
  for (size_t i = 0; i < letters.size(); ++i)
    if (letters.find(letters[i]) < i)
      reporter_.reject(syntax.range, messages::kRepeatedLetter, letters[i]);
  return types_.alphabet(letters);
}

const Type *Checker::arrayType(const TypeSyntax &syntax) {
  const Type *element = resolve(syntax.parts[0]);
  if (context_.outline)
    return types_.array(element, outlineValue(*syntax.size, scope_).value_or(0), 0);
  const plan::Affine length = lengthOf(*syntax.size);
  const int64_t capacity = std::max<int64_t>(length.range(context_.sizeRanges).high, 0);
  if (capacity > kMaxTypeBits / std::max<int64_t>(element->bits, 1))
    reporter_.reject(syntax.range, messages::kTypeTooLarge, kMaxTypeBits, "bits");
  return types_.array(element, length, capacity);
}

plan::Affine Checker::lengthOf(Expr expr) {
  sawSize_ = false;
  checkNumber(expr);
  plan::Affine length = Folder(context_, "a length").extent(expr);
  if (!length.isConstant() || length.constant() >= 0)
    return length;
  // [N - 1] is empty when N is 0, whether N is fixed or symbolic.
  if (!sawSize_)
    reporter_.reject(expr.range, messages::kNegativeLength, length.constant());
  return 0;
}

const Type *Checker::structType(const TypeSyntax &syntax) {
  std::vector<const Type *> fields;
  fields.reserve(syntax.parts.size());
  for (const TypeSyntax &field : syntax.parts)
    fields.push_back(tryResolve(field));
  if (std::ranges::count(fields, nullptr) > 0)
    throw Rejected{};
  const Type *type = types_.structure(distinct(syntax.names), std::move(fields));
  context_.fields.try_emplace(type, syntax.names);
  return type;
}

const Type *Checker::withinLimits(const Type *type, SourceRange range) {
  if (type->bits > kMaxTypeBits)
    reporter_.reject(range, messages::kTypeTooLarge, kMaxTypeBits, "bits");
  if (type->depth > kMaxTypeDepth)
    reporter_.reject(range, messages::kTypeTooLarge, kMaxTypeDepth, "levels of arrays and structs");
  if (type->nodes > kMaxTypeNodes)
    reporter_.reject(range, messages::kTypeTooLarge, kMaxTypeNodes, "fields, at all levels");
  return type;
}

std::vector<std::string> Checker::distinct(const std::vector<Name> &names) {
  std::map<std::string_view, SourceRange> seen;
  std::vector<std::string> texts;
  for (const Name &name : names) {
    if (const auto [earlier, added] = seen.emplace(name.text, name.range); !added)
      reporter_.redefined(name, earlier->second);
    texts.push_back(name.text);
  }
  return texts;
}

void Checker::requireNumber(const Type &type, SourceRange range) {
  if (type.symbolic)
    Folder(context_, fmt::format("using '{}' as one number", context_.format(type)))
        .rejectSymbolic(symbolicLength(type), range);
  if (type.bits > kMaxNumberBits)
    reporter_.reject(range, messages::kNumberTooLarge, context_.format(type), kMaxNumberBits);
}

Value Checker::constant(const Binding &binding, Expr initializer) {
  const Type *type = binding.type ? resolve(*binding.type) : nullptr;
  if (context_.outline) {
    const bool isNumber =
        type == nullptr || (type->isScalar() && type->kind != Type::Kind::Boolean);
    const std::optional<plan::Affine> value = outlineValue(initializer, scope_);
    return isNumber && value ? Value{affineExpr(*value, types_)} : Value{};
  }
  if (type == nullptr) {
    if (initializer.kind == Expr::Kind::List || initializer.kind == Expr::Kind::Text)
      reporter_.reject(initializer.range, messages::kUntypedTable, binding.name.text);
    Expr probe = initializer;
    check(probe);
    type = probe.type;
  }
  sawSize_ = false;
  Expr value = type->isScalar() ? scalarConstant(initializer, type)
                                : table(binding.name, *type, initializer);
  return {std::move(value), sawSize_};
}

Expr Checker::scalarConstant(Expr &initializer, const Type *type) {
  if (initializer.kind == Expr::Kind::List)
    reporter_.reject(initializer.range, messages::kTableShape, context_.format(*type));
  check(initializer, type);
  if (type->isFloat())
    toFloat(initializer, *type);
  else if (type->hasFraction() || initializer.type->hasFraction())
    toUnits(initializer, *type);
  else if (type->kind != Type::Kind::Exact)
    vetStore(initializer, *type, context_);
  if (!type->isFloat())
    pack(initializer);
  Folder folder(context_, "the value of a constant");
  Expr value = folder.scalar(initializer);
  value.type = type;
  value.range = initializer.range;
  if (type->kind == Type::Kind::Exact)
    return value;
  if (value.kind == Expr::Kind::Size) {
    const plan::Interval values = value.size.range(context_.sizeRanges);
    if (!fitsIn(exactOf(values.low), *type) || !fitsIn(exactOf(values.high), *type))
      folder.rejectSymbolic(value.size, initializer.range);
    return value;
  }
  const bool meansTrue =
      type->kind == Type::Kind::Boolean && value.value.isStrictlyPositive() && value.value.isOne();
  const llvm::APInt stored = wrapExact(value.value, *type);
  if (!fitsIn(value.value, *type) && !meansTrue && !isMeantToWrap(initializer, *type))
    reporter_.error(initializer.range, messages::kConstantWraps, formatExact(value.value),
                    context_.format(*type), formatExact(stored));
  value.value = stored;
  return value;
}

Expr Checker::table(const Name &name, const Type &type, Expr &initializer) {
  if (type.symbolic)
    Folder(context_, "the length of a table").rejectSymbolic(symbolicLength(type), name.range);
  if (type.cells > kMaxTableCells)
    reporter_.reject(name.range, messages::kTypeTooLarge, kMaxTableCells, "values in a table");
  Table built{name.text, &type};
  built.cells.reserve(type.cells);
  appendCells(initializer, type, built.cells);
  return {.kind = Expr::Kind::Table,
          .type = &type,
          .table = &context_.program.tables.emplace_back(std::move(built))};
}

void Checker::appendCells(Expr &initializer, const Type &type, std::vector<llvm::APInt> &cells) {
  Folder folder(context_, "a value in a table");
  if (type.isScalar()) {
    cells.push_back(folder.fixed(scalarConstant(initializer, &type)));
  } else if (initializer.kind == Expr::Kind::Text) {
    appendText(initializer, type, cells);
  } else if (initializer.kind == Expr::Kind::List) {
    const bool isArray = type.kind == Type::Kind::Array;
    const size_t count = isArray ? type.capacity : type.parts.size();
    if (initializer.operands.size() != count)
      reporter_.reject(initializer.range, messages::kTableCount, context_.format(type), count,
                       initializer.operands.size());
    for (size_t i = 0; i < count; ++i)
      appendCells(initializer.operands[i], *type.parts[isArray ? 0 : i], cells);
  } else {
    check(initializer);
    if (initializer.type->layout != type.layout)
      reporter_.reject(initializer.range, messages::kTableShape, context_.format(type));
    vetStore(initializer, type, context_);
    std::ranges::move(folder.cells(initializer), std::back_inserter(cells));
  }
}

void Checker::appendText(const Expr &text, const Type &type, std::vector<llvm::APInt> &cells) {
  if (type.kind != Type::Kind::Array ||
      (type.element().kind != Type::Kind::Char && type.element().kind != Type::Kind::Alphabet))
    reporter_.reject(text.range, messages::kTableShape, context_.format(type));
  if (std::ssize(text.name) != type.capacity)
    reporter_.reject(text.range, messages::kTableCount, context_.format(type), type.capacity,
                     text.name.size());
  for (const char character : text.name) {
    Expr letter{.range = text.range, .number = static_cast<uint8_t>(character)};
    checkLetter(letter, &type.element());
    cells.push_back(letter.value);
  }
}

} // namespace wavegate::frontend
