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

int64_t scalarsOf(const Type &type, std::span<const int64_t> sizes) {
  if (type.kind == Kind::Array)
    return type.lengthAt(sizes) * scalarsOf(type.parts[0], sizes);
  int64_t count = type.isScalar();
  for (const Type &part : type.parts)
    count += scalarsOf(part, sizes);
  return count;
}

class Decoder {
public:
  Decoder(const PackedBits &bits, std::span<const int64_t> sizes) : bits_(bits), sizes_(sizes) {}

  Value next(const Type &type) {
    if (type.isScalar())
      return decodeScalar(type, take(type.bits));
    const bool isArray = type.kind == Kind::Array;
    const size_t count = isArray ? type.lengthAt(sizes_) : type.parts.size();
    if (isText(type)) {
      const uint64_t start = place_;
      if (auto text = spell(type.parts[0], count, take(type.bitCount(sizes_))))
        return {Value::Kind::Text, std::move(*text)};
      place_ = start;
    }
    if (isArray && scalarsOf(type, sizes_) > kMostListedValues)
      return nextLongList(type.parts[0], count);
    Value whole{isArray || type.isTuple ? Value::Kind::List : Value::Kind::Object};
    whole.parts.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      whole.parts.push_back(next(type.parts[isArray ? 0 : i]));
      if (whole.kind == Value::Kind::Object)
        whole.parts.back().name = type.names[i];
    }
    return whole;
  }

private:
  /// Valid until the next call.
  Bits take(size_t count) {
    taken_.resize(count);
    bits_.read(std::exchange(place_, place_ + count), taken_);
    return taken_;
  }

  Value nextLongList(const Type &element, size_t count) {
    const auto json = std::make_shared<std::string>();
    // Enough for integers, so that the text is not copied as it grows.
    json->reserve(count * (element.bitCount(sizes_) / 3 + 3));
    for (size_t i = 0; i < count; ++i) {
      *json += i == 0 ? '[' : ',';
      appendJson(next(element), *json);
    }
    *json += ']';
    return {.kind = Value::Kind::LongList, .json = json};
  }

  const PackedBits &bits_;
  std::span<const int64_t> sizes_;
  uint64_t place_ = 0;
  SecretBits taken_;
};

} // namespace

Value decode(const PackedBits &bits, std::span<const plan::Field> fields,
             std::span<const int64_t> sizes) {
  const Type type = wholeOf(fields).type;
  assert(std::cmp_equal(type.bitCount(sizes), bits.size()));
  return Decoder(bits, sizes).next(type);
}

void appendJson(const Value &value, std::string &text) {
  const bool isObject = value.kind == Value::Kind::Object;
  if (value.kind == Value::Kind::LongList) {
    // With room for what follows it, which would otherwise copy it again.
    text.reserve(text.size() + value.json->size() * 9 / 8);
    text += *value.json;
  } else if (value.kind == Value::Kind::Text) {
    text += nlohmann::json(value.text).dump();
  } else if (!isObject && value.kind != Value::Kind::List) {
    text += value.text;
  } else {
    text += isObject ? '{' : '[';
    for (const Value &part : value.parts) {
      text += &part == value.parts.data() ? "" : ",";
      if (isObject)
        text += nlohmann::json(part.name).dump() + ':';
      appendJson(part, text);
    }
    text += isObject ? '}' : ']';
  }
}

std::string formatJson(const Value &value) {
  std::string text;
  appendJson(value, text);
  return text;
}

} // namespace wavegate::values
