#pragma once

#include "compiler/circuit/xag.h"

namespace wavegate::circuit {

/// What each node of a graph gives, in 64 cases side by side.
class NodeValues {
public:
  NodeValues(const Xag &xag, std::span<const uint64_t> inputs) : values_(xag.size()) {
    for (uint32_t node = 1, next = 0; node < xag.size(); ++node) {
      const Xag::Node &gate = xag[node];
      values_[node] = !gate.isGate()                ? inputs[next++]
                      : gate.kind == Xag::Kind::And ? of(gate.left) & of(gate.right)
                                                    : of(gate.left) ^ of(gate.right);
    }
  }

  [[nodiscard]] uint64_t of(Literal literal) const {
    return literal.inverted() ? ~values_[literal.node()] : values_[literal.node()];
  }

private:
  std::vector<uint64_t> values_;
};

} // namespace wavegate::circuit
