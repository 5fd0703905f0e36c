#include "runtime/crypto/random.h"
#include "runtime/garble/players.h"
#include "runtime/garble/table_channels.h"
#include "runtime/support/hex.h"

namespace wavegate::garble {
namespace {

/// Gives every label colour 0, as OpKind asks of the side that does not know the bit.
Labels withoutColours(Labels labels) {
  for (Block &label : labels)
    label = label.withColour(0);
  return labels;
}

class Garbler final : public protocol::Player {
public:
  Garbler(const protocol::Run &run, JobCache &cache, const Options &options)
      : link_(run.link), draft_(options.draft), preparation_(options.preparation),
        channel_(run.link), tables_(run, cache, options) {}

  [[nodiscard]] bool isPrepared() const override { return preparation_ != nullptr; }

  void start() override {
    if (draft_ != nullptr || preparation_ != nullptr) {
      const ByRole<size_t> entries = tables_.entryBits();
      const ByRole<size_t> outputs = tables_.outputBits();
      sections_.emplace(std::vector<size_t>{1, entries.garbler, entries.evaluator, outputs.garbler,
                                            outputs.evaluator});
    }
    if (draft_ != nullptr)
      toStore_ = draft_->reserve(sections_->blocksOfAJob());
    tables_.exchangeStarts();
    if (preparation_ != nullptr) {
      stored_ = preparation_->secretsOfJobs(sections_->blocksOfAJob());
      delta_.emplace(crypto::Delta::Stored{preparation_->commonSecret()});
      link_.receiveExactly(protocol::kLoaded, {});
      return;
    }
    labelKey_ = crypto::randomLabels(1);
    transfers_.emplace(channel_, delta_.emplace(), protocol::firstBlockOf(tables_.id),
                       tables_.liveTransfers);
    tables_.startPartner(&*delta_);
  }

  void startDevice() override {
    if (preparation_ == nullptr)
      tables_.startEngine({tables_.salt, &*delta_, labelKey_.data()});
  }

  size_t agreeOnGroup(size_t first) override { return tables_.agreeOnGroup(first); }

  std::unique_ptr<JobGroup> open(size_t first, size_t count, const SecretBits &bits) override {
    std::unique_ptr<OpenGroup> group = tables_.layOut(first, count);
    if (preparation_ != nullptr)
      sendStoredLabels(*group, bits);
    else if (draft_ != nullptr)
      drawLabelsToStore(*group);
    else
      sendLabels(*group, bits);
    return group;
  }

  void compute(JobGroup &opened) override {
    auto &group = static_cast<OpenGroup &>(opened);
    if (preparation_ != nullptr) {
      group.labels = {sections_->gather(stored_, group, kOwnOutputZeros),
                      sections_->gather(stored_, group, kPeerOutputZeros)};
      return;
    }
    LinkChannel channel(*tables_.stream, {group.maskKeys, tables_.rowsOfAJob()});
    tables_.compute(group, [&](const Pipeline &pipeline) { pipeline.garble(channel); });
  }

  SecretBits close(JobGroup &opened) override {
    const auto &group = static_cast<OpenGroup &>(opened);
    if (draft_ == nullptr)
      return exchangeOutputs(group.labels);
    sections_->scatter(group.labels.garbler, group, kOwnOutputZeros, toStore_);
    sections_->scatter(group.labels.evaluator, group, kPeerOutputZeros, toStore_);
    return {};
  }

  void finish() override {
    tables_.finish([&] {
      if (draft_ != nullptr)
        draft_->finish(hexOf(as_bytes(std::span(tables_.id))), delta_->exposeToGarble());
    });
  }

private:
  enum Section : uint8_t { kMaskKey, kOwnZeros, kPads, kOwnOutputZeros, kPeerOutputZeros };

  void sendLabels(OpenGroup &group, const SecretBits &bits) {
    const size_t pads = bits.size() - group.entries.garbler.size();
    group.labels.evaluator =
        withoutColours(transfers_->offer(group.entries.evaluator.size() + pads));
    if (!seeded_) {
      const Labels seed = crypto::randomLabels(1);
      link_.sendExactly(protocol::kInputLabels, as_bytes(std::span(seed)));
      seeded_.emplace(seed[0]);
    }
    Labels &own = group.labels.garbler = seeded_->next(bits.size());
    // The evaluator's labels stand for the bits, and the engine needs those for 0.
    for (size_t i = 0; i < bits.size(); ++i)
      own[i] = delta_->encode(own[i], bits[i]);
    group.splitPads();
    group.delta = &*delta_;
  }

  void drawLabelsToStore(OpenGroup &group) {
    group.labels = {crypto::randomLabels(group.entries.garbler.size()),
                    withoutColours(crypto::randomLabels(group.entries.evaluator.size()))};
    group.maskKeys = crypto::randomLabels(group.jobs.size());
    Labels pads = transfers_->offer(group.entries.evaluator.size());
    std::ranges::transform(pads, group.labels.evaluator, pads.begin(), std::bit_xor());
    sections_->scatter(group.maskKeys, group, kMaskKey, toStore_);
    sections_->scatter(group.labels.garbler, group, kOwnZeros, toStore_);
    sections_->scatter(pads, group, kPads, toStore_);
  }

  void sendStoredLabels(const OpenGroup &group, const SecretBits &bits) {
    if (group.firstJob == 0)
      preparation_->claim();
    Labels own = sections_->gather(stored_, group, kOwnZeros);
    Labels answers = sections_->gather(stored_, group, kPads);
    const size_t each = answers.size() / group.jobs.size();
    Labels flips(group.jobs.size() * blocksForBits(each));
    link_.receiveExactly(protocol::kFlips, as_writable_bytes(std::span(flips)));
    for (size_t i = 0; i < bits.size(); ++i)
      own[i] = delta_->encode(own[i], bits[i]);
    for (size_t i = 0; i < answers.size(); ++i)
      answers[i] =
          delta_->encode(answers[i], bitAt(as_bytes(std::span(flips)), packedPlace(i, each)));
    const Labels maskKeys = sections_->gather(stored_, group, kMaskKey);
    link_.sendExactly(protocol::kMaskKeys, as_bytes(std::span(maskKeys)));
    link_.sendExactly(protocol::kInputLabels, as_bytes(std::span(own)));
    link_.sendExactly(protocol::kTransfer, as_bytes(std::span(answers)));
  }

  /// The evaluator gets decoding bits for its own outputs alone, and must prove the garbler's.
  SecretBits exchangeOutputs(const ByRole<Labels> &zero) {
    SecretVector<uint8_t> decoding((zero.evaluator.size() + 7) / 8);
    for (size_t i = 0; i < zero.evaluator.size(); ++i)
      decoding[i / 8] |= zero.evaluator[i].colour() << i % 8;
    link_.sendExactly(protocol::kDecoding, as_bytes(std::span(decoding)));
    Labels returned(zero.garbler.size());
    link_.receiveExactly(protocol::kOutputLabels, as_writable_bytes(std::span(returned)));
    SecretBits output(returned.size());
    for (size_t i = 0; i < output.size(); ++i) {
      const std::optional<uint8_t> bit = delta_->decode(zero.garbler[i], returned[i]);
      if (!bit)
        fail(Fault::Peer, "the peer returned an output label that is not genuine, so the result "
                          "cannot be trusted");
      output[i] = *bit;
    }
    return output;
  }

  transport::Link &link_;
  storage::Draft *draft_;
  storage::Preparation *preparation_;
  std::optional<Sections> sections_;
  std::span<Block> toStore_;
  std::span<const Block> stored_;
  // The engine uses the keys, so they are destroyed after it.
  Labels labelKey_;
  std::optional<crypto::Delta> delta_;
  TransferChannel channel_;
  std::optional<ot::CotSender> transfers_;
  std::optional<SeededLabels> seeded_;
  TableRun tables_;
};

} // namespace

std::unique_ptr<protocol::Player> makeGarbler(const protocol::Run &run, JobCache &cache,
                                              const Options &options) {
  return std::make_unique<Garbler>(run, cache, options);
}

} // namespace wavegate::garble
