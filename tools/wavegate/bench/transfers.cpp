#include "tools/wavegate/bench/measure.h"

#include "runtime/crypto/random.h"
#include "runtime/garble/players.h"
#include "runtime/ot/iknp.h"
#include "runtime/ot/silent_ot.h"
#include "runtime/support/machine.h"
#include "runtime/support/stopwatch.h"

#include <deque>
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

/// Goes over the link until it is given a queue. The receiver can then work after the sender.
class DelayingChannel final : public ot::Channel {
public:
  explicit DelayingChannel(Link &link) : live_(link) {}
  void send(std::span<const std::byte> message) override {
    if (queue == nullptr)
      return live_.send(message);
    queue->emplace_back(message.begin(), message.end());
  }
  void receive(std::span<std::byte> message) override {
    if (queue == nullptr)
      return live_.receive(message);
    if (queue->empty() || queue->front().size() != message.size())
      throw std::logic_error("the parties of silent OT cut their messages differently");
    std::ranges::copy(queue->front(), message.begin());
    queue->pop_front();
  }

  std::deque<std::vector<std::byte>> *queue = nullptr;

private:
  garble::TransferChannel live_;
};

} // namespace

double timeSilentTransfer(const std::string &device, unsigned threads) {
  // Each call takes about one iteration of the largest set.
  constexpr size_t kWordsACall = 1 << 18;
  const uint64_t calls = device == "cpu" ? std::min(2 * threads, 16U) : 128;
  const crypto::Delta delta;
  protocol::SessionId session;
  crypto::fillRandom(as_writable_bytes(std::span(session)));
  std::deque<std::vector<std::byte>> queue;
  plan::ByParty<SecretVector<ot::Products>> products;
  plan::ByParty<double> seconds{};
  const auto play = [&](plan::Party party, Link &link) {
    const bool sends = party == plan::Party::Alice;
    DelayingChannel channel(link);
    ot::SilentOt source(channel, sends ? &delta : nullptr, session,
                        {device, threads, (calls + 1) * kWordsACall * ot::kCotsPerWord});
    products[party].resize(kWordsACall);
    source.makeProducts(products[party]);
    protocol::exchangePlain<uint8_t>(link, protocol::kDone, 0);
    if (!sends)
      link.receiveExactly(protocol::kDone, {});
    channel.queue = &queue;
    const Stopwatch watch;
    for (uint64_t call = 0; call < calls; ++call)
      source.makeProducts(products[party]);
    seconds[party] = watch.seconds();
    if (sends)
      link.send(protocol::kDone, {});
  };
  timeBoth(std::bind_front(play, plan::Party::Alice), std::bind_front(play, plan::Party::Bob));
  for (size_t i = 0; i < kWordsACall; ++i)
    if ((products.alice[i].masks ^ products.bob[i].masks) !=
        (products.alice[i].factors & products.bob[i].factors))
      fail(Fault::Machine, "silent OT gave a wrong product in word {}", i);
  return calls * kWordsACall * ot::kCotsPerWord / std::max(seconds.alice, seconds.bob);
}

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
  // Checks the last call's labels, which a slip in any earlier call would spoil.
  for (size_t i = 0; i < choices.size(); ++i)
    if (delta.decode(zero[i], chosen[i]) != choices[i])
      fail(Fault::Machine, "oblivious transfer {} gave a wrong label", i);
  return kCalls * kTransfersACall / (seconds - baseSeconds);
}

LinkRate timeLink(unsigned streams) {
  const transport::StreamWish wish{streams, usableCores()};
  const unsigned count = transport::agreeOnConnections(wish, wish, UINT64_MAX);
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
