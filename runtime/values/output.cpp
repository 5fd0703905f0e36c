#include "runtime/values/output.h"

#include "runtime/values/fraction.h"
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
  if (type.form == Form::Decimal)
    return {Value::Kind::Decimal, formatDecimal(bits, type.places)};
  if (type.form == Form::Float)
    return {Value::Kind::Float, formatFloat(bits)};
  const bool isHexadecimal =
      type.form == Form::Digest ||
      (type.isHexadecimal && (type.kind == Kind::Int || type.kind == Kind::UInt));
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

/// Appends to `text`, and to `inexact` unless that is null.
void write(const Value &value, std::string &text, std::vector<size_t> *inexact) {
  const bool isObject = value.kind == Value::Kind::Object;
  const bool isWord = value.kind == Value::Kind::Float && !isDigit(value.text.back());
  if (inexact != nullptr && (isWord || value.kind == Value::Kind::Decimal))
    inexact->push_back(text.size());
  if (value.kind == Value::Kind::LongList) {
    for (size_t i = 0; inexact != nullptr && i < value.json->inexact.size(); ++i)
      inexact->push_back(text.size() + value.json->inexact[i]);
    // With room for what follows it, which would otherwise copy it again.
    text.reserve(text.size() + value.json->text.size() * 9 / 8);
    text += value.json->text;
  } else if (value.kind == Value::Kind::Text || isWord) {
    text += nlohmann::json(value.text).dump();
  } else if (!isObject && value.kind != Value::Kind::List) {
    text += value.kind == Value::Kind::Null ? std::string_view("null") : value.text;
  } else {
    text += isObject ? '{' : '[';
    for (const Value &part : value.parts) {
      text += &part == value.parts.data() ? "" : ",";
      if (isObject)
        text += nlohmann::json(part.name).dump() + ':';
      write(part, text, inexact);
    }
    text += isObject ? '}' : ']';
  }
}

class Decoder {
public:
  Decoder(const PackedBits &bits, std::span<const int64_t> sizes) : bits_(bits), sizes_(sizes) {}

  Value next(const Type &type) {
    if (type.isScalar())
      return decodeScalar(type, take(type.bits));
    if (type.kind == Kind::Array)
      return nextList(type.parts[0], type.lengthAt(sizes_), isText(type));
    if (type.form == Form::Plain)
      return nextStruct(type);
    const uint64_t start = place_;
    const uint64_t last = start + type.parts[0].bitCount(sizes_);
    const unsigned width = type.parts[1].bits;
    const auto count = static_cast<int64_t>(bitsAt(last, width));
    std::optional<Value> value = type.form == Form::Optional ? nextOptional(type, count != 0, last)
                                                             : nextBounded(type, count, last);
    // The short form must not hide a bit that the run has revealed.
    place_ = value ? last + width : start;
    Value whole = value ? std::move(*value) : nextStruct(type);
    whole.mayVary = true;
    return whole;
  }

private:
  Value nextStruct(const Type &type) {
    Value whole{type.isTuple ? Value::Kind::List : Value::Kind::Object};
    whole.parts.reserve(type.parts.size());
    for (size_t i = 0; i < type.parts.size(); ++i)
      whole.parts.emplace_back(next(type.parts[i])).name = type.isTuple ? "" : type.names[i];
    return whole;
  }

  Value nextList(const Type &element, int64_t count, bool isText) {
    if (isText) {
      const uint64_t start = place_;
      if (auto text = spell(element, count, take(count * element.bits)))
        return {Value::Kind::Text, std::move(*text)};
      place_ = start;
    }
    if (count * scalarsOf(element, sizes_) > kMostListedValues)
      return nextLongList(element, count);
    Value whole{Value::Kind::List};
    whole.parts.reserve(count);
    for (int64_t i = 0; i < count; ++i)
      whole.parts.push_back(next(element));
    return whole;
  }

  /// `end` is that of the value's bits.
  std::optional<Value> nextOptional(const Type &type, bool isPresent, uint64_t end) {
    if (!isPresent)
      return areZero(place_, end) ? std::optional(Value{Value::Kind::Null}) : std::nullopt;
    Value value = next(type.parts[0]);
    return value.kind == Value::Kind::Null ? std::nullopt : std::optional(std::move(value));
  }

  /// `end` is that of the items' bits.
  std::optional<Value> nextBounded(const Type &type, int64_t length, uint64_t end) {
    if (length > itemsOf(type).lengthAt(sizes_) ||
        !areZero(place_ + length * elementOf(type).bitCount(sizes_), end))
      return std::nullopt;
    return nextList(elementOf(type), length, isText(type));
  }

  [[nodiscard]] uint64_t bitsAt(uint64_t first, unsigned count) const {
    return bits_.read(first, count) & ~uint64_t{0} >> (words::kWordBits - count);
  }

  [[nodiscard]] bool areZero(uint64_t first, uint64_t end) const {
    uint64_t any = 0;
    for (; first < end; first += words::kWordBits)
      any |= bitsAt(first, std::min<uint64_t>(end - first, words::kWordBits));
    return any == 0;
  }

  /// Valid until the next call.
  Bits take(size_t count) {
    taken_.resize(count);
    bits_.read(std::exchange(place_, place_ + count), taken_);
    return taken_;
  }

  Value nextLongList(const Type &element, size_t count) {
    const auto json = std::make_shared<WrittenJson>();
    // Enough for integers, so that the text is not copied as it grows.
    json->text.reserve(count * (element.bitCount(sizes_) / 3 + 3));
    for (size_t i = 0; i < count; ++i) {
      json->text += i == 0 ? '[' : ',';
      write(next(element), json->text, &json->inexact);
    }
    json->text += ']';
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

void appendJson(const Value &value, std::string &text) { write(value, text, nullptr); }

Value typedForPython(const Value &value) {
  WrittenJson plain;
  write(value, plain.text, &plain.inexact);
  const std::string_view text = plain.text;
  const auto typed = std::make_shared<WrittenJson>();
  size_t end = 0;
  for (const size_t start : plain.inexact) {
    typed->text += text.substr(end, start - end);
    end = std::min(text.find_first_of(",]}", start), text.size());
    const std::string_view number = text.substr(start, end - start);
    typed->text += number == R"("nan")"    ? "NaN"
                   : number == R"("inf")"  ? "Infinity"
                   : number == R"("-inf")" ? "-Infinity"
                                           : std::string(number) + "E0";
  }
  if (plain.inexact.empty())
    typed->text = std::move(plain.text);
  else
    typed->text += text.substr(end);
  return {.kind = Value::Kind::LongList, .json = typed};
}

std::string formatJson(const Value &value) {
  std::string text;
  appendJson(value, text);
  return text;
}

} // namespace wavegate::values
