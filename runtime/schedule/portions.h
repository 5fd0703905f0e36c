// A large job runs in portions, one after another in the same label memory. The first take in the
// entries that stay whole, and the last give out such outputs. Each between them has one range of
// the wavefronts that stream, with just its entries and outputs.
#pragma once

#include "runtime/schedule/cuts.h"

namespace wavegate::schedule {

class Portions {
public:
  /// Null unless they would save much memory. `whole` is surveyed, and outlives them.
  [[nodiscard]] static std::unique_ptr<Portions> find(const Layout &whole);

  [[nodiscard]] size_t count() const { return loads_ + ranges_ + unloads_; }
  [[nodiscard]] uint64_t memoryLabels() const { return memoryLabels_; }
  [[nodiscard]] uint32_t planeLabels(size_t store) const { return stores_[store].planeLabels; }

  [[nodiscard]] bool streams(const StageLayout &stage) const {
    return cuts_.phases[stage.wavefront] == Phase::Streaming;
  }
  /// A stage's domain in a portion, or nothing if it runs in another.
  [[nodiscard]] std::optional<std::vector<plan::Interval>> domainOf(const StageLayout &stage,
                                                                    size_t portion) const;
  /// Sets the stores and the memory of a portion's layout.
  void layOutStores(Layout &layout, size_t portion) const;

private:
  Portions(const Layout &whole, Cuts cuts);

  /// Which wavefronts have slots in a portion, if any do.
  [[nodiscard]] std::optional<Phase> phaseOf(int64_t portion) const;
  /// How many portions move the stores that have this flag and stay whole.
  [[nodiscard]] int64_t portionsToMove(bool StoreLayout::*moves) const;
  /// Lets the ranges start at 0, and counts them.
  void countRanges();
  [[nodiscard]] int64_t mostRanges() const;
  void placeCutStores();
  void placeOtherStores();

  const Layout &whole_;
  Cuts cuts_;
  std::vector<StoreLayout> stores_;
  int64_t loads_ = 0;
  int64_t ranges_ = 0;
  int64_t unloads_ = 0;
  int64_t cutLabels_ = 0; // The stores that are cut lie below this.
  int64_t memoryLabels_ = 0;
};

} // namespace wavegate::schedule
