#include "tools/wavegate/bench/measure.h"

#include "runtime/crypto/random.h"
#include "runtime/garble/players.h"
#include "runtime/ot/iknp.h"
#include "runtime/support/machine.h"
#include "runtime/support/stopwatch.h"

#include <future>

namespace wavegate::bench {
namespace {

using transport::Link;
using transport::Stream;

constexpr size_t kTransfersACall = 1 << 20;
constexpr size_t kCalls = 32;
constexpr uint64_t kBytesAStream = uint64_t{1} << 29;
constexpr size_t kBufferBytes = 8 << 20;
constexpr size_t kBuffers = 4;

using Side = std::function<void(Link &)>;

/// Returns the seconds from when both are connected until both are done.
double timeBoth(const Side &alice, const Side &bob) {
  const auto alicesKey = transport::Identity::generate();
  const auto bobsKey = transport::Identity::generate();
  const transport::Listener listener({"127.0.0.1", 0});
  std::future<Link> accepted = std::async(std::launch::async, [&] {
    return Link::accept(listener, {alicesKey, bobsKey.fingerprint()});
  });
  Link bobsLink = Link::connect(listener.endpoint(), {bobsKey, alicesKey.fingerprint()});
  Link alicesLink = accepted.get();
  const Stopwatch watch;
  std::future<void> other = std::async(std::launch::async, [&] {
    protocol::givingUpOnFailure(alicesLink, [&] { alice(alicesLink); });
  });
  protocol::givingUpOnFailure(bobsLink, [&] { bob(bobsLink); });
  other.get();
  return watch.seconds();
}

/// Passes a ring of buffers through a stream, again and again.
void cycle(Stream &stream, std::span<std::byte> ring, uint64_t total) {
  for (uint64_t posted = 0; posted < total;) {
    if (posted >= ring.size())
      stream.wait(posted - ring.size() + kBufferBytes);
    posted = stream.post(ring.subspan(posted % ring.size(), kBufferBytes));
  }
  stream.wait(total);
}

} // namespace

double timeObliviousTransfer() {
  const crypto::Delta delta;
  const Block session = crypto::randomBlock();
  const SecretBits choices = crypto::randomBits(kTransfersACall);
  SecretVector<Block> zero(choices.size());
  SecretVector<Block> chosen(choices.size());
  double baseSeconds = 0;
  const double seconds = timeBoth(
      [&](Link &link) {
        garble::TransferChannel channel(link);
        const Block &offset = delta.exposeToGarble();
        ot::IknpSender sender(channel, offset, ot::receiveBaseKeys(channel, session, offset));
        for (size_t call = 0; call < kCalls; ++call)
          sender.extend(zero);
      },
      [&](Link &link) {
        const Stopwatch watch;
        garble::TransferChannel channel(link);
        ot::IknpReceiver receiver(channel, ot::sendBaseKeys(channel, session));
        baseSeconds = watch.seconds();
        for (size_t call = 0; call < kCalls; ++call)
          receiver.extend(choices, chosen);
      });
  // Those of the last call, which a slip in any earlier one would spoil.
  for (size_t i = 0; i < choices.size(); ++i)
    if (delta.decode(zero[i], chosen[i]) != choices[i])
      fail(Fault::Machine, "oblivious transfer {} gave a wrong label", i);
  return kCalls * kTransfersACall / (seconds - baseSeconds);
}

LinkRate timeLink(unsigned streams) {
  const garble::Start wish{
      .wantedStreams = streams, .cores = usableCores(), .tableBytes = UINT64_MAX};
  const unsigned count = garble::agreeOnStreams(wish, wish);
  const uint64_t total = kBytesAStream * std::min(count, usableCores());
  std::vector<std::byte> sent(kBuffers * kBufferBytes);
  std::vector<std::byte> received(sent.size());
  crypto::fillRandom(sent);
  const double seconds = timeBoth(
      [&](Link &link) {
        Stream stream(link, Stream::Direction::Send, count, total);
        cycle(stream, sent, total);
        link.receiveExactly(protocol::kDone, {});
      },
      [&](Link &link) {
        Stream stream(link, Stream::Direction::Receive, count, total);
        cycle(stream, received, total);
        link.send(protocol::kDone, {});
      });
  if (received != sent)
    fail(Fault::Machine, "the link delivered other bytes than were sent");
  return {count, total / seconds};
}

} // namespace wavegate::bench
