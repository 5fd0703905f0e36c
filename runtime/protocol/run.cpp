#include "runtime/protocol/run.h"

#include "runtime/clear/simulate.h"
#include "runtime/crypto/ot.h"
#include "runtime/crypto/random.h"
#include "runtime/protocol/messages.h"
#include "runtime/protocol/pipeline.h"
#include "runtime/transport/wire.h"

#include <sched.h>

#include <future>

namespace wavegate::protocol {
namespace {

using plan::Party;
using transport::Link;
using transport::Stream;
using Labels = SecretVector<Block>;

class TransferChannel : public crypto::Channel {
public:
  explicit TransferChannel(Link &link) : link_(link) {}
  void send(std::span<const std::byte> message) override { link_.sendExactly(kTransfer, message); }
  void receive(std::span<std::byte> message) override { link_.receiveExactly(kTransfer, message); }

private:
  Link &link_;
};

template <typename T>
struct ByParty {
  T alice;
  T bob;
};

template <typename Action>
auto givingUpOnFailure(Link &link, const Action &action) {
  try {
    return action();
  } catch (...) {
    link.giveUp(transport::reasonFor(std::current_exception()));
    throw;
  }
}

uint32_t usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                         : std::thread::hardware_concurrency();
}

Block firstBlock(std::span<const uint8_t> bytes) {
  Block block;
  std::memcpy(&block, bytes.data(), sizeof block);
  return block;
}

std::string describeTiles(uint64_t slices) {
  return slices == 0 ? "wavefront" : fmt::format("cross-slice with tiles of {} slices", slices);
}

/// One party's side of one run.
class Run {
public:
  Run(Link &link, Party party, const schedule::Schedule &schedule, const SecretBits &input)
      : link_(link), isAlice_(party == Party::Alice), schedule_(schedule), input_(input) {}

  RunResult perform(const SessionId &session, const EngineFactory &makeEngine,
                    const RunOptions &options) {
    const transport::Traffic before = link_.traffic();
    RunResult result;
    {
      const Stopwatch watch(seconds_.setup);
      findAddresses();
      exchangeStarts(session, options.streams);
      loadInputs(makeEngine);
    }
    {
      const Stopwatch watch(seconds_.tables);
      moveTables(options.progress);
    }
    {
      const Stopwatch watch(seconds_.outputs);
      result.output = isAlice_ ? finishAsAlice() : finishAsBob();
    }
    seconds_.total = seconds_.setup + seconds_.tables + seconds_.outputs;
    const transport::Traffic after = link_.traffic();
    result.stats = {.device = engine_->device(),
                    .work = work_,
                    .labelBytes = engine_->labelBytes(),
                    .bytesSent = after.sent - before.sent,
                    .bytesReceived = after.received - before.received,
                    .streams = stream_->connections(),
                    .seconds = seconds_};
    return result;
  }

private:
  [[nodiscard]] Party party() const { return isAlice_ ? Party::Alice : Party::Bob; }

  void findAddresses() {
    inputs_ = {schedule_.entryAddresses(Party::Alice), schedule_.entryAddresses(Party::Bob)};
    outputs_ = {schedule_.outputAddresses(Party::Alice), schedule_.outputAddresses(Party::Bob)};
    const size_t expected = schedule_.inputAddresses(party()).size();
    if (input_.size() != expected)
      fail(Fault::Input, "the input has {} bits, but the program takes {}", input_.size(),
           expected);
  }

  /// Settles the keys, and starts opening the data connections.
  void exchangeStarts(const SessionId &session, unsigned wantedStreams) {
    Start own{.wantedStreams = wantedStreams,
              .cores = usableCores(),
              .tableBytes = schedule_.totals().tableBytes,
              .tileSlices = schedule_.tiling().slices,
              .inputBits = {inputs_.alice.size(), inputs_.bob.size()},
              .outputBits = {outputs_.alice.size(), outputs_.bob.size()}};
    crypto::fillRandom(as_writable_bytes(std::span(own.random)));
    static_assert(transport::Plain<Start>);
    link_.sendExactly(kStart, as_bytes(std::span(&own, 1)));
    Start peer{};
    link_.receiveExactly(kStart, as_writable_bytes(std::span(&peer, 1)));
    if (peer.tileSlices != own.tileSlices) {
      link_.giveUp(transport::Reason::Disagreement);
      fail(Fault::Peer, "the schedules differ: this side has {}, and the peer {}",
           describeTiles(own.tileSlices), describeTiles(peer.tileSlices));
    }
    if (peer.tableBytes != own.tableBytes || peer.inputBits != own.inputBits ||
        peer.outputBits != own.outputBits) {
      link_.giveUp(transport::Reason::Disagreement);
      fail(Fault::Peer, "the peer derives a different run from the plan; both sides need the same "
                        "version of Wavegate");
    }

    const Start &alice = isAlice_ ? own : peer;
    const Start &bob = isAlice_ ? peer : own;
    keys_.salt = firstBlock(alice.random);
    if (isAlice_) {
      labelKey_ = crypto::randomLabels(1);
      keys_.delta = &delta_.emplace();
      keys_.labelKey = labelKey_.data();
    }
    transferId_ = firstBlock(deriveId("wavegate transfer", {as_bytes(std::span(session)),
                                                            as_bytes(std::span(alice.random)),
                                                            as_bytes(std::span(bob.random))}));
    stream_.emplace(link_, isAlice_ ? Stream::Direction::Send : Stream::Direction::Receive,
                    agreeOnStreams(alice, bob), own.tableBytes);
  }

  /// Makes the engine while another thread gets the labels of all inputs.
  void loadInputs(const EngineFactory &makeEngine) {
    std::future<ByParty<Labels>> pending = std::async(std::launch::async, [this] {
      const Stopwatch watch(seconds_.inputs);
      return givingUpOnFailure(link_, [&] {
        const SecretBits bits = clear::entryBits(schedule_, party(), input_);
        return isAlice_ ? sendInputs(bits) : receiveInputs(bits);
      });
    });
    {
      const Stopwatch watch(seconds_.engineStart);
      // Giving up also ends the other thread's waits, before the future joins it.
      engine_ = givingUpOnFailure(link_, [&] { return makeEngine(keys_); });
    }
    const ByParty<Labels> labels = pending.get();
    engine_->writeLabels(inputs_.alice, labels.alice);
    engine_->writeLabels(inputs_.bob, labels.bob);
  }

  ByParty<Labels> sendInputs(const SecretBits &bits) {
    TransferChannel channel(link_);
    ByParty<Labels> zero{
        crypto::randomLabels(bits.size()),
        crypto::sendCorrelatedLabels(channel, *delta_, transferId_, inputs_.bob.size())};
    Labels active(bits.size());
    for (size_t i = 0; i < active.size(); ++i)
      active[i] = delta_->encode(zero.alice[i], bits[i]);
    link_.sendExactly(kInputLabels, as_bytes(std::span(active)));
    return zero;
  }

  ByParty<Labels> receiveInputs(const SecretBits &bits) {
    TransferChannel channel(link_);
    ByParty<Labels> active{Labels(inputs_.alice.size()),
                           crypto::receiveCorrelatedLabels(channel, transferId_, bits)};
    link_.receiveExactly(kInputLabels, as_writable_bytes(std::span(active.alice)));
    return active;
  }

  void moveTables(const Progress &progress) {
    const auto batches = schedule_.batches(engine_->buffer(0).size(), party());
    const Pipeline pipeline{link_,    *stream_, *engine_, *batches, schedule_.totals().tableBytes,
                            progress, seconds_, work_};
    if (isAlice_)
      pipeline.garble();
    else
      pipeline.evaluate();
  }

  Labels readLabels(const std::vector<uint32_t> &addresses) {
    Labels labels(addresses.size());
    engine_->readLabels(addresses, labels);
    return labels;
  }

  SecretBits finishAsAlice() {
    const Labels bobsZero = readLabels(outputs_.bob);
    SecretVector<uint8_t> decoding((bobsZero.size() + 7) / 8);
    for (size_t i = 0; i < bobsZero.size(); ++i)
      decoding[i / 8] |= bobsZero[i].colour() << i % 8;
    link_.sendExactly(kDecoding, as_bytes(std::span(decoding)));

    const Labels zero = readLabels(outputs_.alice);
    Labels returned(zero.size());
    link_.receiveExactly(kOutputLabels, as_writable_bytes(std::span(returned)));
    SecretBits output(zero.size());
    for (size_t i = 0; i < output.size(); ++i) {
      const std::optional<uint8_t> bit = delta_->decode(zero[i], returned[i]);
      if (!bit)
        fail(Fault::Peer, "Bob returned an output label that is not genuine, so the result "
                          "cannot be trusted");
      output[i] = *bit;
    }
    link_.send(kDone, {});
    return output;
  }

  SecretBits finishAsBob() {
    const Labels active = readLabels(outputs_.bob);
    SecretVector<uint8_t> decoding((active.size() + 7) / 8);
    link_.receiveExactly(kDecoding, as_writable_bytes(std::span(decoding)));
    // Sent even if there are none: it tells Alice that all tables have arrived.
    const Labels alices = readLabels(outputs_.alice);
    link_.sendExactly(kOutputLabels, as_bytes(std::span(alices)));

    SecretBits output(active.size());
    for (size_t i = 0; i < output.size(); ++i)
      output[i] = active[i].colour() ^ (decoding[i / 8] >> i % 8 & 1);
    link_.receiveExactly(kDone, {});
    return output;
  }

  Link &link_;
  const bool isAlice_;
  const schedule::Schedule &schedule_;
  const SecretBits &input_;
  ByParty<std::vector<uint32_t>> inputs_;
  ByParty<std::vector<uint32_t>> outputs_;
  engine::Keys keys_{};
  Block transferId_{};
  RunSeconds seconds_;
  Work work_;
  Labels labelKey_;
  // Each of these uses the one before it, and so must be destroyed first.
  std::optional<crypto::Delta> delta_;
  std::unique_ptr<engine::Engine> engine_;
  std::optional<Stream> stream_;
};

} // namespace

RunResult runParty(Link &link, const Session &session, const schedule::Schedule &schedule,
                   const SecretBits &input, const EngineFactory &makeEngine,
                   const RunOptions &options) {
  Run run(link, session.party, schedule, input);
  return givingUpOnFailure(link, [&] { return run.perform(session.id, makeEngine, options); });
}

} // namespace wavegate::protocol
