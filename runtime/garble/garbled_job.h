#pragma once

#include "runtime/garble/class_code.h"
#include "runtime/garble/engine.h"
#include "runtime/garble/scheme.h"
#include "runtime/plan/cost.h"

namespace wavegate::garble {

/// The part of a garbled job that does not depend on the sizes: the code of a plan's joint stages.
struct Assembly {
  Assembly(const plan::Plan &source, const Scheme &chosen);

  const plan::Plan &plan;
  Scheme scheme;
  Code code;
  std::vector<std::vector<ClassCode>> classes; ///< By stage and class.
  /// The stages with a large circuit. It runs one slot at a time, so tiles would gain nothing.
  std::set<size_t> largeStages;
  ChunkCapacity capacity;
};

/// A plan at given sizes, ready to garble or evaluate: its schedule, its code and the numbers of
/// its gates. Both parties derive the same one.
class GarbledJob {
public:
  /// Takes and fails as a schedule::Schedule does.
  GarbledJob(const plan::Plan &plan, std::vector<int64_t> sizes, const Scheme &scheme = {});
  /// Jobs of one assembly can run in one engine.
  GarbledJob(std::shared_ptr<const Assembly> assembly, std::vector<int64_t> sizes);
  GarbledJob(const std::shared_ptr<const GarbledJob> &whole, size_t portion);

  [[nodiscard]] const schedule::Schedule &schedule() const { return schedule_; }
  [[nodiscard]] const Scheme &scheme() const { return assembly_->scheme; }
  [[nodiscard]] const Code &code() const { return assembly_->code; }
  [[nodiscard]] const ClassCode &classCode(size_t stage, size_t slots) const {
    return assembly_->classes[stage][slots];
  }

  /// Whether this garbling has only some of the slots. Its totals and its cost count only those.
  [[nodiscard]] bool isCut() const { return scheme().division.cuts(schedule_); }
  /// Of the garblings of a job, the one with the last turn has them.
  [[nodiscard]] bool hasOutputs() const { return hasOutputs_; }

  /// Every gate's number is below this.
  [[nodiscard]] uint64_t gateNumbers() const { return gateNumbers_; }
  /// Over a stage's indices: the number of a slot's first AND gate. Each position of the domain has
  /// a range of its own in each class, whether or not it belongs to the class.
  [[nodiscard]] const plan::Affine &firstGate(size_t stage, size_t slots) const {
    return firstGates_[stage][slots];
  }

  [[nodiscard]] uint64_t tableBytes() const { return totals_.tableBytes; }
  [[nodiscard]] const Totals &totals() const { return totals_; }
  [[nodiscard]] Totals stageTotals(size_t stage) const;
  /// The bytes that this job adds to a run that is not prepared, without its transfers. Its
  /// messages travel with those of other jobs, so it adds no rounds.
  [[nodiscard]] plan::Cost cost() const;
  /// One for each of the evaluator's entry bits. Their bytes depend on how many the whole run has.
  [[nodiscard]] uint64_t transfers() const { return schedule_.entryBitCount(scheme().evaluator()); }
  /// On a GPU, for the steps and gates that must run one after another.
  [[nodiscard]] double chainSeconds() const;
  [[nodiscard]] Workload workload() const {
    return {code(), assembly_->capacity, schedule_.memoryLabels(), totals_};
  }

  /// Chunks of at most `maxRows` table rows, which is at least kMaxBundleRows or the rows of the
  /// whole job. The stream must not outlive this. Both roles' chunks have the same rows.
  [[nodiscard]] std::unique_ptr<ChunkStream> chunks(uint64_t maxRows, Role role) const;

private:
  void count();
  void numberGates();
  void countOwnSlots();

  std::shared_ptr<const Assembly> assembly_;
  schedule::Schedule schedule_;
  std::vector<std::vector<plan::Affine>> firstGates_;
  int64_t gateNumbers_ = 0;
  Totals totals_;
  std::vector<std::vector<uint64_t>> ownClassSlots_; // By stage and class, if the job is cut.
  bool hasOutputs_ = true;
};

} // namespace wavegate::garble
