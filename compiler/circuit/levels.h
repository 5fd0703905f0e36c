#pragma once

#include "compiler/circuit/xag.h"

namespace wavegate::circuit {

/// The ANDs on the longest path to each node of a graph that is still growing.
class Levels {
public:
  explicit Levels(const Xag &xag) : xag_(xag) {}

  [[nodiscard]] uint32_t of(Literal literal) {
    while (levels_.size() <= literal.node()) {
      const Xag::Node &node = xag_[levels_.size()];
      levels_.push_back(!node.isGate()
                            ? 0
                            : std::max(levels_[node.left.node()], levels_[node.right.node()]) +
                                  (node.kind == Xag::Kind::And));
    }
    return levels_[literal.node()];
  }

  /// For bits that another stage will compute.
  void startAt(std::span<const Literal> bits) {
    for (const Literal bit : bits)
      if (of(bit) != 0)
        levels_[bit.node()] = 0;
  }

private:
  const Xag &xag_;
  std::vector<uint32_t> levels_;
};

} // namespace wavegate::circuit
