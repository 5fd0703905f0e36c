// The two roles of a garbled run, and what they have in common.
//
// In a prepared run the evaluator's labels come from transfers on random bits r. The garbler has
// rows Q, and the evaluator T = Q ⊕ r·Δ. For its input y it sends the flip e = y ⊕ r, and gets
// Q ⊕ W0 ⊕ e·Δ, where W0 is the wire's label for 0; Q ⊕ W0 is the wire's pad. W0 is drawn on its
// own, or the answer would show Δ. T ⊕ the answer is then the label of y.
#pragma once

#include "runtime/crypto/prg.h"
#include "runtime/garble/garbling.h"
#include "runtime/garble/job_group.h"
#include "runtime/garble/pipeline.h"
#include "runtime/garble/start.h"
#include "runtime/ot/cot.h"
#include "runtime/transport/stream.h"

namespace wavegate::garble {

using Labels = SecretVector<Block>;

template <typename T>
struct ByRole {
  T garbler;
  T evaluator;
};

[[nodiscard]] std::unique_ptr<protocol::Player>
makeGarbler(const protocol::Run &run, JobCache &cache, const Options &options);
[[nodiscard]] std::unique_ptr<protocol::Player>
makeEvaluator(const protocol::Run &run, JobCache &cache, const Options &options);

/// Carries oblivious transfer on the control connection.
class TransferChannel final : public ot::Channel {
public:
  explicit TransferChannel(transport::Link &link) : link_(link) {}
  void send(std::span<const std::byte> message) override {
    link_.sendExactly(protocol::kTransfer, message);
  }
  void receive(std::span<std::byte> message) override {
    link_.receiveExactly(protocol::kTransfer, message);
  }

private:
  transport::Link &link_;
};

/// The evaluator's labels of the garbler's entries in a live run, which both sides draw from a seed
/// that serves nothing else. They have colour 0.
class SeededLabels {
public:
  explicit SeededLabels(const Block &seed) : stream_(seed) {}
  [[nodiscard]] Labels next(size_t count);

private:
  crypto::Prg stream_;
};

struct OpenGroup final : protocol::Player::JobGroup {
  OpenGroup(size_t first, garble::JobGroup group) : firstJob(first), jobs(std::move(group)) {}

  /// Moves the labels beyond the entries into `pads`.
  void splitPads();

  size_t firstJob;
  garble::JobGroup jobs;
  ByRole<std::vector<uint32_t>> entries;
  /// This side's labels of the entries or, once they are computed, of the outputs.
  ByRole<Labels> labels;
  /// The labels of any bits that open() got beyond the entries. Both sides have equally many.
  ByRole<Labels> pads;
  const crypto::Delta *delta = nullptr; ///< On the garbler's side of a live run.
  Labels maskKeys;                      ///< One for each job, if its tables are stored.
};

/// A side's stored secrets of each job: sections, whose lengths are the same for every job.
class Sections {
public:
  explicit Sections(std::vector<size_t> lengths) : lengths_(std::move(lengths)) {}

  [[nodiscard]] size_t blocksOfAJob() const { return blocksBefore(lengths_.size()); }
  /// One section of each of a group's jobs, one after another.
  [[nodiscard]] Labels gather(std::span<const Block> secrets, const OpenGroup &group,
                              size_t section) const;
  void scatter(std::span<const Block> blocks, const OpenGroup &group, size_t section,
               std::span<Block> secrets) const;

private:
  [[nodiscard]] size_t blocksBefore(size_t section) const;

  std::vector<size_t> lengths_;
};

/// The blocks that hold one bit for each of `count` wires.
[[nodiscard]] inline size_t blocksForBits(size_t count) { return (count + 127) / 128; }
/// Of wire `wire` in a group whose jobs have `each` wires, and each start a block of their own.
[[nodiscard]] inline size_t packedPlace(size_t wire, size_t each) {
  return wire / each * 128 * blocksForBits(each) + wire % each;
}
[[nodiscard]] inline uint8_t bitAt(std::span<const std::byte> packed, size_t place) {
  return static_cast<uint8_t>(packed[place / 8]) >> place % 8 & 1;
}

/// The engine, the table stream and the groups of one side.
class TableRun {
public:
  TableRun(const protocol::Run &run, JobCache &cache, const Options &options);

  /// Fails unless the peer starts the same run. Unless that is prepared, it starts opening the data
  /// connections; if it is, it selects the jobs to spend.
  void exchangeStarts();
  void startPartner(const crypto::Delta *delta) const;
  void startEngine(const Keys &keys);
  [[nodiscard]] size_t agreeOnGroup(size_t first);
  [[nodiscard]] std::unique_ptr<OpenGroup> layOut(size_t first, size_t count);
  /// Takes the group from the labels of its entries to those of its outputs.
  void compute(OpenGroup &group, const std::function<void(const Pipeline &)> &moveTables);
  /// Sizes later groups by how long this one took.
  void finishGroup(const OpenGroup &group, double seconds);
  void report(uint64_t bytesOfGroup) const {
    run_.progress(bytesDone_ + bytesOfGroup, tableBytes_);
  }
  /// Compares time sheets. The evaluator commits first, and is told once the garbler has too.
  void finish(const std::function<void()> &commit);

  /// The entries and the outputs of the first job, by role.
  [[nodiscard]] ByRole<size_t> entryBits() const;
  [[nodiscard]] ByRole<size_t> outputBits() const;
  [[nodiscard]] uint64_t rowsOfAJob() const { return first_->tableBytes() / sizeof(Block); }

  // These hold once the starts are exchanged.
  Block salt{};
  protocol::SessionId id{};   ///< Covers the agreement and both starts.
  uint64_t liveTransfers = 0; ///< Of all the jobs, or 0 unless silent OT may serve them.
  PipelineStats counts{};
  std::unique_ptr<Engine> engine;
  std::optional<transport::Stream> stream; ///< It uses the engine's buffers, so it ends first.

private:
  [[nodiscard]] uint32_t countJobs(size_t first, uint64_t bytes) const;
  [[nodiscard]] TimeSheet ownSheet() const;

  const protocol::Run &run_;
  JobCache &cache_;
  const Options &options_;
  const ByRole<plan::Party> parties_;
  const Role role_;
  const std::shared_ptr<const GarbledJob> first_;
  Workload workload_;
  uint64_t tableBytes_ = 0;
  uint64_t bytesDone_ = 0;
  uint64_t nextGate_ = 0;
  std::atomic<uint64_t> wantedBytes_;
};

} // namespace wavegate::garble
