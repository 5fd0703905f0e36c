#pragma once

#include "runtime/support/error.h"
#include "runtime/values/input.h"
#include "test/unit/values/as_json.h"

#include <bit>

namespace wavegate::values::test {

using plan::Field;
using plan::Type;
using Kind = Type::Kind;
using Fields = std::vector<Field>;

inline const std::vector<std::string> kSizeNames = {"N", "M"};
inline const plan::Affine kN = plan::Affine::variable(0);
inline const plan::Affine kM = plan::Affine::variable(1);

inline Type boolean() { return {}; }
inline Type signedInt(uint32_t bits) { return {.kind = Kind::Int, .bits = bits}; }
inline Type unsignedInt(uint32_t bits) { return {.kind = Kind::UInt, .bits = bits}; }
inline Type character() { return {.kind = Kind::Char, .bits = 8}; }
inline Type colour() { return {.kind = Kind::Enum, .bits = 2, .names = {"Red", "Green", "Blue"}}; }
inline Type alphabet(const std::string &letters) {
  return {.kind = Kind::Alphabet,
          .bits = static_cast<uint32_t>(std::bit_width(letters.size() - 1)),
          .letters = letters};
}
inline Type array(const Type &element, const plan::Affine &length) {
  return {.kind = Kind::Array, .length = length, .parts = {element}};
}
inline Type structure(std::vector<std::string> names, std::vector<Type> parts) {
  return {.kind = Kind::Struct, .names = std::move(names), .parts = std::move(parts)};
}
inline Type inForm(Type type, Type::Form form, uint32_t places = 0) {
  type.form = form;
  type.places = places;
  return type;
}
inline Type decimal(uint32_t bits, uint32_t places) {
  return inForm(signedInt(bits), Type::Form::Decimal, places);
}
inline Type floating(uint32_t bits) { return inForm(unsignedInt(bits), Type::Form::Float); }
inline Type digest(uint32_t bits) { return inForm(unsignedInt(bits), Type::Form::Digest); }
inline Type optional(const Type &value) {
  return inForm(structure({"value", "present"}, {value, boolean()}), Type::Form::Optional);
}
inline Type bounded(const Type &element, const plan::Affine &bound) {
  return inForm(structure({"items", "length"}, {array(element, bound), unsignedInt(32)}),
                Type::Form::Bounded);
}
inline Fields only(const Type &type) { return {{.name = "alice", .type = type}}; }

inline Document document(const std::string &bytes, const InputOptions &options = {}) {
  return Document::fromBytes(bytes, "in", options);
}

/// Reads a document at the sizes that it gives, and writes it out again.
inline std::string echo(const Document &input, const Fields &fields) {
  plan::SizeValues found = inferSizes(input, fields, kSizeNames);
  const std::vector<int64_t> sizes = {found["N"], found["M"]};
  return formatJson(encode(input, fields, kSizeNames, sizes), fields, sizes);
}

/// What echo() gives, or "error: " and the message for a fault in the input.
inline std::string outcome(const std::string &bytes, const Fields &fields,
                           const InputOptions &options = {}) {
  try {
    return echo(document(bytes, options), fields);
  } catch (const Error &error) {
    return fmt::format("{}: {}", error.fault() == Fault::Input ? "error" : "other", error.what());
  }
}

inline std::string outcome(const std::string &bytes, const Type &type,
                           const InputOptions &options = {}) {
  return outcome(bytes, only(type), options);
}

/// The bits of a value without sizes, as '0' and '1', in order.
inline std::string bitsOf(const std::string &bytes, const Fields &fields) {
  std::string text;
  for (const uint8_t bit : encode(document(bytes), fields, {}, {}))
    text += static_cast<char>('0' + bit);
  return text;
}

} // namespace wavegate::values::test
