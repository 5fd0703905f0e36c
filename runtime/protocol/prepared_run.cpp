// Bob's labels come from transfers on random bits r. Alice has rows Q, and Bob T = Q ⊕ r·Δ. For his
// input y he sends e = y ⊕ r, and gets D = Q ⊕ W0 ⊕ e·Δ, where W0 is the wire's label for 0. W0 is
// drawn on its own, or D would show Δ. T ⊕ D is then the label of y.
#include "runtime/protocol/prepared_run.h"

#include "runtime/clear/simulate.h"
#include "runtime/crypto/random.h"
#include "runtime/protocol/exchange.h"
#include "runtime/support/hex.h"

#include <numeric>
#include <stdexcept>

namespace wavegate::protocol {
namespace {

/// Bob's buffers between the link and his disk.
constexpr size_t kDiskBuffers = 4;
constexpr uint64_t kDiskBufferRows = (8 << 20) / sizeof(Block);

uint8_t bitAt(std::span<const Block> packed, size_t index) {
  return static_cast<uint8_t>(as_bytes(packed)[index / 8]) >> index % 8 & 1;
}

/// The sections of a party's stored secrets, in order. Their lengths follow from the schedule.
enum AlicesSection : uint8_t {
  kOffset,
  kMaskKey,
  kOwnZeros,
  kPads,
  kOwnOutputZeros,
  kBobsOutputZeros
};
enum BobsSection : uint8_t { kSalt, kChoices, kChosenRows };

class TwoPartRun : protected Exchange {
public:
  TwoPartRun(transport::Link &link, const Session &session, const garble::GarbledJob &job,
             const RunOptions &options)
      : Exchange(link, session, job, options) {
    if (job.scheme().garbling != garble::Garbling::BeforeInputs)
      throw std::logic_error("a prepared run cannot garble with Alice's input");
    const size_t bobs = inputs_.bob.size();
    if (isAlice_)
      sections_ = {1, 1, inputs_.alice.size(), bobs, outputs_.alice.size(), outputs_.bob.size()};
    else
      sections_ = {1, (bobs + 127) / 128, bobs};
  }

protected:
  [[nodiscard]] size_t blocksBefore(size_t number) const {
    return std::accumulate(sections_.begin(), sections_.begin() + number, size_t{0});
  }
  [[nodiscard]] size_t secretBlocks() const { return blocksBefore(sections_.size()); }
  template <typename T>
  [[nodiscard]] std::span<T> section(std::span<T> secrets, size_t number) const {
    return secrets.subspan(blocksBefore(number), sections_[number]);
  }
  [[nodiscard]] uint64_t tableRows() const { return job_.tableBytes() / sizeof(Block); }
  void report(uint64_t rows) const {
    if (options_.progress)
      options_.progress(rows * sizeof(Block), job_.tableBytes());
  }

private:
  std::vector<size_t> sections_;
};

class Preparing : TwoPartRun {
public:
  using TwoPartRun::TwoPartRun;
  Preparing(const Preparing &) = delete;
  Preparing &operator=(const Preparing &) = delete;
  // The stream's threads may still be filling buffers_.
  ~Preparing() { stream_.reset(); }

  RunStats perform(prepared::Draft &draft, const EngineFactory &makeEngine) {
    during(stats_.setup, [&] {
      draft.reserve(secretBlocks());
      secrets_.resize(secretBlocks());
      exchangeStarts(RunKind::Preparing);
      if (isAlice_)
        loadInputs(makeEngine, [&] { return drawLabels(); });
      else
        chooseAtRandom();
    });
    during(stats_.tables, [&] { isAlice_ ? garble() : storeTables(draft); });
    during(stats_.outputs, [&] { isAlice_ ? storeAsAlice(draft) : storeAsBob(draft); });
    draft.keep();
    return stats_;
  }

private:
  [[nodiscard]] std::span<Block> own(size_t number) { return section(std::span(secrets_), number); }
  void keep(size_t number, std::span<const Block> blocks) {
    std::ranges::copy(blocks, own(number).begin());
  }

  plan::ByParty<Labels> drawLabels() {
    plan::ByParty<Labels> zero{crypto::randomLabels(inputs_.alice.size()),
                               crypto::randomLabels(inputs_.bob.size())};
    clearColours(zero.bob);
    keep(kOffset, {&delta_->exposeToGarble(), 1});
    crypto::fillRandom(as_writable_bytes(own(kMaskKey)));
    keep(kOwnZeros, zero.alice);
    std::ranges::transform(offerLabels(), zero.bob, own(kPads).begin(), std::bit_xor());
    return zero;
  }

  void chooseAtRandom() {
    const ScopedTimer watch(stats_.parts.inputs);
    keep(kSalt, {&keys_.salt, 1});
    const std::span<Block> packed = own(kChoices);
    crypto::fillRandom(as_writable_bytes(packed));
    SecretBits choices(inputs_.bob.size());
    for (size_t i = 0; i < choices.size(); ++i)
      choices[i] = bitAt(packed, i);
    keep(kChosenRows, chooseLabels(choices));
  }

  void garble() {
    LinkConduit conduit(*stream_, own(kMaskKey).data());
    runPipeline(conduit);
  }

  void storeTables(prepared::Draft &draft) {
    buffers_.resize(std::min(tableRows(), kDiskBuffers * kDiskBufferRows));
    const auto bufferAt = [&](uint64_t row) {
      return std::span(buffers_).subspan(row % buffers_.size(),
                                         std::min(kDiskBufferRows, tableRows() - row));
    };
    report(0);
    for (uint64_t posted = 0, stored = 0; stored < tableRows();) {
      for (; posted < std::min(tableRows(), stored + buffers_.size()); posted += kDiskBufferRows)
        stream_->post(as_writable_bytes(bufferAt(posted)));
      const std::span<const Block> rows = bufferAt(stored);
      stored += rows.size();
      {
        const ScopedTimer watch(stats_.parts.waitingForLink);
        stream_->wait(stored * sizeof(Block));
      }
      draft.appendTables(rows);
      report(stored);
    }
  }

  // Alice's side becomes usable only once Bob's is, and he drops his if she then fails.
  void storeAsAlice(prepared::Draft &draft) {
    const plan::ByParty<Labels> zero = readOutputs();
    keep(kOwnOutputZeros, zero.alice);
    keep(kBobsOutputZeros, zero.bob);
    sendSheet();
    receiveSheet();
    draft.finish(hexOf(as_bytes(std::span(runId_))), secrets_);
    link_.send(kDone, {});
  }

  void storeAsBob(prepared::Draft &draft) {
    draft.finish(hexOf(as_bytes(std::span(runId_))), secrets_);
    sendSheet();
    receiveSheet();
    link_.receiveExactly(kDone, {});
  }

  Labels secrets_;
  std::vector<Block> buffers_;
};

class OnlineRun : TwoPartRun {
public:
  OnlineRun(transport::Link &link, const Session &session, const garble::GarbledJob &job,
            const RunOptions &options, prepared::Preparation &preparation)
      : TwoPartRun(link, session, job, options), preparation_(preparation),
        secrets_(preparation.secrets(secretBlocks())) {
    if (preparation.record().tableBytes != job.tableBytes())
      fail(Fault::Input, "the tables of the preparation {} do not suit its plan",
           preparation.path().string());
  }

  RunResult perform(const SecretBits &input, const EngineFactory &makeEngine) {
    during(stats_.load, [&] {
      checkInput(input);
      exchangeStarts(RunKind::Online, deriveId("wavegate preparation",
                                               {as_bytes(std::span(preparation_.record().id))}));
      if (isAlice_)
        return link_.receiveExactly(kLoaded, {});
      load(makeEngine);
      link_.send(kLoaded, {});
    });
    during(stats_.setup, [&] {
      const ScopedTimer watch(stats_.parts.inputs);
      const SecretBits bits = clear::entryBits(job_.schedule(), session_.party, input);
      isAlice_ ? sendInputs(bits) : receiveInputs(bits);
    });
    if (!isAlice_)
      during(stats_.tables, [&] { evaluate(); });
    SecretBits output;
    during(stats_.outputs, [&] {
      output = isAlice_ ? finishAsAlice({copyOf(kOwnOutputZeros), copyOf(kBobsOutputZeros)})
                        : finishAsBob(readOutputs());
    });
    return {std::move(output), stats_};
  }

private:
  [[nodiscard]] std::span<const Block> own(size_t number) const {
    return section(secrets_, number);
  }
  [[nodiscard]] Labels copyOf(size_t number) const {
    return {own(number).begin(), own(number).end()};
  }

  void load(const EngineFactory &makeEngine) {
    keys_.salt = own(kSalt)[0];
    startEngine(makeEngine);
    held_ = engine_->holdTables(tableRows());
    stats_.tablesWereHeld = held_ != nullptr;
    for (uint64_t row = 0; held_ && row < tableRows();) {
      link_.check();
      const std::span<Block> buffer = engine_->buffer(0);
      const std::span<Block> rows = buffer.first(std::min(buffer.size(), tableRows() - row));
      preparation_.readTables(rows);
      held_->write(row, rows);
      report(row += rows.size());
    }
  }

  void sendInputs(const SecretBits &bits) {
    Labels flips((inputs_.bob.size() + 127) / 128);
    preparation_.claim();
    link_.receiveExactly(kFlips, as_writable_bytes(std::span(flips)));
    delta_.emplace(crypto::Delta::Stored{own(kOffset)[0]});
    plan::ByParty<Labels> labels{copyOf(kOwnZeros), copyOf(kPads)};
    for (size_t i = 0; i < bits.size(); ++i)
      labels.alice[i] = delta_->encode(labels.alice[i], bits[i]);
    for (size_t i = 0; i < labels.bob.size(); ++i)
      labels.bob[i] = delta_->encode(labels.bob[i], bitAt(flips, i));
    link_.sendExactly(kTableKey, as_bytes(own(kMaskKey)));
    link_.sendExactly(kInputLabels, as_bytes(std::span(labels.alice)));
    link_.sendExactly(kTransfer, as_bytes(std::span(labels.bob)));
  }

  void receiveInputs(const SecretBits &bits) {
    Labels flips = copyOf(kChoices);
    const std::span<std::byte> bytes = as_writable_bytes(std::span(flips));
    for (size_t i = 0; i < bits.size(); ++i)
      bytes[i / 8] ^= std::byte{bits[i]} << i % 8;
    // A peer that has already left would only waste the preparation.
    link_.check();
    preparation_.claim();
    link_.sendExactly(kFlips, bytes);
    link_.receiveExactly(kTableKey, as_writable_bytes(std::span(maskKey_)));
    if (held_)
      held_->removeMask(maskKey_[0]);
    plan::ByParty<Labels> active{Labels(inputs_.alice.size()), Labels(bits.size())};
    link_.receiveExactly(kInputLabels, as_writable_bytes(std::span(active.alice)));
    link_.receiveExactly(kTransfer, as_writable_bytes(std::span(active.bob)));
    std::ranges::transform(active.bob, own(kChosenRows), active.bob.begin(), std::bit_xor());
    writeInputs(active);
  }

  void evaluate() {
    if (!held_) {
      DiskConduit conduit(preparation_, maskKey_[0]);
      return runPipeline(conduit);
    }
    const auto batches =
        job_.chunks(std::max(tableRows(), garble::kMaxBundleRows), garble::Role::Evaluator);
    withPipeline(*batches, job_.tableBytes(), options_.progress,
                 [&](const garble::Pipeline &pipeline) { pipeline.evaluate(*held_); });
  }

  prepared::Preparation &preparation_;
  std::span<const Block> secrets_;
  Labels maskKey_ = Labels(1);
  garble::HeldTables *held_ = nullptr;
};

} // namespace

RunStats prepareParty(transport::Link &link, const Session &session, const garble::GarbledJob &job,
                      prepared::Draft &draft, const EngineFactory &makeEngine,
                      const RunOptions &options) {
  return givingUpOnFailure(
      link, [&] { return Preparing(link, session, job, options).perform(draft, makeEngine); });
}

RunResult runPrepared(transport::Link &link, const Session &session, const garble::GarbledJob &job,
                      prepared::Preparation &preparation, const SecretBits &input,
                      const EngineFactory &makeEngine, const RunOptions &options) {
  return givingUpOnFailure(link, [&] {
    return OnlineRun(link, session, job, options, preparation).perform(input, makeEngine);
  });
}

} // namespace wavegate::protocol
