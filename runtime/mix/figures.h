// What a plan would cost under each division, and which division should end soonest.
#pragma once

#include "runtime/mix/border.h"
#include "runtime/share/job_cache.h"

namespace wavegate::mix {

/// Each task on shares waits for the link, so it gets more slices than a garbler's. Portions are
/// smaller than in plain garbling, to leave room for the supplies and for a second garbling.
[[nodiscard]] inline schedule::Tiling
tilingOf(const garble::Division &division,
         uint64_t portionLabels = schedule::Tiling().portionLabels) {
  return {.taskScale = division.sharedStages.empty() ? 1 : 4 * share::kTaskScale,
          .portionLabels = portionLabels / (division.hasTurns() ? 4 : 2)};
}

/// The longer turns are those of the faster direction, which also takes the triples' bytes.
[[nodiscard]] inline plan::Party senderOfTriples(const garble::Division &division) {
  return division.turnGates[0] >= division.turnGates[1] ? plan::Party::Alice : plan::Party::Bob;
}

/// Stages of one job that are on shares.
struct SharedPart {
  SharedPart() = default;
  /// Of one wavefront.
  SharedPart(const share::Code &code, const schedule::Schedule &schedule, const Border &border,
             StageRange stages);

  /// Adds stages that run afterwards.
  void append(const SharedPart &later, uint64_t times = 1);
  [[nodiscard]] uint64_t cots() const {
    return load.ands.supplyWords() * ot::kCotsPerWord + crossingBits;
  }

  share::Load load;
  uint64_t andGates = 0;
  uint64_t crossingBits = 0; ///< That become labels.
};

/// A division, with what is expected of it.
struct Pick {
  garble::Division division;
  double seconds = 0; ///< As Protocol::forecast() gives.
  plan::Cost cost{};
};

/// Of a plan and its jobs, of which it lays out only a few.
class Figures {
public:
  /// Fails as a schedule::Schedule does.
  Figures(const plan::Plan &plan, const protocol::Jobs &jobs);

  [[nodiscard]] Pick weigh(const garble::Division &division,
                           const protocol::Setting &setting) const;
  /// Both parties garble, and some stages may be on shares.
  [[nodiscard]] Pick pickTurns(const protocol::Setting &setting) const;
  /// One party garbles. It gives nothing unless that differs from the plain garbling of `usual`: by
  /// stages on shares, or by a garbler whose direction is much faster.
  [[nodiscard]] std::optional<Pick> pickMix(const protocol::Setting &setting,
                                            plan::Party usual) const;
  /// About what each party sends for the hand-overs of all jobs.
  [[nodiscard]] double handOverBytes(const garble::Division &division) const;

private:
  /// One way to run a wavefront of one job.
  struct Way {
    size_t sharedCount = 0; ///< Its first stages.
    SharedPart shared;
    double tableBytes = 0;
    double bitsOfATurn = 0; ///< Handed over at each end of a turn within it.
    double bitsOnce = 0;    ///< Handed over if there are turns, however long they are.
  };
  struct Job {
    std::vector<std::vector<Way>> wavefronts; ///< The first way of each garbles all of it.
    uint64_t count = 1;                       ///< Of the jobs that it stands for.
    uint64_t portions = 1;                    ///< With one garbler.
    double entryBits = 0;
    double outputBits = 0;
    double chainSeconds = 0;
    uint64_t andGates = 0;
  };

  [[nodiscard]] const Way &wayOf(const Job &job, size_t wavefront,
                                 const garble::Division &division) const;
  /// Of all jobs.
  [[nodiscard]] double tableBytesOf(const garble::Division &division) const;
  [[nodiscard]] Pick improve(garble::Division division, const protocol::Setting &setting) const;
  void fitTurns(garble::Division &division, const protocol::Setting &setting) const;

  std::vector<size_t> firstStages_; // Of each wavefront.
  std::vector<Job> samples_;
  size_t jobs_;
};

} // namespace wavegate::mix
