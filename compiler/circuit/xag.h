#pragma once

#include "runtime/plan/circuit.h"

#include <llvm/ADT/DenseMap.h>

#include <map>
#include <optional>
#include <span>
#include <vector>

namespace wavegate::circuit {

using plan::Literal;

constexpr Literal kFalse = Literal::constant(false);
constexpr Literal kTrue = Literal::constant(true);

/// How much of some work each source line accounts for.
using LineWeights = std::map<uint32_t, uint64_t>;

/// An XOR-AND graph under construction. Gates fold as they are built, equal gates are built once,
/// and a node comes after those that it reads. Only AND gates cost anything.
class Xag {
public:
  enum class Kind : uint8_t { Constant, Input, Xor, And };

  struct Node {
    Kind kind = Kind::Constant;
    uint32_t line : 24 = 0; ///< Of the source. It fits in what would be padding.
    Literal left;
    Literal right;

    [[nodiscard]] bool isGate() const { return kind == Kind::Xor || kind == Kind::And; }
    [[nodiscard]] plan::GateKind gateKind() const {
      return kind == Kind::And ? plan::GateKind::And : plan::GateKind::Xor;
    }
  };

  [[nodiscard]] const Node &operator[](uint32_t node) const { return nodes_[node]; }
  [[nodiscard]] uint32_t size() const { return nodes_.size(); }

  /// The source line of the gates that are built from now on.
  void setLine(uint32_t line) { line_ = line; }
  /// Deals out the ANDs from node `first` on, which stand for the work of several lines.
  void apportionLines(uint32_t first, const LineWeights &weights);

  Literal addInput();
  Literal makeXor(Literal a, Literal b);
  Literal makeAnd(Literal a, Literal b);
  Literal makeOr(Literal a, Literal b) { return ~makeAnd(~a, ~b); }
  /// These take one AND each.
  Literal makeChoice(Literal condition, Literal ifTrue, Literal ifFalse);
  Literal makeMajority(Literal a, Literal b, Literal c);

private:
  Literal append(Kind kind, Literal left = {}, Literal right = {});
  [[nodiscard]] std::optional<Literal> absorb(Literal a, Literal b) const;

  std::vector<Node> nodes_{1};
  llvm::DenseMap<uint64_t, uint32_t> xors_;
  llvm::DenseMap<uint64_t, uint32_t> ands_;
  uint32_t line_ = 0;
};

/// All the inputs, and the gates that lead to `outputs`. `marked` lists nodes; it becomes the list,
/// in rising order, of the gates that are left of them. `lines` gets each gate's source line.
[[nodiscard]] plan::Circuit liveCircuit(const Xag &xag, std::span<const Literal> outputs,
                                        std::vector<uint32_t> &marked,
                                        std::vector<uint32_t> *lines = nullptr);

} // namespace wavegate::circuit
