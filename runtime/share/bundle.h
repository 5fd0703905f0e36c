#pragma once

#include "runtime/schedule/operand_builder.h"
#include "runtime/share/code.h"
#include "runtime/share/cohort.h"

namespace wavegate::share {

/// The registers of so many lanes stay in a core's cache through a level.
constexpr uint32_t kMaxBundleLanes = 4096;

/// Slots of one class, of any jobs, that go through its levels together.
class Bundle {
public:
  explicit Bundle(const ClassCode &code) : code_(code) {}

  /// Empties it, but keeps its memory.
  void clear();
  /// Takes as many of a run's first slots as fit, in each of the cohort's jobs, and returns how
  /// many. Only before the first advance().
  int64_t add(Cohort &cohort, schedule::OperandBuilder &operands, const schedule::Run &run);
  /// Runs the next level, whose ANDs `gates` must compute before the next call. Returns false after
  /// the last level. `bytes` is room for kMaxBundleLanes, each of which is 0 or 1.
  bool advance(AndGates &gates, uint8_t *bytes);

  [[nodiscard]] uint32_t lanes() const { return lanes_; }
  /// Its memory, which is the same for both parties.
  [[nodiscard]] uint64_t words() const;
  /// The most words() that it had when it was cleared.
  [[nodiscard]] uint64_t capacity() const { return capacity_; }

private:
  /// A run of one cohort.
  struct Strip {
    Cohort *cohort;
    uint32_t slots;
    uint32_t firstOperand;
  };

  /// Neighbouring slots of a strip whose listed addresses are neighbours too.
  struct Span {
    uint32_t address;
    uint16_t firstSlot;
    uint16_t slots;
  };

  /// For the operands that the last strip reads and writes.
  void findSpans(const plan::SlotClass &slots);
  [[nodiscard]] std::span<const Span> spansOf(size_t operand) const {
    return {spans_.data() + spanEnds_[operand], spans_.data() + spanEnds_[operand + 1]};
  }
  void load(const Op &op, uint8_t *bytes) const;
  void loadPublic(const Op &op, uint8_t *bytes) const;
  void store(const Op &op, const uint8_t *bytes) const;

  const ClassCode &code_;
  std::vector<Strip> strips_;
  schedule::OperandLists lists_;
  std::vector<Span> spans_;
  std::vector<uint32_t> spanEnds_ = {0}; // After the 0, one for each operand.
  Words registers_;
  uint64_t capacity_ = 0;
  uint32_t lanes_ = 0;
  uint32_t level_ = 0;
};

} // namespace wavegate::share
