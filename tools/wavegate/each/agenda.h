#pragma once

#include "runtime/device/forecast.h"
#include "runtime/protocol/series.h"
#include "tools/wavegate/each/records.h"
#include "tools/wavegate/each/result.h"

#include <deque>

namespace wavegate::each {

/// The pairs of a batch that one process runs, and their plans. Both parties derive the same.
class Agenda {
public:
  struct Request {
    driver::Sizes common;
    plan::ByParty<protocol::SizeTable> tables;
    std::vector<uint8_t> done; ///< For each pair, 1 if it is to be left out; or empty.
    protocol::Share share;
    Fault conflict = Fault::Input; ///< Of two records whose sizes differ.
    /// If given, a failure of this link ends the work.
    const transport::Link *link = nullptr;
  };

  /// The pairs that share a plan, in the order of Alice's records and then of Bob's.
  class Part {
  public:
    explicit Part(std::shared_ptr<const plan::Plan> plan)
        : plan_(std::move(plan)), family_(*plan_) {}

    [[nodiscard]] const plan::Plan &plan() const { return *plan_; }
    [[nodiscard]] size_t size() const { return jobs_.size(); }
    [[nodiscard]] Pair pairOf(size_t job) const { return jobs_[job].records; }
    /// The greatest Schedule::bytesBesideLabels() of a job.
    [[nodiscard]] double mostBytesBesideLabels() const { return mostBytesBesideLabels_; }

    /// Fails if the record does not suit the party's fields.
    [[nodiscard]] SecretBits encodeInput(size_t job, const Records &records) const;
    /// Does that once for each record, so that a bad one shows before any has run.
    void checkInputs(const Records &records) const;
    /// Adds a party's name and output to the result of a job.
    void describe(size_t job, const Records &records, const SecretBits &output,
                  Result &result) const;
    /// Without its inputs and its delivery.
    [[nodiscard]] protocol::Series series();

  private:
    friend class Agenda;
    struct Job {
      Pair records;
      const garble::JobCache::Sizes *sizes;
    };

    std::shared_ptr<const plan::Plan> plan_;
    garble::JobCache family_;
    std::vector<Job> jobs_;
    double mostBytesBesideLabels_ = 0;
  };

  /// Compiles one plan for all sizes; or, if the program needs their values, one for each.
  Agenda(driver::Source &source, const Request &request);
  Agenda(const Agenda &) = delete;
  Agenda &operator=(const Agenda &) = delete;

  /// None is empty.
  [[nodiscard]] std::span<Part *const> parts() const { return ownParts_; }
  [[nodiscard]] uint64_t andGates() const { return andGates_; }
  [[nodiscard]] const device::Load &load() const { return load_; }
  /// Whole lines.
  [[nodiscard]] const std::string &warnings() const { return warnings_; }
  /// One line on what the batch makes public, and who learns which output.
  [[nodiscard]] std::string describeDisclosure() const;
  /// JSON members on the work of this process.
  [[nodiscard]] std::string formatCost() const;

private:
  /// The sizes that some pairs have in common.
  struct Shape {
    driver::Sizes sizes;
    Part *part = nullptr;
    garble::JobCache::Sizes bound; ///< Follows the part's plan.
    garble::JobCache::Need cost{};
  };
  struct Pending {
    Pair records;
    Shape *shape;
  };

  [[nodiscard]] std::vector<Pending> findPending(const driver::Source &source,
                                                 const Request &request);
  [[nodiscard]] Part *compileForAll(driver::Source &source, const Request &request);
  [[nodiscard]] Part &compile(driver::Source &source, const driver::Sizes &sizes,
                              const Request &request);
  void takeShare(const std::vector<Pending> &pending, protocol::Share share);

  Pair counts_;
  std::map<std::string, plan::Interval> ranges_; ///< Of each size and constant, over all pairs.
  std::deque<Shape> shapes_;
  std::deque<Part> parts_;
  std::vector<Part *> ownParts_;
  uint64_t doneBefore_ = 0;
  uint64_t andGates_ = 0;
  device::Load load_;
  std::string warnings_;
};

} // namespace wavegate::each
