#pragma once

#include "runtime/plan/affine.h"
#include "runtime/plan/party.h"

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace wavegate::plan {

/// The widest scalar, in bits.
constexpr uint32_t kMaxScalarBits = 1 << 16;
/// A Bristol circuit has all of a party's input in one hexadecimal value, so those may be wider.
constexpr uint32_t kMaxHexadecimalBits = 1 << 24;

/// Of a Decimal.
constexpr uint32_t kMaxPlaces = 400;
constexpr uint32_t kMaxDigestBits = 256;

/// The type of an input or an output.
struct Type {
  enum class Kind { Boolean, Int, UInt, Char, Enum, Alphabet, Array, Struct };
  /// What a value stands for in files, where its kind does not tell.
  enum class Form : uint8_t {
    Plain,
    Decimal,  ///< An Int that counts units of 10^-places.
    Float,    ///< A UInt of 32 or 64 bits, which are those of IEEE 754.
    Digest,   ///< A UInt that is a hash of a key of any length.
    Optional, ///< `struct {T value, Boolean present}`. A missing value is zero.
    Bounded,  ///< `struct {T[n] items, UInt<32> length}`. The items from `length` on are zero.
  };

  Kind kind = Kind::Boolean;
  uint32_t bits = 1;              ///< Of a scalar.
  std::vector<std::string> names; ///< An enum's members or a struct's fields.
  std::string letters;        ///< An alphabet's, in upper case; a letter's code is its position.
  Affine length;              ///< An array's, over the sizes. Below zero counts as zero.
  std::vector<Type> parts;    ///< An array's element type, or the types of a struct's fields.
  bool isHexadecimal = false; ///< An integer that is printed as a "0x" string.
  bool isTuple = false;       ///< A struct that is read and printed as a list, without its names.
  Form form = Form::Plain;
  uint32_t places = 0; ///< A Decimal's.

  [[nodiscard]] bool isScalar() const { return kind != Kind::Array && kind != Kind::Struct; }
  [[nodiscard]] bool isSigned() const { return kind == Kind::Boolean || kind == Kind::Int; }
  [[nodiscard]] uint32_t maxBits() const {
    return isHexadecimal ? kMaxHexadecimalBits : kMaxScalarBits;
  }
  [[nodiscard]] int64_t lengthAt(std::span<const int64_t> sizes) const;
  [[nodiscard]] int64_t bitCount(std::span<const int64_t> sizes) const;
  friend bool operator==(const Type &, const Type &) = default;
};

/// One field of a program's Input or Output.
struct Field {
  std::string name;
  Party party = Party::Alice;
  Type type;
  friend bool operator==(const Field &, const Field &) = default;
};

/// The last input of a program that hides its result under random bits, which no file gives. No
/// program can write this name, and no stored plan has it.
constexpr std::string_view kMaskField = "bob's mask";

/// The fields that belong to `party`, in order.
[[nodiscard]] std::vector<Field> fieldsOf(std::span<const Field> fields, Party party);

/// Values of public constants, by name.
using SizeValues = std::map<std::string, int64_t>;

} // namespace wavegate::plan
