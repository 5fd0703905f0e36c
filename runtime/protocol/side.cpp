#include "runtime/protocol/side.h"

#include "runtime/crypto/random.h"
#include "runtime/support/cores.h"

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
         : kind == RunKind::Series  ? "--each"
         : kind == RunKind::Online  ? "--prepared"
                                    : "neither --prepare nor --prepared";
}

} // namespace

void clearColours(Labels &labels) {
  for (Block &label : labels)
    label = label.withColour(0);
}

Side::Side(transport::Link &link, const Session &session, const RunOptions &options)
    : link_(link), session_(session), isAlice_(session.party == Party::Alice), options_(options),
      channel_(link) {}

void Side::during(Phase &phase, const std::function<void()> &action) {
  const ScopedTimer watch(phase.seconds);
  const transport::Traffic before = link_.traffic();
  givingUpOnFailure(link_, action);
  phase.bytes = phase.bytes + (link_.traffic() - before);
}

void Side::requireSameRun(const Start &own, const Start &peer) {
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

void Side::exchangeStarts(Start own) {
  own.wantedStreams = options_.streams;
  own.cores = usableCores();
  own.roundTripMicroseconds = link_.roundTrip().count();
  crypto::fillRandom(as_writable_bytes(std::span(own.random)));
  crypto::makePublic(own.random);
  sendPlain(link_, kStart, own);
  const auto peer = receivePlain<Start>(link_, kStart);
  requireSameRun(own, peer);
  if (own.kind == RunKind::Online)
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
  if (isAlice_)
    sender_.emplace(channel_, *delta_, firstBlock(runId_));
  else
    receiver_.emplace(channel_, firstBlock(runId_));
  using Direction = transport::Stream::Direction;
  stream_.emplace(link_, isAlice_ ? Direction::Send : Direction::Receive,
                  agreeOnStreams(alice, bob), own.tableBytes);
  stats_.streams = stream_->connections();
}

void Side::startEngine(const EngineFactory &makeEngine) {
  const ScopedTimer watch(stats_.parts.engineStart);
  engine_ = makeEngine(keys_);
  stats_.device = engine_->device();
  stats_.labelBytes = engine_->labelBytes();
}

plan::ByParty<Labels>
Side::startEngineBeside(const EngineFactory &makeEngine,
                        const std::function<plan::ByParty<Labels>()> &getLabels) {
  std::future<plan::ByParty<Labels>> pending = std::async(std::launch::async, [&] {
    const ScopedTimer watch(stats_.parts.inputs);
    return givingUpOnFailure(link_, getLabels);
  });
  // Giving up also ends the other thread's waits, before the future joins it.
  givingUpOnFailure(link_, [&] { startEngine(makeEngine); });
  return pending.get();
}

Labels Side::offerLabels(size_t count) { return sender_->offer(count); }
Labels Side::chooseLabels(const SecretBits &choices) { return receiver_->choose(choices); }

plan::ByParty<Labels> Side::exchangeInputs(const SecretBits &bits, const Addresses &inputs) {
  if (!isAlice_) {
    plan::ByParty<Labels> active{Labels(inputs.alice.size()), chooseLabels(bits)};
    for (size_t i = 0; i < bits.size(); ++i)
      active.bob[i] = active.bob[i].withColour(bits[i]);
    link_.receiveExactly(kInputLabels, as_writable_bytes(std::span(active.alice)));
    return active;
  }
  plan::ByParty<Labels> labels{crypto::randomLabels(bits.size()), offerLabels(inputs.bob.size())};
  clearColours(labels.alice);
  clearColours(labels.bob);
  link_.sendExactly(kInputLabels, as_bytes(std::span(labels.alice)));
  // What she sent are the labels of her bits, and these are the labels for 0.
  for (size_t i = 0; i < bits.size(); ++i)
    labels.alice[i] = delta_->encode(labels.alice[i], bits[i]);
  return labels;
}

void Side::writeLabels(const Addresses &addresses, const plan::ByParty<Labels> &labels) {
  engine_->writeLabels(addresses.alice, labels.alice);
  engine_->writeLabels(addresses.bob, labels.bob);
}

plan::ByParty<Labels> Side::readLabels(const Addresses &addresses) {
  plan::ByParty<Labels> labels{Labels(addresses.alice.size()), Labels(addresses.bob.size())};
  engine_->readLabels(addresses.alice, labels.alice);
  engine_->readLabels(addresses.bob, labels.bob);
  return labels;
}

void Side::runBatches(garble::ChunkStream &batches, uint64_t tableBytes,
                      garble::TableChannel &conduit, const Progress &progress) {
  withPipeline(batches, tableBytes, progress, [&](const garble::Pipeline &pipeline) {
    return isAlice_ ? pipeline.garble(conduit) : pipeline.evaluate(conduit);
  });
}

void Side::withPipeline(garble::ChunkStream &chunks, uint64_t tableBytes, const Progress &progress,
                        const std::function<void(const garble::Pipeline &)> &run) {
  garble::PipelineStats own;
  const auto report = [&](uint64_t done) {
    if (progress)
      progress(done, tableBytes);
  };
  run({link_, *engine_, chunks, tableBytes, report, own});
  stats_ +=
      {.device = stats_.device,
       .work = {own.slots, own.slices, own.andGates, own.tableBytes},
       .parts = {.waitingForLink = own.waitingForLink, .waitingForEngine = own.waitingForEngine}};
}

void Side::sendDecoding(const plan::ByParty<Labels> &zero) {
  SecretVector<uint8_t> decoding((zero.bob.size() + 7) / 8);
  for (size_t i = 0; i < zero.bob.size(); ++i)
    decoding[i / 8] |= zero.bob[i].colour() << i % 8;
  link_.sendExactly(kDecoding, as_bytes(std::span(decoding)));
}

SecretBits Side::receiveAlicesOutput(const plan::ByParty<Labels> &zero) {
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
  return output;
}

SecretBits Side::exchangeBobsOutput(const plan::ByParty<Labels> &active) {
  SecretVector<uint8_t> decoding((active.bob.size() + 7) / 8);
  link_.receiveExactly(kDecoding, as_writable_bytes(std::span(decoding)));
  link_.sendExactly(kOutputLabels, as_bytes(std::span(active.alice)));
  SecretBits output(active.bob.size());
  for (size_t i = 0; i < output.size(); ++i)
    output[i] = active.bob[i].colour() ^ (decoding[i / 8] >> i % 8 & 1);
  return output;
}

SecretBits Side::finishAsAlice(const plan::ByParty<Labels> &zero) {
  sendSheet();
  sendDecoding(zero);
  receiveSheet();
  SecretBits output = receiveAlicesOutput(zero);
  link_.send(kDone, {});
  return output;
}

SecretBits Side::finishAsBob(const plan::ByParty<Labels> &active) {
  // It also tells Alice that all tables have arrived.
  sendSheet();
  receiveSheet();
  SecretBits output = exchangeBobsOutput(active);
  link_.receiveExactly(kDone, {});
  return output;
}

TimeSheet Side::ownSheet() const {
  const auto whole = [](double seconds) {
    return static_cast<uint64_t>(1e6 * std::max(seconds, 0.0));
  };
  const double tables = stats_.tables.seconds;
  if (!stream_)
    return {.working = whole(tables)};
  return {whole(stats_.parts.engineStart + tables - stats_.parts.waitingForLink),
          whole(stream_->busySeconds()), whole(tables - stream_->busySeconds())};
}

void Side::sendSheet() { sendPlain(link_, kTimeSheet, ownSheet()); }

void Side::receiveSheet() {
  const auto peer = receivePlain<TimeSheet>(link_, kTimeSheet);
  stats_.busy = isAlice_ ? compareSheets(ownSheet(), peer) : compareSheets(peer, ownSheet());
}

} // namespace wavegate::protocol
