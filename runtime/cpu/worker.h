#pragma once

#include "runtime/cpu/kernels.h"
#include "runtime/cpu/pages.h"
#include "runtime/crypto/label_cipher.h"
#include "runtime/engine/engine.h"

#include <optional>

namespace wavegate::cpu {

/// What all workers of an engine use. Everything that it points to outlives them.
struct Workshop {
  const schedule::Code &code;
  const Kernels &kernels;
  engine::Keys keys;
  Block *memory;
  Block *sharedRegisters;
};

/// Runs bundles on one thread. A register is a row with one label for each lane of the bundle.
class alignas(64) Worker {
public:
  explicit Worker(const Workshop &workshop);

  /// Runs bundle number `bundle` of `job`; `tables` is the batch's buffer.
  void run(const schedule::Batch &batch, const schedule::Job &job, uint32_t bundle, Block *tables);

private:
  using Ops = std::span<const schedule::Op>;

  /// Gates that are gathered at once: a multiple of every kernel's gatesInFlight.
  static constexpr size_t kGathered = 64;

  void runGroup(const schedule::Group &group, Block *tables);
  void load(const schedule::Op &op);
  void store(const schedule::Op &op, const Block *labels);
  void storeOnBorder(const schedule::Op &op, Block *corrections);
  void setPublic(const schedule::Op &op);
  void andRows(schedule::OpKind kind, Ops ops, uint64_t firstGate, Block *tables);
  void andGathered(schedule::OpKind kind, Ops ops, uint64_t firstGate, Block *tables);
  void runGates(const AndGates &gates) const;

  [[nodiscard]] Block *row(uint32_t reg) const { return registers_ + size_t{reg} * lanes_; }
  /// What NOT adds to a label if `inverts` is set, and else zero.
  [[nodiscard]] const Block &flip(uint32_t inverts) const { return *flips_[inverts != 0]; }
  [[nodiscard]] int64_t at(const schedule::Operand &operand, uint32_t lane) const {
    return operand.at(firstLane_ + lane, listed_);
  }
  [[nodiscard]] Block *adjacentLabels(const schedule::Operand &operand, uint32_t bit) const;

  Workshop workshop_;
  Pages ownRegisters_;
  Pages gathered_;
  const Block *flips_[2];
  std::optional<crypto::LabelCipher> labelCipher_;

  // The current bundle.
  const schedule::Job *job_ = nullptr;
  const schedule::Operand *operands_ = nullptr;
  const int64_t *listed_ = nullptr;
  Block *registers_ = nullptr;
  uint32_t firstLane_ = 0;
  uint32_t lanes_ = 0;
  uint64_t laneGates_[schedule::kMaxBundleLanes] = {}; ///< From lane 0's gate number to each one's.
};

} // namespace wavegate::cpu
