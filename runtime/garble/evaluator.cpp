#include "runtime/crypto/random.h"
#include "runtime/garble/players.h"
#include "runtime/garble/table_channels.h"
#include "runtime/support/hex.h"
#include "runtime/support/stopwatch.h"

namespace wavegate::garble {
namespace {

/// The buffers between the link and the disk.
constexpr size_t kDiskBuffers = 4;
constexpr uint64_t kDiskBufferRows = (8 << 20) / sizeof(Block);

class Evaluator final : public protocol::Player {
public:
  Evaluator(const protocol::Run &run, JobCache &cache, const Options &options)
      : run_(run), draft_(options.draft), preparation_(options.preparation), channel_(run.link),
        tables_(run, cache, options) {}

  [[nodiscard]] bool isPrepared() const override { return preparation_ != nullptr; }

  void start() override {
    if (draft_ != nullptr || preparation_ != nullptr) {
      const size_t entries = tables_.entryBits().evaluator;
      sections_.emplace(std::vector<size_t>{blocksForBits(entries), entries});
    }
    if (draft_ != nullptr)
      toStore_ = draft_->reserve(sections_->blocksOfAJob());
    tables_.exchangeStarts();
    if (preparation_ == nullptr) {
      transfers_.emplace(channel_, protocol::firstBlockOf(tables_.id), tables_.liveTransfers);
      tables_.startPartner(nullptr);
      return;
    }
    stored_ = preparation_->secretsOfJobs(sections_->blocksOfAJob());
    tables_.startEngine({preparation_->commonSecret()});
    if (run_.jobs.count == 1)
      holdTables();
    run_.link.send(protocol::kLoaded, {});
  }

  void startDevice() override {
    if (draft_ == nullptr && preparation_ == nullptr)
      tables_.startEngine({tables_.salt});
  }

  size_t agreeOnGroup(size_t first) override { return tables_.agreeOnGroup(first); }

  std::unique_ptr<JobGroup> open(size_t first, size_t count, const SecretBits &bits) override {
    std::unique_ptr<OpenGroup> group = tables_.layOut(first, count);
    if (preparation_ != nullptr)
      receiveStoredLabels(*group, bits);
    else if (draft_ != nullptr)
      chooseAtRandom(*group);
    else
      receiveLabels(*group, bits);
    return group;
  }

  void compute(JobGroup &opened) override {
    auto &group = static_cast<OpenGroup &>(opened);
    if (draft_ != nullptr)
      return storeTables(group);
    tables_.compute(group, [&](const Pipeline &pipeline) {
      TableMask mask(group.maskKeys, tables_.rowsOfAJob());
      if (held_ != nullptr) {
        held_->removeMask(group.maskKeys[0]);
        pipeline.evaluate(*held_);
      } else if (preparation_ != nullptr) {
        DiskChannel channel(*preparation_, std::move(mask));
        pipeline.evaluate(channel);
      } else {
        LinkChannel channel(*tables_.stream, std::move(mask));
        pipeline.evaluate(channel);
      }
    });
  }

  SecretBits close(JobGroup &opened) override {
    if (draft_ != nullptr)
      return {};
    const ByRole<Labels> &active = static_cast<OpenGroup &>(opened).labels;
    SecretBits output(active.evaluator.size());
    SecretVector<std::byte> decoding((output.size() + 7) / 8);
    run_.link.receiveExactly(protocol::kDecoding, decoding);
    run_.link.sendExactly(protocol::kOutputLabels, as_bytes(std::span(active.garbler)));
    for (size_t i = 0; i < output.size(); ++i)
      output[i] = active.evaluator[i].colour() ^ bitAt(decoding, i);
    return output;
  }

  void finish() override {
    tables_.finish([&] {
      if (draft_ != nullptr)
        draft_->finish(hexOf(as_bytes(std::span(tables_.id))), tables_.salt);
    });
  }

private:
  enum Section : uint8_t { kChoices, kChosenRows };

  [[nodiscard]] Labels receive(protocol::MessageType type, size_t count) const {
    Labels labels(count);
    run_.link.receiveExactly(type, as_writable_bytes(std::span(labels)));
    return labels;
  }

  void receiveLabels(OpenGroup &group, const SecretBits &bits) {
    Labels &own = group.labels.evaluator = transfers_->choose(bits);
    for (size_t i = 0; i < bits.size(); ++i)
      own[i] = own[i].withColour(bits[i]);
    if (!seeded_)
      seeded_.emplace(receive(protocol::kInputLabels, 1)[0]);
    const size_t pads = bits.size() - group.entries.evaluator.size();
    group.labels.garbler = seeded_->next(group.entries.garbler.size() + pads);
    group.splitPads();
  }

  void chooseAtRandom(const OpenGroup &group) {
    SecretBits choices(group.entries.evaluator.size());
    const size_t each = choices.size() / group.jobs.size();
    const Labels packed = crypto::randomLabels(group.jobs.size() * blocksForBits(each));
    for (size_t i = 0; i < choices.size(); ++i)
      choices[i] = bitAt(as_bytes(std::span(packed)), packedPlace(i, each));
    sections_->scatter(packed, group, kChoices, toStore_);
    sections_->scatter(transfers_->choose(choices), group, kChosenRows, toStore_);
  }

  void receiveStoredLabels(OpenGroup &group, const SecretBits &bits) {
    Labels flips = sections_->gather(stored_, group, kChoices);
    const std::span<std::byte> bytes = as_writable_bytes(std::span(flips));
    for (size_t i = 0; i < bits.size(); ++i) {
      const size_t place = packedPlace(i, bits.size() / group.jobs.size());
      bytes[place / 8] ^= std::byte{bits[i]} << place % 8;
    }
    // A peer that has already left would only waste the preparation.
    run_.link.check();
    if (group.firstJob == 0)
      preparation_->claim();
    run_.link.sendExactly(protocol::kFlips, bytes);
    group.maskKeys = receive(protocol::kMaskKeys, group.jobs.size());
    group.labels.garbler = receive(protocol::kInputLabels, group.entries.garbler.size());
    Labels &own = group.labels.evaluator = receive(protocol::kTransfer, bits.size());
    std::ranges::transform(own, sections_->gather(stored_, group, kChosenRows), own.begin(),
                           std::bit_xor());
  }

  /// Loads them into a GPU's own memory, if they fit.
  void holdTables() {
    const uint64_t count = tables_.rowsOfAJob();
    held_ = tables_.engine->holdTables(count);
    run_.stats.tablesWereHeld = held_ != nullptr;
    for (uint64_t row = 0; held_ != nullptr && row < count;) {
      run_.link.check();
      const std::span<Block> buffer = tables_.engine->buffer(0);
      const std::span<Block> rows = buffer.first(std::min(buffer.size(), count - row));
      preparation_->readTables(rows);
      held_->write(row, rows);
      tables_.report((row += rows.size()) * sizeof(Block));
    }
  }

  void storeTables(const OpenGroup &group) {
    const Stopwatch watch;
    const uint64_t count = group.jobs.tableBytes() / sizeof(Block);
    const uint64_t start = tables_.stream->completed();
    diskBuffers_.resize(std::min(count, kDiskBuffers * kDiskBufferRows));
    const auto bufferAt = [&](uint64_t row) {
      return std::span(diskBuffers_)
          .subspan(row % diskBuffers_.size(), std::min(kDiskBufferRows, count - row));
    };
    tables_.report(0);
    for (uint64_t posted = 0, stored = 0; stored < count;) {
      for (; posted < std::min(count, stored + diskBuffers_.size()); posted += kDiskBufferRows)
        tables_.stream->post(as_writable_bytes(bufferAt(posted)));
      const std::span<const Block> rows = bufferAt(stored);
      stored += rows.size();
      {
        const ScopedTimer timer(tables_.counts.waitingForLink);
        tables_.stream->wait(start + stored * sizeof(Block));
      }
      draft_->appendTables(rows);
      tables_.report(stored * sizeof(Block));
    }
    tables_.finishGroup(group, watch.seconds());
  }

  const protocol::Run &run_;
  storage::Draft *draft_;
  storage::Preparation *preparation_;
  std::optional<Sections> sections_;
  std::span<Block> toStore_;
  std::span<const Block> stored_;
  HeldTables *held_ = nullptr;
  std::vector<Block> diskBuffers_; // The stream's threads fill them until tables_ is destroyed.
  TransferChannel channel_;
  std::optional<ot::CotReceiver> transfers_;
  std::optional<SeededLabels> seeded_;
  TableRun tables_;
};

} // namespace

std::unique_ptr<protocol::Player> makeEvaluator(const protocol::Run &run, JobCache &cache,
                                                const Options &options) {
  return std::make_unique<Evaluator>(run, cache, options);
}

} // namespace wavegate::garble
