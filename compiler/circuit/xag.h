#pragma once

#include "runtime/plan/circuit.h"

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <vector>

namespace wavegate::circuit {

using plan::Literal;

constexpr Literal kFalse = Literal::constant(false);
constexpr Literal kTrue = Literal::constant(true);

/// An XOR-AND graph under construction. Gates fold as they are built, equal gates are built once,
/// and a node comes after those that it reads. Only AND gates cost anything.
class Xag {
public:
  enum class Kind : uint8_t { Constant, Input, Xor, And };

  struct Node {
    Kind kind = Kind::Constant;
    Literal left;
    Literal right;

    [[nodiscard]] bool isGate() const { return kind == Kind::Xor || kind == Kind::And; }
    [[nodiscard]] plan::GateKind gateKind() const {
      return kind == Kind::And ? plan::GateKind::And : plan::GateKind::Xor;
    }
  };

  [[nodiscard]] const Node &operator[](uint32_t node) const { return nodes_[node]; }
  [[nodiscard]] uint32_t size() const { return nodes_.size(); }

  Literal addInput();
  Literal makeXor(Literal a, Literal b);
  Literal makeAnd(Literal a, Literal b);
  Literal makeOr(Literal a, Literal b) { return ~makeAnd(~a, ~b); }
  /// These take one AND each.
  Literal makeChoice(Literal condition, Literal ifTrue, Literal ifFalse);
  Literal makeMajority(Literal a, Literal b, Literal c);

private:
  Literal append(Node node);
  [[nodiscard]] std::optional<Literal> absorb(Literal a, Literal b) const;

  std::vector<Node> nodes_{1};
  llvm::DenseMap<uint64_t, uint32_t> xors_;
  llvm::DenseMap<uint64_t, uint32_t> ands_;
};

} // namespace wavegate::circuit
