#include "runtime/values/output.h"

#include "runtime/values/integer.h"
#include "runtime/values/letters.h"
#include "runtime/values/lines.h"

#include <cassert>

namespace wavegate::values {
namespace {

using plan::Type;
using Kind = Type::Kind;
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
      scalar(type, take(type.bits));
    else if (type.kind == Kind::Array)
      array(type);
    else if (type.isTuple)
      sequence('[', type.parts.size(), ']', [&](size_t i) { value(type.parts[i]); });
    else
      sequence('{', type.parts.size(), '}',
               [&](size_t i) { member(type.names[i], type.parts[i]); });
  }

  void member(std::string_view name, const Type &type) {
    string(name);
    json_ += ':';
    value(type);
  }

  template <typename WriteItem>
  void sequence(char open, size_t count, char close, WriteItem writeItem) {
    json_ += open;
    for (size_t i = 0; i < count; ++i) {
      if (i > 0)
        json_ += ',';
      writeItem(i);
    }
    json_ += close;
  }

  std::string finish() && {
    assert(rest_.empty());
    return std::move(json_);
  }

private:
  Bits take(size_t count) {
    assert(count <= rest_.size());
    const Bits bits = rest_.first(count);
    rest_ = rest_.subspan(count);
    return bits;
  }

  void array(const Type &type) {
    const Type &element = type.parts.front();
    const size_t length = type.lengthAt(sizes_);
    const Bits start = rest_;
    if (isText(type)) {
      if (const auto text = spell(element, length, take(type.bitCount(sizes_))))
        return string(*text);
      rest_ = start;
    }
    sequence('[', length, ']', [&](size_t) { value(element); });
  }

  void scalar(const Type &type, Bits bits) {
    if (type.kind == Kind::Boolean) {
      json_ += bits.front() != 0 ? "true" : "false";
      return;
    }
    if (type.kind == Kind::Enum)
      if (const std::optional<size_t> code = codeBelow(type.names.size(), bits))
        return string(type.names[*code]);
    if (type.kind == Kind::Char || type.kind == Kind::Alphabet)
      if (const std::optional<std::string> letter = spell(type, 1, bits))
        return string(*letter);
    const Integer integer = Integer::fromBits(bits, type.isSigned());
    if (type.isHexadecimal && (type.kind == Kind::Int || type.kind == Kind::UInt))
      string(integer.hexadecimal((bits.size() + 3) / 4));
    else
      json_ += integer.decimal();
  }

  /// `text` must be printable.
  void string(std::string_view text) {
    constexpr std::string_view kEscaped = "\"\\\n\r\t";
    constexpr std::string_view kEscapes = "\"\\nrt";
    json_ += '"';
    for (const char c : text) {
      const size_t escape = kEscaped.find(c);
      if (escape == std::string_view::npos)
        json_ += c;
      else
        json_ += {'\\', kEscapes[escape]};
    }
    json_ += '"';
  }

  Bits rest_;
  std::span<const int64_t> sizes_;
  std::string json_;
};

} // namespace

std::string formatJson(const SecretBits &bits, std::span<const plan::Field> fields,
                       std::span<const int64_t> sizes) {
  if (fields.empty())
    return "null";
  Writer writer(bits, sizes);
  if (fields.size() == 1)
    writer.value(fields.front().type);
  else
    writer.sequence('{', fields.size(), '}',
                    [&](size_t i) { writer.member(fields[i].name, fields[i].type); });
  return std::move(writer).finish();
}

} // namespace wavegate::values
