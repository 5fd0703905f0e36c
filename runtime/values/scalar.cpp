#include "runtime/values/scalar.h"

#include "runtime/values/integer.h"
#include "runtime/values/letters.h"
#include "runtime/values/lines.h"

#include <algorithm>

namespace wavegate::values {
namespace {

using plan::Type;
using Kind = Type::Kind;

std::string integerTypeName(const Type &type) {
  if (type.kind == Kind::Char)
    return "Char";
  return fmt::format("{}<{}>", type.isSigned() ? "Int" : "UInt", type.bits);
}

void encodeInteger(JsonValue value, const Type &type, const Place &place, SecretBits &bits) {
  if (value.kind() != JsonKind::Number && value.kind() != JsonKind::String)
    refuseKind(value, "an integer", place);
  const std::optional<Integer> integer = Integer::parse(value.text());
  if (!integer)
    place.refuse(value.kind() == JsonKind::Number
                     ? "expected an integer, written without a fraction or an exponent"
                     : "expected an integer: only decimal digits, or 0x and hexadecimal digits");
  if (integer->isNegative() && !type.isSigned())
    place.refuse(fmt::format("the value is negative, but {} is unsigned", integerTypeName(type)));
  const size_t width = integer->width(type.isSigned());
  if (width > type.bits)
    place.refuse(fmt::format("the value needs {}{} bits{}, but {} has {}",
                             width > plan::kMaxScalarBits ? "more than " : "",
                             std::min<size_t>(width, plan::kMaxScalarBits),
                             type.isSigned() ? " with its sign" : "", integerTypeName(type),
                             type.bits));
  integer->appendBits(type.bits, bits);
}

size_t booleanCode(JsonValue value, const Place &place) {
  if (value.kind() != JsonKind::True && value.kind() != JsonKind::False)
    refuseKind(value, "true or false", place);
  return value.kind() == JsonKind::True;
}

size_t memberCode(JsonValue value, const Type &type, const Place &place) {
  if (value.kind() != JsonKind::String)
    refuseKind(value, fmt::format("a member's name ({})", listNames(type.names)), place);
  const auto member = std::ranges::find(type.names, value.text());
  if (member == type.names.end())
    place.refuse(fmt::format("the enum has no such member; it has {}", listNames(type.names)));
  return member - type.names.begin();
}

size_t letterCode(JsonValue value, const Type &type, const Place &place) {
  if (value.kind() != JsonKind::String)
    refuseKind(value, "a string of one letter", place);
  if (value.size() != 1)
    place.refuse(fmt::format("expected one letter of one byte, but found {} bytes", value.size()));
  if (type.kind == Kind::Char)
    return static_cast<uint8_t>(value.text().front());
  const size_t code = type.letters.find(toUpper(value.text().front()));
  if (code == std::string::npos)
    place.refuse(LetterCodes(type).refusal(value.text()));
  return code;
}

} // namespace

void encodeScalar(JsonValue value, const Type &type, const Place &place, SecretBits &bits) {
  if (type.kind == Kind::Boolean)
    appendCode(booleanCode(value, place), type.bits, bits);
  else if (type.kind == Kind::Enum)
    appendCode(memberCode(value, type, place), type.bits, bits);
  else if (type.kind == Kind::Alphabet ||
           (type.kind == Kind::Char && value.kind() != JsonKind::Number))
    appendCode(letterCode(value, type, place), type.bits, bits);
  else
    encodeInteger(value, type, place, bits);
}

std::string listNames(std::span<const std::string> names) {
  constexpr size_t kMostShown = 12;
  std::string text;
  for (const std::string &name : names.first(std::min(names.size(), kMostShown)))
    text += fmt::format("{}\"{}\"", text.empty() ? "" : ", ", name);
  return names.size() > kMostShown ? text + ", ..." : text;
}

void refuseKind(JsonValue value, std::string_view expected, const Place &place) {
  place.refuse(fmt::format("expected {}, but found {}", expected, describe(value.kind())));
}

} // namespace wavegate::values
