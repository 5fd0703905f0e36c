#include "runtime/protocol/exchange.h"

#include "runtime/crypto/ot.h"
#include "runtime/crypto/random.h"
#include "runtime/protocol/transfer_channel.h"
#include "runtime/support/cores.h"
#include "runtime/transport/wire.h"

#include <future>

namespace wavegate::protocol {
namespace {

using plan::Party;

Block firstBlock(std::span<const uint8_t> bytes) {
  Block block;
  std::memcpy(&block, bytes.data(), sizeof block);
  return block;
}

std::string describeTiles(uint64_t slices) {
  return slices == 0 ? "wavefront" : fmt::format("cross-slice with tiles of {} slices", slices);
}

const char *describeKind(RunKind kind) {
  return kind == RunKind::Preparing ? "--prepare"
         : kind == RunKind::Online  ? "--prepared"
                                    : "neither --prepare nor --prepared";
}

template <transport::Plain T>
void sendPlain(transport::Link &link, MessageType type, const T &value) {
  link.sendExactly(type, as_bytes(std::span(&value, 1)));
}

template <transport::Plain T>
T receivePlain(transport::Link &link, MessageType type) {
  T value{};
  link.receiveExactly(type, as_writable_bytes(std::span(&value, 1)));
  return value;
}

} // namespace

void clearColours(Labels &labels) {
  for (Block &label : labels)
    label = label.withColour(0);
}

Exchange::Exchange(transport::Link &link, const Session &session,
                   const schedule::Schedule &schedule, const RunOptions &options)
    : link_(link), session_(session), isAlice_(session.party == Party::Alice), schedule_(schedule),
      options_(options),
      inputs_{schedule.entryAddresses(Party::Alice), schedule.entryAddresses(Party::Bob)},
      outputs_{schedule.outputAddresses(Party::Alice), schedule.outputAddresses(Party::Bob)} {}

void Exchange::during(Phase &phase, const std::function<void()> &action) {
  const StackWiper wiper;
  const Stopwatch watch(phase.seconds);
  const transport::Traffic before = link_.traffic();
  givingUpOnFailure(link_, action);
  phase.bytes = phase.bytes + (link_.traffic() - before);
}

void Exchange::checkInput(const SecretBits &input) const {
  const size_t expected = schedule_.inputAddresses(session_.party).size();
  if (input.size() != expected)
    fail(Fault::Input, "the input has {} bits, but the program takes {}", input.size(), expected);
}

void Exchange::requireSameRun(const Start &own, const Start &peer) {
  std::string difference;
  if (peer.kind != own.kind)
    difference = fmt::format("the runs differ: this side has {}, and the peer {}",
                             describeKind(own.kind), describeKind(peer.kind));
  else if (peer.preparation != own.preparation)
    difference = "the preparations differ: the two sides were not prepared together";
  else if (peer.tileSlices != own.tileSlices)
    difference = fmt::format("the schedules differ: this side has {}, and the peer {}",
                             describeTiles(own.tileSlices), describeTiles(peer.tileSlices));
  else if (peer.tableBytes != own.tableBytes || peer.inputBits != own.inputBits ||
           peer.outputBits != own.outputBits)
    difference = "the peer derives a different run from the plan; both sides need the same "
                 "version of Wavegate";
  if (difference.empty())
    return;
  link_.giveUp(transport::Reason::Disagreement);
  throw Error(Fault::Peer, difference);
}

void Exchange::exchangeStarts(RunKind kind, const SessionId &preparation) {
  Start own{.wantedStreams = options_.streams,
            .cores = usableCores(),
            .roundTripMicroseconds = static_cast<uint32_t>(link_.roundTrip().count()),
            .kind = kind,
            .tableBytes = schedule_.totals().tableBytes,
            .tileSlices = schedule_.tiling().slices,
            .inputBits = {inputs_.alice.size(), inputs_.bob.size()},
            .outputBits = {outputs_.alice.size(), outputs_.bob.size()},
            .preparation = preparation};
  crypto::fillRandom(as_writable_bytes(std::span(own.random)));
  crypto::makePublic(own.random);
  sendPlain(link_, kStart, own);
  const auto peer = receivePlain<Start>(link_, kStart);
  requireSameRun(own, peer);
  if (kind == RunKind::Online)
    return;

  const Start &alice = isAlice_ ? own : peer;
  const Start &bob = isAlice_ ? peer : own;
  keys_.salt = firstBlock(alice.random);
  if (isAlice_) {
    labelKey_ = crypto::randomLabels(1);
    keys_.delta = &delta_.emplace();
    keys_.labelKey = labelKey_.data();
  }
  runId_ = deriveId("wavegate transfer",
                    {as_bytes(std::span(session_.id)), as_bytes(std::span(alice.random)),
                     as_bytes(std::span(bob.random))});
  using Direction = transport::Stream::Direction;
  stream_.emplace(link_, isAlice_ ? Direction::Send : Direction::Receive,
                  agreeOnStreams(alice, bob), own.tableBytes);
  stats_.streams = stream_->connections();
}

void Exchange::startEngine(const EngineFactory &makeEngine) {
  const Stopwatch watch(stats_.parts.engineStart);
  engine_ = makeEngine(keys_);
  stats_.device = engine_->device();
  stats_.labelBytes = engine_->labelBytes();
}

void Exchange::loadInputs(const EngineFactory &makeEngine,
                          const std::function<ByParty<Labels>()> &getLabels) {
  std::future<ByParty<Labels>> pending = std::async(std::launch::async, [&] {
    const StackWiper wiper;
    const Stopwatch watch(stats_.parts.inputs);
    return givingUpOnFailure(link_, getLabels);
  });
  // Giving up also ends the other thread's waits, before the future joins it.
  givingUpOnFailure(link_, [&] { startEngine(makeEngine); });
  writeInputs(pending.get());
}

Labels Exchange::offerLabels() {
  TransferChannel channel(link_);
  return crypto::sendCorrelatedLabels(channel, *delta_, firstBlock(runId_), inputs_.bob.size());
}

Labels Exchange::chooseLabels(const SecretBits &choices) {
  TransferChannel channel(link_);
  return crypto::receiveCorrelatedLabels(channel, firstBlock(runId_), choices);
}

void Exchange::writeInputs(const ByParty<Labels> &labels) {
  engine_->writeLabels(inputs_.alice, labels.alice);
  engine_->writeLabels(inputs_.bob, labels.bob);
}

void Exchange::runPipeline(Conduit &conduit) {
  const auto batches = schedule_.batches(engine_->buffer(0).size(), session_.party);
  const Pipeline pipeline{
      link_, *engine_, *batches, schedule_.totals().tableBytes, options_.progress, stats_};
  if (isAlice_)
    pipeline.garble(conduit);
  else
    pipeline.evaluate(conduit);
}

ByParty<Labels> Exchange::readOutputs() {
  ByParty<Labels> labels{Labels(outputs_.alice.size()), Labels(outputs_.bob.size())};
  engine_->readLabels(outputs_.alice, labels.alice);
  engine_->readLabels(outputs_.bob, labels.bob);
  return labels;
}

SecretBits Exchange::finishAsAlice(const ByParty<Labels> &zero) {
  SecretVector<uint8_t> decoding((zero.bob.size() + 7) / 8);
  for (size_t i = 0; i < zero.bob.size(); ++i)
    decoding[i / 8] |= zero.bob[i].colour() << i % 8;
  sendSheet();
  link_.sendExactly(kDecoding, as_bytes(std::span(decoding)));

  receiveSheet();
  Labels returned(zero.alice.size());
  link_.receiveExactly(kOutputLabels, as_writable_bytes(std::span(returned)));
  SecretBits output(returned.size());
  for (size_t i = 0; i < output.size(); ++i) {
    const std::optional<uint8_t> bit = delta_->decode(zero.alice[i], returned[i]);
    if (!bit)
      fail(Fault::Peer, "Bob returned an output label that is not genuine, so the result "
                        "cannot be trusted");
    output[i] = *bit;
  }
  link_.send(kDone, {});
  return output;
}

SecretBits Exchange::finishAsBob(const ByParty<Labels> &active) {
  // It also tells Alice that all tables have arrived.
  sendSheet();
  receiveSheet();
  SecretVector<uint8_t> decoding((active.bob.size() + 7) / 8);
  link_.receiveExactly(kDecoding, as_writable_bytes(std::span(decoding)));
  link_.sendExactly(kOutputLabels, as_bytes(std::span(active.alice)));

  SecretBits output(active.bob.size());
  for (size_t i = 0; i < output.size(); ++i)
    output[i] = active.bob[i].colour() ^ (decoding[i / 8] >> i % 8 & 1);
  link_.receiveExactly(kDone, {});
  return output;
}

TimeSheet Exchange::ownSheet() const {
  const auto whole = [](double seconds) {
    return static_cast<uint64_t>(1e6 * std::max(seconds, 0.0));
  };
  const double tables = stats_.tables.seconds;
  if (!stream_)
    return {.working = whole(tables)};
  return {whole(stats_.parts.engineStart + tables - stats_.parts.waitingForLink),
          whole(stream_->busySeconds()), whole(tables - stream_->busySeconds())};
}

void Exchange::sendSheet() { sendPlain(link_, kTimeSheet, ownSheet()); }

void Exchange::receiveSheet() {
  const auto peer = receivePlain<TimeSheet>(link_, kTimeSheet);
  stats_.busy = isAlice_ ? compareSheets(ownSheet(), peer) : compareSheets(peer, ownSheet());
}

} // namespace wavegate::protocol
