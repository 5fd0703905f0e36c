// A plan's circuits as one party runs them on shares.
//
// Of a wire that a party knows, that party's share is the value and the other's is 0. Both hold
// the value of a public wire. Where one meets a share, Alice alone adds it, and she alone applies
// NOT to a wire that nobody knows. The parties' code differs in nothing else.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/share/and_gates.h"

namespace wavegate::share {

enum class OpKind : uint8_t {
  Load,     ///< reg = memory at bit `right` of operand `left`.
  Public,   ///< reg = bit `right` of the public value of operand `left`.
  Xor,      ///< reg = register `left` XOR register `right`.
  LocalAnd, ///< reg = register `left` AND register `right`, with no word to the peer.
  And,      ///< An AND through AndGates. Its result comes at the start of the next level.
  Store,    ///< Memory at bit `right` of operand `left` = reg.
};

/// Register 0 is zero. An op's result never has the register of one of its operands.
struct Op {
  OpKind kind;
  AndKind andKind = AndKind::Shared;
  bool flipsLeft = false; ///< For a Store, it flips what is stored.
  bool flipsRight = false;
  uint32_t reg = 0;
  uint32_t left = 0;
  uint32_t right = 0;
};

/// The ops between two exchanges. Those of kind And come last.
struct Level {
  uint32_t firstOp = 0;
  uint32_t firstAnd = 0;
  uint32_t end = 0;
};

struct ClassCode {
  std::vector<Op> ops;
  std::vector<Level> levels; ///< The last has no And.
  uint32_t registers = 1;
  uint32_t moves = 0; ///< The ops that move bits to or from registers.
  AndCounts ands;

  [[nodiscard]] uint32_t depth() const { return levels.size() - 1; }
};

struct StageCode {
  std::vector<ClassCode> classes;
  /// See Timing. It counts the passes of a serial stage, and otherwise slices.
  uint32_t interval = 0;
  /// Its wavefront has a serial stage, so only that stage's passes overlap.
  bool waitsForEachStep = false;
};

/// For each stage; those that a party computes alone have no classes.
using Code = std::vector<StageCode>;

[[nodiscard]] Code assemble(const plan::Plan &plan, plan::Party party);

} // namespace wavegate::share
