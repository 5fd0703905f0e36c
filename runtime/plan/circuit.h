#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace wavegate::plan {

/// A node of a circuit, or its inverse. Node 0 is the constant false.
class Literal {
public:
  constexpr Literal() = default;
  constexpr Literal(uint32_t node, bool inverted) : code_(node << 1 | inverted) {}
  [[nodiscard]] static constexpr Literal constant(bool value) { return {0, value}; }

  [[nodiscard]] constexpr uint32_t node() const { return code_ >> 1; }
  [[nodiscard]] constexpr bool inverted() const { return (code_ & 1) != 0; }
  [[nodiscard]] constexpr bool isConstant() const { return node() == 0; }
  [[nodiscard]] constexpr uint32_t code() const { return code_; }
  [[nodiscard]] constexpr Literal invertedIf(bool flip) const {
    return {node(), inverted() != flip};
  }
  constexpr Literal operator~() const { return invertedIf(true); }
  friend constexpr auto operator<=>(Literal, Literal) = default;

private:
  uint32_t code_ = 0;
};

enum class GateKind : uint8_t { Xor, And };

/// Its operands are earlier nodes and never constants, and those of an XOR are not inverted.
struct Gate {
  GateKind kind;
  Literal left;
  Literal right;
  friend bool operator==(const Gate &, const Gate &) = default;
};

constexpr uint32_t kMaxCircuitNodes = 1 << 27;

/// An XOR-AND graph. Its nodes are the constant, then the inputs, then the gates.
struct Circuit {
  uint32_t inputCount = 0;
  std::vector<Gate> gates;
  std::vector<Literal> outputs;

  [[nodiscard]] static Literal input(uint32_t number) { return {number + 1, false}; }
  [[nodiscard]] uint32_t firstGateNode() const { return inputCount + 1; }
  [[nodiscard]] uint32_t nodeCount() const { return firstGateNode() + gates.size(); }
  [[nodiscard]] uint32_t andCount() const;
  /// The most AND gates on any path.
  [[nodiscard]] uint32_t andDepth() const;

  /// Appends a gate, unless an operand is constant. All inputs must exist by then.
  Literal addGate(GateKind kind, Literal left, Literal right);
  friend bool operator==(const Circuit &, const Circuit &) = default;
};

} // namespace wavegate::plan
