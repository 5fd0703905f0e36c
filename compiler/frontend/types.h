#pragma once

#include "runtime/plan/type.h"

#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

namespace wavegate::frontend {

/// The largest type, in bits.
constexpr int64_t kMaxTypeBits = int64_t{1} << 32;
/// The largest array or struct that may be used as a number, and the widest constant, in bits.
constexpr int64_t kMaxNumberBits = int64_t{1} << 20;
/// Limits on Type::depth and Type::nodes.
constexpr unsigned kMaxTypeDepth = 32;
constexpr int64_t kMaxTypeNodes = 10000;

/// A type of the language. A value is a row of scalar *cells*: element 0 or the first field comes
/// first, and every array takes room for its capacity.
struct Type {
  /// Exact is the type of literals and of arithmetic: an integer of any size, never stored.
  enum class Kind { Boolean, Int, UInt, Char, Enum, Alphabet, Array, Struct, Exact };

  /// Only the checker reads a form. It leaves operations on integers, and calls.
  using Form = plan::Type::Form;

  Kind kind = Kind::Exact;
  Form form = Form::Plain;         ///< Exact may be Decimal.
  uint32_t places = 0;             ///< A Decimal's.
  std::vector<std::string> names;  ///< An enum's members or a struct's fields.
  std::string letters;             ///< An alphabet's, in upper case; the position is the code.
  std::vector<const Type *> parts; ///< An array's element type, or the types of a struct's fields.
  plan::Affine length;  ///< An array's, over the symbolic sizes. Below zero counts as zero.
  int64_t capacity = 0; ///< An array's largest length.

  int64_t bits = 0;      ///< With every array at its capacity. Zero for Exact.
  int64_t cells = 1;     ///< With every array at its capacity.
  unsigned depth = 0;    ///< Of nested arrays and structs.
  int64_t nodes = 1;     ///< How many types it takes to write this one out in full.
  bool symbolic = false; ///< Some length in it depends on a symbolic size.
  /// Whether the value, as a number, widens with its top bit: for an array or struct, whether its
  /// last cell does.
  bool isSigned = true;
  /// Equal for two types exactly if they have the same shape, lengths, widths and signs, so that
  /// a copy goes cell by cell.
  const Type *layout = nullptr;

  [[nodiscard]] bool isScalar() const { return kind != Kind::Array && kind != Kind::Struct; }
  [[nodiscard]] bool isFloat() const { return form == Form::Float; }
  [[nodiscard]] bool hasFraction() const { return form == Form::Decimal || isFloat(); }
  [[nodiscard]] const Type &element() const { return *parts.front(); }
  /// The number of cells before a struct's field.
  [[nodiscard]] int64_t cellOffset(size_t field) const;
  /// The scalar type of one cell, below `cells`.
  [[nodiscard]] const Type &cellType(int64_t cell) const;
  /// Not for Exact.
  [[nodiscard]] plan::Type toPlan() const;
  /// As a program would write it, given the names of the symbolic sizes.
  [[nodiscard]] std::string format(std::span<const std::string> sizeNames) const;
};

/// Owns types, one object for each, so that equal types have equal addresses. Moving the arena
/// keeps them valid. The caller keeps widths and sizes within the limits.
class TypeArena {
public:
  TypeArena() = default;
  TypeArena(TypeArena &&) noexcept = default;
  TypeArena &operator=(TypeArena &&) noexcept = default;

  const Type *exact();
  const Type *boolean();
  const Type *character();
  const Type *integer(int64_t bits, bool isSigned);
  const Type *enumeration(std::vector<std::string> members);
  const Type *alphabet(std::string letters);
  const Type *array(const Type *element, const plan::Affine &length, int64_t capacity);
  const Type *structure(std::vector<std::string> names, std::vector<const Type *> fields);
  /// `plain` in another form.
  const Type *formed(const Type &plain, Type::Form form, uint32_t places = 0);
  const Type *floating(int64_t bits) { return formed(*integer(bits, false), Type::Form::Float); }
  const Type *optional(const Type *value);
  const Type *bounded(const Type *array);

private:
  struct Order {
    bool operator()(const Type *a, const Type *b) const;
  };

  const Type *intern(Type type);
  const Type *layoutOf(const Type &type);

  std::deque<Type> types_;
  std::set<const Type *, Order> known_;
};

} // namespace wavegate::frontend
