// Which stages of a mixed run are on shares, and which bits cross between them and the rest.
#pragma once

#include "runtime/schedule/walk.h"

#include <functional>
#include <set>

namespace wavegate::mix {

/// Neighbouring stages of a plan.
struct StageRange {
  size_t first = 0;
  size_t count = 0;
};

/// The ways in which the wavefront that starts at stage `first` may be on shares, besides not at
/// all: only the stages that run ahead of it, if it has such, and then all of it. To change
/// protocol anywhere else would cost a round trip in every slice.
[[nodiscard]] std::vector<StageRange> waysToShare(const plan::Plan &plan, size_t first);

class Border {
public:
  /// `sharedStages` has one of waysToShare(), or nothing, of each wavefront. If not, this fails
  /// with Fault::Peer, since only a peer could have chosen them.
  Border(const plan::Plan &plan, const std::set<size_t> &sharedStages);

  /// For each wavefront, its first stage and how many are on shares.
  [[nodiscard]] std::span<const StageRange> shared() const { return shared_; }
  /// How many bits that each slot of a class writes are needed in the other protocol. Outputs are
  /// needed as labels.
  [[nodiscard]] uint64_t crossingBits(const plan::SlotClass &slots) const;
  /// The same for all slots of these stages.
  [[nodiscard]] uint64_t crossingBits(const schedule::Schedule &schedule, StageRange stages) const;

  /// Gives `visit` the address of each of those bits in some slots, at most `most` at a time, and
  /// fewer only the last time. It is Schedule::kNoLabel for a write outside its store.
  void forEachCrossing(const schedule::Layout &layout, const schedule::WavefrontLayout &slots,
                       size_t most, const std::function<void(std::vector<uint32_t>)> &visit) const;

private:
  const plan::Plan &plan_;
  std::vector<StageRange> shared_;
  std::vector<bool> crosses_; // For each store.
};

} // namespace wavegate::mix
