// At which level each gate of a slot runs. Every level of ANDs costs an exchange, so a slice does
// not wait until the one before it is done, but only for the bits that it reads: the low bits of a
// running sum are some slices ahead of its high ones. This is modulo scheduling, or software
// pipelining, and the interval is its initiation interval.
#pragma once

#include "runtime/plan/knowledge.h"

#include <map>

namespace wavegate::share {

/// Whether a gate is an AND that the parties cannot compute on their own.
[[nodiscard]] bool needsPeer(const plan::Gate &gate, std::span<const plan::Origins> nodes);

/// Of stages whose slots start together, again and again: those of a slice, or of a serial pass.
class Timing {
public:
  /// Without `overlaps`, the slots start only when all that they read is stored.
  Timing(const plan::Plan &plan, std::vector<const plan::Stage *> stages, bool overlaps);

  /// The least levels from one start to the next.
  [[nodiscard]] uint32_t interval() const { return interval_; }
  /// For each node of a class's circuit, the level at which it is known. An input is loaded at that
  /// level and no later, or a later slice might have overwritten it.
  [[nodiscard]] std::vector<uint32_t> levelsOf(const plan::Stage &stage,
                                               const plan::SlotClass &slots,
                                               std::span<const plan::Origins> nodes) const;
  /// All classes store a bit at one level, so that writes keep their order.
  [[nodiscard]] uint32_t levelOfWrite(size_t store, uint32_t bit) const {
    return stores_.at(store).levels[bit];
  }

private:
  struct Written {
    const plan::Stage *stage;
    int64_t lag;
    std::vector<uint32_t> levels; ///< For each bit.
  };

  /// Returns whether the levels of the stores settle with this interval.
  bool settle(uint32_t interval);
  bool raiseWrites(const plan::Stage &stage, const plan::SlotClass &slots);
  [[nodiscard]] uint64_t startsBetween(const Written &written, const plan::Stage &stage,
                                       const plan::SlotClass &slots,
                                       const plan::Access &read) const;

  const plan::Plan &plan_;
  std::vector<const plan::Stage *> stages_;
  std::map<size_t, Written> stores_;
  bool carries_ = false; // Some slot may read what another has not yet stored.
  uint32_t interval_ = 0;
};

} // namespace wavegate::share
