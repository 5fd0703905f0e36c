#pragma once

#include "compiler/circuit/xag.h"
#include "runtime/plan/knowledge.h"

namespace wavegate::circuit {

/// A circuit, restated with the same ANDs so that its chains show. A link of a chain is an AND of
/// the form side & (rest ^ earlier link), in which the side and the rest do not wait for that link.
/// Carries, comparisons and runs of choices are all such chains, however they were spelt.
class Chains {
public:
  enum class Kind : uint8_t {
    Input, ///< Or the constant.
    Xor,
    LocalAnd, ///< It needs no peer, and so takes no level.
    Link,
  };

  struct Node {
    Kind kind = Kind::Input;
    uint8_t distance = 0; ///< The XORs on the way to `latest`.
    plan::Origins origins;
    Literal main; ///< The operand that arrives last.
    Literal side;
    uint32_t level = 0;
    uint32_t latest = 0; ///< The last of the nodes whose XOR this is; or itself.
  };

  /// `origins` begins with those of the circuit's constant and inputs.
  Chains(const plan::Circuit &circuit, std::span<const plan::Origins> origins);

  /// The constant and the inputs keep their numbers. Some nodes are dead.
  [[nodiscard]] const Node &operator[](uint32_t node) const { return nodes_[node]; }
  [[nodiscard]] uint32_t size() const { return nodes_.size(); }
  /// What stands for a literal of the circuit.
  [[nodiscard]] Literal copyOf(Literal literal) const {
    return copies_[literal.node()].invertedIf(literal.inverted());
  }

  /// Visits the literals whose XOR is `sum` without its latest node.
  template <typename Visitor>
  void forEachOfRest(Literal sum, Visitor visit) const {
    for (; nodes_[sum.node()].distance > 0; sum = nodes_[sum.node()].main)
      visit(nodes_[sum.node()].side.invertedIf(sum.inverted()));
    visit(Literal::constant(sum.inverted()));
  }

private:
  [[nodiscard]] uint32_t latestOf(Literal literal) const { return nodes_[literal.node()].latest; }
  [[nodiscard]] bool waitForOneLink(Literal a, Literal b) const;
  void putLaterFirst(Literal &a, Literal &b) const;
  Literal append(Kind kind, Literal a, Literal b);
  Literal plainXor(Literal a, Literal b);
  Literal cancel(Literal a, Literal b);
  Literal makeXor(Literal a, Literal b);
  Literal makeAnd(Literal a, Literal b);

  std::vector<Node> nodes_;
  std::vector<Literal> copies_;
  llvm::DenseMap<uint32_t, Literal> twins_; // Of a link: the same with its side inverted.
};

} // namespace wavegate::circuit
