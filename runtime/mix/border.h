// Which stages of a divided run are on shares, and which stores are read away from their writer.
#pragma once

#include "runtime/garble/division.h"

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
  /// The division shares one of waysToShare(), or nothing, of each wavefront. If not, this fails
  /// with Fault::Peer, since only a peer could have chosen it.
  Border(const plan::Plan &plan, const garble::Division &division);

  /// For each wavefront, its first stage and how many are on shares.
  [[nodiscard]] std::span<const StageRange> shared() const { return shared_; }
  /// Whether a store may be written in one garbling or on shares, and needed elsewhere. Outputs are
  /// needed in the garbling of the last turn.
  [[nodiscard]] bool crosses(size_t store) const { return crosses_[store]; }
  /// How many bits some stages write to such stores.
  [[nodiscard]] uint64_t crossingBits(const schedule::Schedule &schedule, StageRange stages) const;

private:
  const plan::Plan &plan_;
  std::vector<StageRange> shared_;
  std::vector<bool> crosses_; // For each store.
};

} // namespace wavegate::mix
