#pragma once

#include "runtime/session/protocols.h"
#include "runtime/session/records.h"

#include <deque>

namespace wavegate::session {

/// The jobs that one process runs, and their plans. Both parties derive the same.
class JobList {
public:
  struct Terms {
    Sizes common;
    ByParty<protocol::SizeTable> tables;
    std::vector<uint8_t> done; ///< For each pair, 1 if it is to be left out; or empty.
    protocol::Rank rank;
    uint32_t copies = 1;           ///< Of each job, when preparing.
    Fault conflict = Fault::Input; ///< Of two records whose sizes differ.
    uint32_t tests = 0;            ///< Of active security, for all ranks. Only so many get jobs.

    [[nodiscard]] uint32_t busyRanks() const {
      return tests == 0 ? rank.count : std::min(tests, rank.count);
    }
  };

  /// The jobs that share a plan, in the order of Alice's records and then of Bob's.
  class Part {
  public:
    Part(std::shared_ptr<Source> source, Sizes sizes, std::shared_ptr<const plan::Plan> plan,
         const Means &means);

    [[nodiscard]] const plan::Plan &plan() const { return *plan_; }
    [[nodiscard]] const std::string &digest() const { return digest_; }
    /// For depth, it compiles the program again.
    [[nodiscard]] std::shared_ptr<const plan::Plan> planFor(plan::Goal goal) const {
      return goal == plan::Goal::Size ? plan_ : source_->compile(sizes_, goal).plan;
    }
    /// Its costs divide the jobs among the ranks, each of which may then choose another protocol.
    [[nodiscard]] const std::shared_ptr<protocol::Protocol> &garbled() const { return garbled_; }
    [[nodiscard]] size_t size() const { return jobs_.size(); }
    [[nodiscard]] Pair pairOf(size_t job) const { return jobs_[job].records; }
    [[nodiscard]] const protocol::Sizes &sizesOf(size_t job) const { return *jobs_[job].sizes; }
    /// With no inputs.
    [[nodiscard]] protocol::Jobs jobs() const {
      return {size(), std::bind_front(&Part::sizesOf, this)};
    }

    /// With a fresh mask, if the plan takes one.
    [[nodiscard]] PackedBits encodeInput(size_t job, const Records &records) const;
    /// Adds a party's name and output to the result of a job.
    void describe(size_t job, const Records &records, const PackedBits &output,
                  Result &result) const;

  private:
    friend class JobList;
    struct Job {
      Pair records;
      const protocol::Sizes *sizes;
    };

    std::shared_ptr<Source> source_;
    Sizes sizes_;
    std::shared_ptr<const plan::Plan> plan_;
    std::string digest_;
    std::shared_ptr<protocol::Protocol> garbled_;
    std::vector<Job> jobs_;
  };

  /// Compiles one plan for all sizes; or, if the program needs their values, one for each. After a
  /// stop request it fails as soon as it can.
  JobList(const std::shared_ptr<Source> &source, const Terms &terms, const Means &means,
          const std::stop_token &stop = {});
  JobList(const JobList &) = delete;
  JobList &operator=(const JobList &) = delete;

  /// None is empty.
  [[nodiscard]] std::span<const Part *const> parts() const { return ownParts_; }
  [[nodiscard]] const std::vector<Diagnostic> &warnings() const { return warnings_; }
  /// Encodes each record once, so that a bad one shows before any has run.
  void checkInputs(Records &records, bool peerHasSequence) const;
  [[nodiscard]] Disclosure disclosure(bool isBatch) const;
  /// With no results or figures.
  [[nodiscard]] Outcome outcome(bool isBatch) const;

private:
  /// The sizes that some pairs have in common.
  struct Shape {
    Sizes sizes;
    Part *part = nullptr;
    protocol::Sizes bound; ///< Follows the part's plan.
    plan::Cost cost;
  };
  struct Pending {
    Pair records;
    Shape *shape;
  };

  [[nodiscard]] std::vector<Pending> findPending(const Source &source, const Terms &terms);
  [[nodiscard]] Part *compileForAll(Source &source);
  [[nodiscard]] Part &compile(Source &source, const Sizes &sizes);
  void takeOwn(const std::vector<Pending> &pending, const Terms &terms);

  Means means_;
  std::map<std::string, plan::Interval> ranges_; ///< Of each size and constant, over all pairs.
  std::deque<Shape> shapes_;
  std::deque<Part> parts_;
  std::vector<const Part *> ownParts_;
  Totals totals_;
  std::vector<Diagnostic> warnings_;
};

} // namespace wavegate::session
