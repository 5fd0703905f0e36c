#include "compiler/frontend/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <tuple>

namespace wavegate::frontend {
namespace {

plan::Type::Kind planKind(Type::Kind kind) {
  switch (kind) {
  case Type::Kind::Boolean:
    return plan::Type::Kind::Boolean;
  case Type::Kind::Int:
    return plan::Type::Kind::Int;
  case Type::Kind::UInt:
    return plan::Type::Kind::UInt;
  case Type::Kind::Char:
    return plan::Type::Kind::Char;
  case Type::Kind::Enum:
    return plan::Type::Kind::Enum;
  case Type::Kind::Alphabet:
    return plan::Type::Kind::Alphabet;
  case Type::Kind::Array:
    return plan::Type::Kind::Array;
  default:
    assert(kind == Type::Kind::Struct);
    return plan::Type::Kind::Struct;
  }
}

Type scalar(Type::Kind kind, int64_t bits, bool isSigned) {
  return {.kind = kind, .bits = bits, .isSigned = isSigned};
}

/// Derives the cached figures of an array or struct, in which each part occurs `copies` times.
Type measured(Type type, int64_t copies) {
  type.cells = 0;
  type.isSigned = false;
  type.symbolic = !type.length.isConstant();
  for (const Type *part : type.parts) {
    type.bits += part->bits * copies;
    type.cells += part->cells * copies;
    type.depth = std::max(type.depth, part->depth + 1);
    type.nodes += part->nodes;
    type.symbolic |= part->symbolic;
    if (part->cells * copies > 0)
      type.isSigned = part->isSigned;
  }
  return type;
}

} // namespace

int64_t Type::cellOffset(size_t field) const {
  int64_t offset = 0;
  for (size_t i = 0; i < field; ++i)
    offset += parts[i]->cells;
  return offset;
}

const Type &Type::cellType(int64_t cell) const {
  assert(cell >= 0 && cell < cells);
  if (isScalar())
    return *this;
  if (kind == Kind::Array)
    return element().cellType(cell % element().cells);
  size_t field = 0;
  for (; cell >= parts[field]->cells; ++field)
    cell -= parts[field]->cells;
  return parts[field]->cellType(cell);
}

plan::Type Type::toPlan() const {
  plan::Type result{.kind = planKind(kind),
                    .names = names,
                    .letters = letters,
                    .length = length,
                    .form = form,
                    .places = places};
  if (isScalar())
    result.bits = bits;
  for (const Type *part : parts)
    result.parts.push_back(part->toPlan());
  return result;
}

std::string Type::format(std::span<const std::string> sizeNames) const {
  constexpr size_t kNamesShown = 4;
  switch (form) {
  case Form::Plain:
    break;
  case Form::Decimal:
    return kind == Kind::Exact ? "decimal" : fmt::format("Decimal<{}, {}>", bits, places);
  case Form::Float:
    return fmt::format("Float{}", bits);
  case Form::Digest:
    return fmt::format("Digest<{}>", bits);
  case Form::Optional:
    return element().format(sizeNames) + '?';
  case Form::Bounded:
    return fmt::format("{}[<= {}]", element().element().format(sizeNames),
                       element().length.format(sizeNames));
  }
  switch (kind) {
  case Kind::Exact:
    return "integer";
  case Kind::Boolean:
    return "Boolean";
  case Kind::Char:
    return "Char";
  case Kind::Int:
  case Kind::UInt:
    return fmt::format("{}<{}>", isSigned ? "Int" : "UInt", bits);
  case Kind::Alphabet:
    return fmt::format("alphabet \"{}\"", letters);
  case Kind::Array:
    return fmt::format("{}[{}]", element().format(sizeNames), length.format(sizeNames));
  case Kind::Enum:
  case Kind::Struct:
    break;
  }
  std::string text = kind == Kind::Enum ? "enum {" : "struct {";
  for (size_t i = 0; i < std::min(names.size(), kNamesShown); ++i)
    text +=
        (i > 0 ? ", " : "") + (parts.empty() ? "" : parts[i]->format(sizeNames) + ' ') + names[i];
  return text + (names.size() > kNamesShown ? ", ...}" : "}");
}

bool TypeArena::Order::operator()(const Type *a, const Type *b) const {
  const auto key = [](const Type &type) {
    return std::tie(type.kind, type.bits, type.capacity, type.length, type.parts, type.names,
                    type.letters, type.form, type.places);
  };
  return key(*a) < key(*b);
}

const Type *TypeArena::exact() { return intern({}); }

const Type *TypeArena::boolean() { return intern(scalar(Type::Kind::Boolean, 1, true)); }

const Type *TypeArena::character() { return intern(scalar(Type::Kind::Char, 8, false)); }

const Type *TypeArena::integer(int64_t bits, bool isSigned) {
  return intern(scalar(isSigned ? Type::Kind::Int : Type::Kind::UInt, bits, isSigned));
}

const Type *TypeArena::enumeration(std::vector<std::string> members) {
  // Fairplay's width, which is a bit more than needed when the count is a power of two.
  Type type = scalar(Type::Kind::Enum, std::bit_width(members.size()), false);
  type.names = std::move(members);
  return intern(std::move(type));
}

const Type *TypeArena::alphabet(std::string letters) {
  Type type = scalar(Type::Kind::Alphabet, std::bit_width((letters.size() - 1) | 1), false);
  type.letters = std::move(letters);
  return intern(std::move(type));
}

const Type *TypeArena::array(const Type *element, const plan::Affine &length, int64_t capacity) {
  return intern(measured(
      {.kind = Type::Kind::Array, .parts = {element}, .length = length, .capacity = capacity},
      capacity));
}

const Type *TypeArena::structure(std::vector<std::string> names, std::vector<const Type *> fields) {
  return intern(measured(
      {.kind = Type::Kind::Struct, .names = std::move(names), .parts = std::move(fields)}, 1));
}

const Type *TypeArena::formed(const Type &plain, Type::Form form, uint32_t places) {
  Type type = plain;
  type.form = form;
  type.places = places;
  return intern(std::move(type));
}

const Type *TypeArena::optional(const Type *value) {
  return formed(*structure({"value", "present"}, {value, boolean()}), Type::Form::Optional);
}

const Type *TypeArena::bounded(const Type *array) {
  return formed(*structure({"items", "length"}, {array, integer(32, false)}), Type::Form::Bounded);
}

const Type *TypeArena::intern(Type type) {
  if (const auto known = known_.find(&type); known != known_.end())
    return *known;
  // It is known before its layout is sought, since it may be its own layout.
  Type &added = types_.emplace_back(std::move(type));
  known_.insert(&added);
  added.layout = layoutOf(added);
  return &added;
}

const Type *TypeArena::layoutOf(const Type &type) {
  if (type.kind == Type::Kind::Exact)
    return exact();
  if (type.isScalar())
    return integer(type.bits, type.isSigned);
  if (type.kind == Type::Kind::Array)
    return array(type.element().layout, type.length, type.capacity);
  std::vector<const Type *> layouts = type.parts;
  for (const Type *&part : layouts)
    part = part->layout;
  return structure(std::vector<std::string>(type.parts.size()), std::move(layouts));
}

} // namespace wavegate::frontend
