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

bool isPrintable(std::string_view text) {
  while (!text.empty()) {
    const size_t length = isSpace(text.front()) ? 1 : printableLength(text);
    if (length == 0)
      return false;
    text.remove_prefix(length);
  }
  return true;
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
  return isPrintable(text) ? std::optional(std::move(text)) : std::nullopt;
}

class Writer {
public:
  Writer(Bits bits, std::span<const int64_t> sizes) : rest_(bits), sizes_(sizes) {}

  void value(const Type &type) {
    if (type.isScalar())
      return scalar(type, take(type.bits));
    const bool isArray = type.kind == Kind::Array;
    const size_t count = isArray ? type.lengthAt(sizes_) : type.parts.size();
    if (const auto text = isText(type) ? spell(type.parts[0], count, rest_) : std::nullopt) {
      take(type.bitCount(sizes_));
      return string(*text);
    }
    const bool hasKeys = !isArray && !type.isTuple;
    json += hasKeys ? '{' : '[';
    for (size_t i = 0; i < count; ++i) {
      json += i > 0 ? "," : "";
      if (hasKeys) {
        string(type.names[i]);
        json += ':';
      }
      value(type.parts[isArray ? 0 : i]);
    }
    json += hasKeys ? '}' : ']';
  }

  std::string json;

private:
  Bits take(size_t count) { return std::exchange(rest_, rest_.subspan(count)).first(count); }

  void scalar(const Type &type, Bits bits) {
    if (type.kind == Kind::Boolean) {
      json += bits.front() != 0 ? "true" : "false";
      return;
    }
    if (type.kind == Kind::Enum)
      if (const std::optional<size_t> code = codeBelow(type.names.size(), bits))
        return string(type.names[*code]);
    if (type.kind == Kind::Char || type.kind == Kind::Alphabet)
      if (const std::optional<std::string> letter = spell(type, 1, bits))
        return string(*letter);
    if (type.isHexadecimal && (type.kind == Kind::Int || type.kind == Kind::UInt))
      return string(formatInteger(bits, type.isSigned(), true));
    json += formatInteger(bits, type.isSigned(), false);
  }

  /// `text` must be printable.
  void string(std::string_view text) { json += nlohmann::json(text).dump(); }

  Bits rest_;
  std::span<const int64_t> sizes_;
};

} // namespace

std::string formatJson(const SecretBits &bits, std::span<const plan::Field> fields,
                       std::span<const int64_t> sizes) {
  if (fields.empty())
    return "null";
  const Type type = wholeOf(fields).type;
  assert(type.bitCount(sizes) == std::ssize(bits));
  Writer writer(bits, sizes);
  writer.value(type);
  return std::move(writer.json);
}

} // namespace wavegate::values
