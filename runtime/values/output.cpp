#include "runtime/values/output.h"

#include "runtime/values/integer.h"
#include "runtime/values/readers.h"

#include <nlohmann/json.hpp>

#include <cassert>
#include <utility>

namespace wavegate::values {
namespace {

using Bits = std::span<const uint8_t>;

/// The unsigned value of `bits`, if it is below `limit`.
std::optional<size_t> codeBelow(size_t limit, Bits bits) {
  size_t code = 0;
  for (size_t i = bits.size(); i-- > 0 && code < limit;)
    code = 2 * code + bits[i];
  return code < limit ? std::optional(code) : std::nullopt;
}

/// The text that `count` letters spell, if all have a letter and it can be printed.
std::optional<std::string> spell(const Type &letterType, size_t count, Bits bits) {
  const bool anyByte = letterType.kind == Kind::Char;
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const std::optional<size_t> code =
        codeBelow(anyByte ? 256 : letterType.letters.size(),
                  bits.subspan(i * letterType.bits, letterType.bits));
    if (!code)
      return std::nullopt;
    text += anyByte ? static_cast<char>(*code) : letterType.letters[*code];
  }
  for (size_t at = 0, length = 0; at < text.size(); at += length) {
    length = isSpace(text[at]) ? 1 : printableLength(std::string_view(text).substr(at));
    if (length == 0)
      return std::nullopt;
  }
  return text;
}

Value decodeScalar(const Type &type, Bits bits) {
  if (type.kind == Kind::Boolean)
    return {Value::Kind::Boolean, bits.front() != 0 ? "true" : "false"};
  if (type.kind == Kind::Enum)
    if (const std::optional<size_t> code = codeBelow(type.names.size(), bits))
      return {Value::Kind::Text, type.names[*code]};
  if (type.kind == Kind::Char || type.kind == Kind::Alphabet)
    if (std::optional<std::string> letter = spell(type, 1, bits))
      return {Value::Kind::Text, std::move(*letter)};
  const bool isHexadecimal =
      type.isHexadecimal && (type.kind == Kind::Int || type.kind == Kind::UInt);
  return {isHexadecimal ? Value::Kind::Text : Value::Kind::Integer,
          formatInteger(bits, type.isSigned(), isHexadecimal)};
}

/// Takes its bits from the front of `rest`.
Value decodeNext(const Type &type, Bits &rest, std::span<const int64_t> sizes) {
  const auto take = [&](size_t count) {
    return std::exchange(rest, rest.subspan(count)).first(count);
  };
  if (type.isScalar())
    return decodeScalar(type, take(type.bits));
  const bool isArray = type.kind == Kind::Array;
  const size_t count = isArray ? type.lengthAt(sizes) : type.parts.size();
  if (auto text = isText(type) ? spell(type.parts[0], count, rest) : std::nullopt) {
    take(type.bitCount(sizes));
    return {Value::Kind::Text, std::move(*text)};
  }
  Value whole{isArray || type.isTuple ? Value::Kind::List : Value::Kind::Object};
  whole.parts.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    whole.parts.push_back(decodeNext(type.parts[isArray ? 0 : i], rest, sizes));
    if (whole.kind == Value::Kind::Object)
      whole.parts.back().name = type.names[i];
  }
  return whole;
}

} // namespace

Value decode(const SecretBits &bits, std::span<const plan::Field> fields,
             std::span<const int64_t> sizes) {
  const Type type = wholeOf(fields).type;
  assert(type.bitCount(sizes) == std::ssize(bits));
  Bits rest = bits;
  return decodeNext(type, rest, sizes);
}

std::string formatJson(const Value &value) {
  const bool isObject = value.kind == Value::Kind::Object;
  if (!isObject && value.kind != Value::Kind::List)
    return value.kind == Value::Kind::Text ? nlohmann::json(value.text).dump() : value.text;
  std::string json = isObject ? "{" : "[";
  for (const Value &part : value.parts) {
    json += &part == value.parts.data() ? "" : ",";
    json += isObject ? nlohmann::json(part.name).dump() + ':' + formatJson(part) : formatJson(part);
  }
  return std::move(json) + (isObject ? '}' : ']');
}

} // namespace wavegate::values
