// What a type looks like in a file, where an Optional and a Bounded are not structs.
#pragma once

#include "runtime/plan/type.h"

namespace wavegate::values {

using plan::Type;
using Kind = Type::Kind;
using Form = Type::Form;

/// The `T` of a `T?`, or else the type itself.
inline const Type &valueOf(const Type &type) {
  return type.form == Form::Optional ? valueOf(type.parts[0]) : type;
}
/// The `T[n]` of a `T[<= n]`, or else the type itself.
inline const Type &itemsOf(const Type &type) {
  return type.form == Form::Bounded ? type.parts[0] : type;
}
// The results would dangle.
const Type &valueOf(const Type &&) = delete;
const Type &itemsOf(const Type &&) = delete;

/// Whether the type is an array or a Bounded.
inline bool isList(const Type &type) { return itemsOf(type).kind == Kind::Array; }
inline const Type &elementOf(const Type &list) { return itemsOf(list).parts[0]; }
/// A list's element type, or the types of a struct's fields.
inline std::span<const Type> partsOf(const Type &type) { return itemsOf(type).parts; }
/// Whether the type is a struct whose fields a file gives.
inline bool isStruct(const Type &type) {
  return type.kind == Kind::Struct && type.form == Form::Plain;
}

inline bool isText(const Type &type) {
  return isList(type) &&
         (elementOf(type).kind == Kind::Char || elementOf(type).kind == Kind::Alphabet);
}
/// Whether the type is a text or a list of texts.
inline bool takesText(const Type &type) {
  return isText(type) || (isList(type) && isText(elementOf(type)));
}
inline bool fitsCell(const Type &type) { return valueOf(type).isScalar() || isText(valueOf(type)); }
/// Whether a cell of the type holds a number or a truth value. A key may be any word.
inline bool takesDigits(const Type &type) {
  const Type &value = valueOf(type);
  return value.form != Form::Digest &&
         (value.kind == Kind::Int || value.kind == Kind::UInt || value.kind == Kind::Boolean);
}
/// Whether a cell of the type may hold any word, as a title does.
inline bool takesWords(const Type &type) {
  return isText(valueOf(type)) || valueOf(type).form == Form::Digest;
}
/// Whether the type is an enum that has this member.
inline bool isMember(std::string_view name, const Type &type) {
  return valueOf(type).kind == Kind::Enum && std::ranges::count(valueOf(type).names, name) > 0;
}
inline bool takesFraction(const Type &type) {
  return valueOf(type).form == Form::Decimal || valueOf(type).form == Form::Float;
}

} // namespace wavegate::values
