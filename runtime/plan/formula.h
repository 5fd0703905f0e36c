#pragma once

#include "runtime/plan/affine.h"

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace wavegate::plan {

using Table = std::vector<int64_t>;

/// The index of a read that must not happen: it lies outside every store.
constexpr int64_t kNowhere = -(int64_t{1} << 62);

/// A public value, as a function of the sizes and indices. Arithmetic is on 64-bit two's
/// complement numbers, wraps, and is defined for all operands.
struct Formula {
  enum class Op : uint8_t {
    Term,   ///< `term`.
    Lookup, ///< Entry a of table `immediate`, or 0 outside it.
    Signed, ///< The low `immediate` bits of a, from 1 to 64, as a signed number.
    Add,
    Subtract,
    Multiply,
    Divide,    ///< Truncates; a / 0 is 0.
    Remainder, ///< a % 0 is a.
    And,
    Or,
    Xor,
    ShiftLeft,  ///< An amount below 0 counts as 0.
    ShiftRight, ///< Rounds down.
    Equal,      ///< -1 if true, else 0.
    Less,       ///< -1 if true, else 0.
    Select,     ///< b if a is not 0, else c.
  };

  struct Node {
    Op op = Op::Term;
    std::array<uint32_t, 3> operands{}; ///< a, b and c: earlier nodes.
    uint32_t immediate = 0;
    Affine term;
    friend auto operator<=>(const Node &, const Node &) = default;
  };

  /// The last one is the result.
  std::vector<Node> nodes;

  Formula() = default;
  Formula(Affine term) : nodes{{.term = std::move(term)}} {}

  /// The formula as an affine expression, or null if it is more than that.
  [[nodiscard]] const Affine *affine() const {
    return nodes.size() == 1 ? &nodes[0].term : nullptr;
  }
  /// The node that gives an index wherever that is not kNowhere.
  [[nodiscard]] size_t unguarded() const;
  /// That index as an affine expression, or null.
  [[nodiscard]] const Affine *unguardedAffine() const;
  /// Bit k is set if the variable `first` + k appears.
  [[nodiscard]] unsigned variablesFrom(size_t first) const;
  [[nodiscard]] int64_t evaluate(std::span<const int64_t> variables,
                                 std::span<const Table> tables) const;
  friend auto operator<=>(const Formula &, const Formula &) = default;
};

[[nodiscard]] size_t operandCount(Formula::Op op);
[[nodiscard]] bool hasImmediate(Formula::Op op);
[[nodiscard]] std::string_view nameOf(Formula::Op op);
[[nodiscard]] std::optional<Formula::Op> formulaOpNamed(std::string_view name);

} // namespace wavegate::plan
