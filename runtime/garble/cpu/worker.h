#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/device/cpu/pages.h"
#include "runtime/garble/cpu/kernels.h"
#include "runtime/garble/engine.h"

#include <optional>

namespace wavegate::garble::cpu {

/// What all workers of an engine use. Everything that it points to outlives them.
struct WorkerContext {
  const Code &code;
  const Kernels &kernels;
  Keys keys;
  Block *memory;
  Block *sharedRegisters;
};

/// Runs bundles on one thread. A register is a row with one label for each lane of the bundle.
class alignas(64) Worker {
public:
  explicit Worker(const WorkerContext &context);

  /// Runs bundle number `bundle` of `strip`; `tables` is the chunk's buffer.
  void run(const Chunk &chunk, const Strip &strip, uint32_t bundle, Block *tables);

private:
  using Ops = std::span<const Op>;

  /// Gates that are gathered at once: a multiple of every kernel's gatesInFlight.
  static constexpr size_t kGathered = 64;

  void runGroup(const OpGroup &group, Block *tables);
  void load(const Op &op);
  void store(const Op &op, const Block *labels);
  void storeOnBorder(const Op &op, Block *corrections);
  void setPublic(const Op &op);
  void andRows(OpKind kind, Ops ops, uint64_t firstGate, Block *tables);
  void andGathered(OpKind kind, Ops ops, uint64_t firstGate, Block *tables);
  void runGates(const AndGates &gates) const;

  [[nodiscard]] Block *row(uint32_t reg) const { return registers_ + size_t{reg} * lanes_; }
  /// What NOT adds to a label if `inverts` is set, and else zero.
  [[nodiscard]] const Block &flip(uint32_t inverts) const { return *flips_[inverts != 0]; }
  [[nodiscard]] int64_t at(const schedule::Operand &operand, uint32_t lane) const {
    return operand.at(firstLane_ + lane, listed_);
  }
  [[nodiscard]] Block *adjacentLabels(const schedule::Operand &operand, uint32_t bit) const;

  WorkerContext context_;
  Pages ownRegisters_;
  Pages gathered_;
  const Block *flips_[2];
  /// Turns the name of a wire into its assigned label. Two wires with one name would give the
  /// evaluator the offset.
  std::optional<crypto::Aes> labelCipher_;

  // The current bundle.
  const Strip *strip_ = nullptr;
  const schedule::Operand *operands_ = nullptr;
  const int64_t *listed_ = nullptr;
  Block *registers_ = nullptr;
  uint32_t firstLane_ = 0;
  uint32_t lanes_ = 0;
  uint64_t laneGates_[kMaxBundleLanes] = {}; ///< From lane 0's gate number to each one's.
};

} // namespace wavegate::garble::cpu
