#pragma once

#include "runtime/share/bundle.h"

#include <unordered_map>

namespace wavegate::share {

/// No more slots start while those under way hold this much: 16 MiB. It sets which gates share an
/// exchange, so both parties must have the same.
constexpr uint64_t kStrandWords = 2 << 20;

/// One of `count` even parts of each class's slots, for strands that take one step together.
struct Swath {
  uint32_t number = 0;
  uint32_t count = 1;

  /// Which of a class's slots it has, numbered in the order of the schedule.
  [[nodiscard]] plan::Interval of(int64_t slots) const {
    return {slots * number / count, slots * (number + 1) / count - 1};
  }
};

/// One thread's gates on shares. In each exchange it computes a level of all its slots that are
/// under way, in all of its jobs. The peer has a strand that makes the same calls.
class Strand {
public:
  /// A cohort's slots in a wavefront, or in some of its stages and slices.
  struct Work {
    Cohort *cohort;
    schedule::WavefrontLayout slots;
    Swath swath; ///< There are several only if `slots` is one whole stage.
  };

  /// `report` is told often of the AND gates that were finished since it was last told. It may
  /// throw. The code and the gates outlive this.
  Strand(const Code &code, AndGates &gates, std::function<void(uint64_t andGates)> report,
         uint64_t mostWords = kStrandWords)
      : code_(code), gates_(gates), report_(std::move(report)), mostWords_(mostWords) {}

  /// Returns when everything is stored. All of `work` is of the same wavefront of the plan.
  void run(std::span<const Work> work);

private:
  class Cursor;
  struct ClassBundles {
    size_t stage = 0;
    uint32_t andGates = 0;
    Bundle *filling = nullptr;
    std::vector<std::unique_ptr<Bundle>> idle;
  };
  struct Started {
    std::unique_ptr<Bundle> bundle;
    ClassBundles *home;
    size_t turn; ///< Among those that start with it.
  };

  void startSlots(std::vector<std::unique_ptr<Cursor>> &cursors);
  void gatherStep(Cursor &cursor);
  /// Runs a level of the bundles from `first` on, and puts away those that are done.
  void advance(size_t first);
  void putAway(Started started);

  const Code &code_;
  AndGates &gates_;
  std::function<void(uint64_t)> report_;
  uint64_t mostWords_;
  std::unordered_map<const ClassCode *, ClassBundles> classes_;
  /// In the order of the schedule, so that what is stored at a level can be loaded at that level.
  std::vector<Started> underWay_;
  uint64_t words_ = 0;
  uint64_t idleWords_ = 0;
  uint64_t now_ = 0; // In levels.
  SecretBits bytes_ = SecretBits(kMaxBundleLanes);
};

} // namespace wavegate::share
