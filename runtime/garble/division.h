// A run whose slots are divided among the two parties' garblings, and shares.
#pragma once

#include "runtime/schedule/walk.h"

#include <set>

namespace wavegate::garble {

/// Both parties must have the same. The default divides nothing.
struct Division {
  std::set<size_t> sharedStages;
  /// About how many AND gates each party garbles in a turn of its own; 0 if it never garbles.
  std::array<uint64_t, 2> turnGates{};
  /// In a division with no shared stages, a job with fewer AND gates has one garbler.
  uint64_t leastCutGates = 0;

  [[nodiscard]] uint64_t gatesOf(plan::Party party) const {
    return turnGates[party == plan::Party::Bob];
  }
  [[nodiscard]] bool hasTurns() const { return turnGates[0] != 0 && turnGates[1] != 0; }
  /// Whether a job's slots are divided, so that it must run alone.
  [[nodiscard]] bool cuts(const schedule::Schedule &schedule) const {
    return !sharedStages.empty() ||
           (hasTurns() && (schedule.totals().andGates >= leastCutGates || schedule.isPortion()));
  }

  friend auto operator<=>(const Division &, const Division &) = default;
};

/// Visits every run of a job, cut where its garbler changes. A stretch is a longest sequence of
/// slots that one party garbles, or that are on shares. The turns are fitted to the job, so that
/// each party has equally many, and follow from the plan and the sizes alone.
class StretchWalker {
public:
  /// `garbler` has every slot of a job that is not cut. The arguments outlive this.
  StretchWalker(const schedule::Schedule &schedule, const Division &division, plan::Party garbler);

  /// Moves to the next run, or returns false after the last.
  bool next();

  [[nodiscard]] const schedule::Run &run() const { return run_; }
  /// Nothing for a run on shares.
  [[nodiscard]] std::optional<plan::Party> garbler() const { return garbler_; }
  /// From 1 on. It stays 0 in a job that is not cut.
  [[nodiscard]] uint64_t stretch() const { return stretch_; }
  /// Stands at the run of which this one is a part.
  [[nodiscard]] const schedule::RunWalker &whole() const { return runs_; }
  /// The party that has garbled the latest slot, or would garble the first.
  [[nodiscard]] plan::Party lastGarbler() const { return lastGarbler_; }

private:
  const schedule::Layout &layout_;
  const Division &division_;
  schedule::RunWalker runs_;
  schedule::Run run_;
  schedule::Run rest_;
  bool isCut_;
  std::optional<plan::Party> garbler_;
  plan::Party lastGarbler_;
  uint64_t stretch_ = 0;
  // In garbled AND gates: those before `rest_`, a turn of each party, and Alice's part of that.
  uint64_t gatesBefore_ = 0;
  uint64_t period_ = 1;
  uint64_t alicesPart_ = 0;
};

} // namespace wavegate::garble
