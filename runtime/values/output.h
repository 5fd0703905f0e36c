#pragma once

#include "runtime/plan/type.h"
#include "runtime/support/packed_bits.h"

#include <span>
#include <string>

namespace wavegate::values {

/// A list with more scalars than this is a LongList, since a Value for each would take gigabytes.
constexpr int64_t kMostListedValues = 1 << 18;

/// JSON that is written already.
struct WrittenJson {
  std::string text;
  std::vector<size_t> inexact; ///< Where each Decimal starts, and each Float that is a string.
};

/// An output, or a part of one.
struct Value {
  enum class Kind : uint8_t {
    Boolean,
    Integer,
    Text,
    List,
    Object,
    LongList,
    Null,
    Decimal,
    Float
  };

  Kind kind = Kind::List;
  /// "true" or "false", the decimal digits of a number of any width, "inf", "-inf", "nan", or
  /// printable UTF-8.
  std::string text;
  std::string name; ///< Of a member of an object.
  std::vector<Value> parts;
  std::shared_ptr<WrittenJson> json; ///< All that a LongList has. Copies share it.
  bool mayVary = false; ///< It is of an Optional or a Bounded, whose kind follows from its bits.
};

/// One party's outputs: the bare value of one field, or an object of several. `bits` must hold
/// exactly the bits of `fields`, of which there is at least one.
[[nodiscard]] Value decode(const PackedBits &bits, std::span<const plan::Field> fields,
                           std::span<const int64_t> sizes);

/// Compact JSON. Integers are bare numbers at any width, so a JSON library that holds them in 64
/// bits would round them: splice this text in, do not parse it.
[[nodiscard]] std::string formatJson(const Value &value);
void appendJson(const Value &value, std::string &text);

/// A value that is only to be printed, in JSON from which Python gets each number's type: a Decimal
/// ends in "E0", as no other number does, and the Floats Infinity, -Infinity and NaN are bare.
[[nodiscard]] Value typedForPython(const Value &value);

} // namespace wavegate::values
