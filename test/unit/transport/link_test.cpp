#include "runtime/transport/stream.h"
#include "test/unit/transport/loopback.h"
#include "test/unit/transport/relay.h"

#include <gmock/gmock.h>
#include <openssl/ssl.h>
#include <sodium/randombytes.h>
#include <sys/wait.h>

#include <csignal>

namespace {

std::atomic<int> keyUpdates;

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names.
extern "C" int __real_SSL_key_update(SSL *tls, int kind);
extern "C" int __wrap_SSL_key_update(SSL *tls, int kind) {
  ++keyUpdates;
  return __real_SSL_key_update(tls, kind);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace wavegate::transport {
namespace {

using namespace test;
using testing::AllOf;
using testing::HasSubstr;
using Bytes = std::vector<std::byte>;

constexpr MessageType kType = kFirstMessageType;
/// Short enough to wait for, and long enough for a heartbeat on a busy machine.
constexpr Duration kShortTimeout = 600ms;

Bytes noise(size_t count) {
  Bytes bytes(count);
  const std::array<uint8_t, randombytes_SEEDBYTES> seed{};
  if (count > 0)
    randombytes_buf_deterministic(bytes.data(), count, seed.data());
  return bytes;
}

bool areSame(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

void expectWorking(Links &links) {
  const Bytes sent = noise(100);
  Bytes received(sent.size());
  links.connecting.sendExactly(kType, sent);
  links.listening.receiveExactly(kType, received);
  links.listening.sendExactly(kType, received);
  links.connecting.receiveExactly(kType, received);
  EXPECT_EQ(received, sent);
}

std::string receiveFailure(Link &link) {
  return failureOf([&] { std::ignore = link.receive(kType, 10); });
}

std::string connectFailure(const Endpoint &endpoint, const LinkOptions &options) {
  return failureOf([&] { std::ignore = Link::connect(endpoint, options); });
}

/// Passes `bytes` through a stream in buffers of `bufferBytes`, three at a time, and then
/// acknowledges them.
void pump(Link &link, Stream &stream, std::span<std::byte> bytes, size_t bufferBytes) {
  std::array<uint64_t, 3> ends{};
  for (size_t at = 0, turn = 0; at < bytes.size(); at += bufferBytes, turn = (turn + 1) % 3) {
    stream.wait(ends[turn]);
    ends[turn] = stream.post(bytes.subspan(at, std::min(bufferBytes, bytes.size() - at)));
  }
  stream.wait(bytes.size());
  link.send(kType, {});
  link.receiveExactly(kType, {});
}

struct Side {
  size_t bufferBytes = 1 << 20;
  Duration delay{0};
};

void pumpSide(Link &link, Stream::Direction direction, unsigned connections, Bytes &bytes,
              Side side) {
  Stream stream(link, direction, connections, bytes.size());
  std::this_thread::sleep_for(side.delay);
  pump(link, stream, bytes, side.bufferBytes);
}

void expectTransfer(Link &from, Link &to, unsigned connections, size_t total, Side sender = {},
                    Side receiver = {}) {
  Bytes sent = noise(total);
  Bytes received(total);
  together([&] { pumpSide(from, Stream::Direction::Send, connections, sent, sender); },
           [&] { pumpSide(to, Stream::Direction::Receive, connections, received, receiver); });
  EXPECT_TRUE(areSame(sent, received));
}

TEST(Streams, FollowWishesAndThenTheJobAndTheCores) {
  const auto streams = [](uint32_t wish, uint32_t otherWish, uint32_t cores, uint64_t bytes) {
    const StreamWish one{wish, cores};
    const StreamWish other{otherWish, 64};
    EXPECT_EQ(agreeOnConnections(one, other, bytes), agreeOnConnections(other, one, bytes));
    return agreeOnConnections(one, other, bytes);
  };
  EXPECT_EQ(streams(0, 0, 16, 74'000'000'000), 8);
  EXPECT_EQ(streams(0, 0, 16, 1'000'000), 1);
  EXPECT_EQ(streams(0, 0, 1, 74'000'000'000), 1);
  EXPECT_EQ(streams(0, 12, 2, 1'000'000), 12);
  EXPECT_EQ(streams(3, 12, 2, 1'000'000), 3);
  EXPECT_EQ(streams(0, 1000, 2, 1'000'000), 32);
}

TEST(Streams, AreEnoughForALongRoundTrip) {
  constexpr uint64_t kBytes = 8'000'000'000;
  const StreamWish near{.cores = 2};
  const StreamWish far{.cores = 2, .roundTripMicroseconds = 50'000};
  EXPECT_EQ(agreeOnConnections(near, near, kBytes), 1);
  EXPECT_EQ(agreeOnConnections(near, far, kBytes), 16);
  EXPECT_EQ(agreeOnConnections(far, near, kBytes), 16);
}

TEST(ControlConnection, ChangesItsKeyEvery256MebibytesEachWay) {
  Links links = Loopback().link();
  const Bytes sent = noise(1 << 20);
  Bytes received(sent.size());
  const auto updatesAfter = [&](Link &from, Link &to, int mebibytes) {
    keyUpdates = 0;
    for (int count = 0; count < mebibytes; ++count)
      together([&] { from.sendExactly(kType, sent); }, [&] { to.receiveExactly(kType, received); });
    EXPECT_TRUE(received == sent);
    return keyUpdates.load();
  };
  EXPECT_EQ(updatesAfter(links.connecting, links.listening, 255), 0);
  EXPECT_EQ(updatesAfter(links.connecting, links.listening, 2), 1);
  EXPECT_EQ(updatesAfter(links.listening, links.connecting, 257), 1);
}

TEST(Meeting, WorksByName) {
  Links links = Loopback(30s, "localhost").link();
  expectWorking(links);
}

TEST(Meeting, WorksOverIpv6) {
  if (failureOf([] { Listener({"::1", 0}); }) != "no failure")
    GTEST_SKIP() << "this system has no IPv6 loopback";
  Links links = Loopback(30s, "::1").link();
  expectTransfer(links.listening, links.connecting, 2, 2 * kStripeBytes);
}

TEST(Meeting, ListenerNamesAPortInUse) {
  const Loopback loopback;
  EXPECT_THAT(failureOf([&] { Listener{loopback.listener.endpoint()}; }),
              HasSubstr("Address already in use"));
}

/// A port of the test's own that refuses connections until listen() is called.
struct ClosedPort {
  ClosedPort() {
    const Address any = resolve({"127.0.0.1", 0}, Clock::now() + 30s, Alarm()).front();
    const int reuse = 1;
    setsockopt(holder.get(), SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse);
    EXPECT_EQ(bind(holder.get(), any.raw(), any.length), 0);
    endpoint = localAddress(holder).endpoint();
  }
  Descriptor holder{socket(AF_INET, SOCK_STREAM, 0)};
  Endpoint endpoint;
};

TEST(Meeting, ConnectorWaitsForALateListener) {
  const Loopback keys;
  const ClosedPort port;
  auto early = std::async(std::launch::async, Link::connect, port.endpoint, keys.connecting);
  std::this_thread::sleep_for(100ms);
  Link accepted = Link::accept(Listener(port.endpoint), keys.listening);
  Links links{std::move(accepted), early.get()};
  expectWorking(links);
}

TEST(Meeting, EachSideGivesUpOnAMissingPeer) {
  Loopback loopback;
  loopback.listening.meetingTimeout = loopback.connecting.meetingTimeout = 100ms;
  const Descriptor silent = plainConnection(loopback.listener);
  EXPECT_THAT(failureOf([&] { loopback.acceptInBackground().get(); }),
              AllOf(HasSubstr("did not connect"), HasSubstr("within 0.1 s"),
                    HasSubstr("did not finish the handshake")));
  EXPECT_THAT(connectFailure(ClosedPort().endpoint, loopback.connecting),
              HasSubstr("within 0.1 s: Connection refused"));
  EXPECT_THAT(connectFailure(loopback.listener.endpoint(), loopback.connecting),
              HasSubstr("did not answer"));
}

TEST(Meeting, CanBeCancelled) {
  Loopback loopback;
  std::stop_source source;
  loopback.listening.cancel = source.get_token();
  std::future<Link> waiting = loopback.acceptInBackground();
  source.request_stop();
  EXPECT_THAT(failureOf([&] { waiting.get(); }), HasSubstr("interrupted"));
}

TEST(Meeting, BothSidesPinTheOthersKey) {
  Loopback loopback;
  std::string notices;
  loopback.listening.notice = [&](const std::string &line) { notices += line + "\n"; };
  std::future<Link> accepted = loopback.acceptInBackground();
  const Endpoint &endpoint = loopback.listener.endpoint();
  const std::string listeners = loopback.connecting.peer.format();

  LinkOptions stranger = loopback.connecting;
  stranger.identity = Identity::generate();
  const std::string strangers = stranger.identity.fingerprint().format();
  EXPECT_THAT(connectFailure(endpoint, stranger),
              HasSubstr("it refused this side's key, which has the fingerprint " + strangers));

  LinkOptions misled = loopback.connecting;
  misled.peer = stranger.identity.fingerprint();
  EXPECT_THAT(connectFailure(endpoint, misled),
              HasSubstr(fmt::format("its key has the fingerprint {}, but this side expects {}",
                                    listeners, strangers)));

  Link connected = Link::connect(endpoint, loopback.connecting);
  Links links{accepted.get(), std::move(connected)};
  expectWorking(links);
  EXPECT_THAT(notices, AllOf(HasSubstr("its key has the fingerprint " + strangers),
                             HasSubstr("it refused this side's key")));
}

TEST(Meeting, TimeoutNamesTheWrongKeyAndNotALaterStray) {
  Loopback loopback;
  loopback.listening.meetingTimeout = 1s;
  loopback.listening.peer = Identity::generate().fingerprint();
  std::future<Link> accepted = loopback.acceptInBackground();
  EXPECT_THAT(connectFailure(loopback.listener.endpoint(), loopback.connecting),
              HasSubstr("refused this side's key"));
  plainConnection(loopback.listener);
  EXPECT_THAT(failureOf([&] { accepted.get(); }),
              HasSubstr(loopback.connecting.identity.fingerprint().format()));
}

/// Whether an ordinary TLS client with no key gets a byte from the listener.
bool keylessClientIsServed(const Listener &listener, int version) {
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_max_proto_version(context.get(), version);
  const std::shared_ptr<SSL> tls(SSL_new(context.get()), SSL_free);
  const Descriptor socket = plainConnection(listener);
  SSL_set_fd(tls.get(), socket.get());
  char byte = 0;
  return SSL_connect(tls.get()) == 1 && SSL_read(tls.get(), &byte, 1) == 1;
}

TEST(Meeting, StraysDoNotKeepThePeerOut) {
  Loopback loopback;
  std::string notices;
  loopback.listening.notice = [&](const std::string &line) { notices += line + "\n"; };
  std::future<Link> accepted = loopback.acceptInBackground();
  std::list<Descriptor> strays;
  for (int i = 0; i < 150; ++i)
    strays.push_back(plainConnection(loopback.listener));
  const std::string_view request = "GET / HTTP/1.1\r\n\r\n";
  ASSERT_GT(write(strays.back().get(), request.data(), request.size()), 0);
  EXPECT_FALSE(keylessClientIsServed(loopback.listener, TLS1_2_VERSION));
  EXPECT_FALSE(keylessClientIsServed(loopback.listener, TLS1_3_VERSION));

  Link connected = Link::connect(loopback.listener.endpoint(), loopback.connecting);
  Links links{accepted.get(), std::move(connected)};
  strays.push_back(plainConnection(loopback.listener));
  expectTransfer(links.listening, links.connecting, 4, 4 * kStripeBytes);
  EXPECT_THAT(notices, AllOf(HasSubstr("oldest of too many"), HasSubstr("http request"),
                             HasSubstr("unsupported protocol"), HasSubstr("it has no key")));
}

TEST(Messages, LargeOnesWaitForASlowReader) {
  Links links = Loopback(kShortTimeout).link();
  const Bytes sent = noise(24'000'001);
  Bytes received(sent.size());
  together([&] { links.listening.sendExactly(kType, sent); },
           [&] {
             std::this_thread::sleep_for(2 * kShortTimeout);
             links.connecting.receiveExactly(kType, received);
           });
  EXPECT_EQ(std::memcmp(sent.data(), received.data(), sent.size()), 0);
  EXPECT_EQ(links.listening.traffic().sent, sent.size());
  EXPECT_EQ(links.connecting.traffic().received, sent.size());
}

TEST(Messages, AreExchangedHoweverMuchBothSidesSend) {
  Links links = Loopback().link();
  const Bytes bytes = noise((200 << 20) + 1);
  for (const auto &[forth, back] :
       {std::pair<size_t, size_t>(0, 0), {5, 0}, {1, 20 << 20}, {200 << 20, 150'000'001}}) {
    const std::span fromListener = std::span(bytes).first(forth);
    const std::span fromConnector = std::span(bytes).last(back);
    Bytes atConnector(forth);
    Bytes atListener(back);
    together([&] { links.listening.exchange(kType, fromListener, atListener); },
             [&] { links.connecting.exchange(kType, fromConnector, atConnector); });
    EXPECT_TRUE(areSame(atConnector, fromListener) && areSame(atListener, fromConnector));
  }
  expectWorking(links);
}

TEST(Messages, TypeAndLengthAreChecked) {
  const auto failure = [](MessageType type, size_t length) {
    Links links = Loopback().link();
    links.listening.send(type, noise(length));
    Bytes room(10);
    const std::string result = failureOf([&] { links.connecting.receiveExactly(kType, room); });
    return result + "/" + receiveFailure(links.listening);
  };
  EXPECT_THAT(failure(kType + 1, 10), HasSubstr("type 9 in place of 8/the peer gave up"));
  EXPECT_THAT(failure(kType, 11), HasSubstr("sent 11 bytes"));
  EXPECT_THAT(failure(kType, 9), HasSubstr("sent 9 bytes"));
}

TEST(Messages, ThoseSentBeforeTheEndArrive) {
  Links links = Loopback().link();
  links.listening.send(kType, noise(kMaxMessageBytes));
  std::ignore = Link(std::move(links.listening));
  EXPECT_EQ(links.connecting.receive(kType, kMaxMessageBytes).size(), kMaxMessageBytes);
  EXPECT_THAT(receiveFailure(links.connecting), HasSubstr("closed the connection"));
  EXPECT_THAT(failureOf([&] { links.connecting.send(kType, {}); }), HasSubstr("closed"));
}

TEST(Messages, GivingUpWakesBothSidesWithTheFirstReason) {
  Links links = Loopback().link();
  auto own = std::async(std::launch::async, receiveFailure, std::ref(links.listening));
  links.listening.giveUp(Reason::BadInput);
  links.listening.giveUp(Reason::Machine);
  EXPECT_EQ(receiveFailure(links.connecting), "the peer gave up: its input is not valid");
  EXPECT_EQ(own.get(), "this side gave up: its input is not valid");
}

/// What a party that waits for a stream says when its peer, another process, gets `signal`.
std::string failureAfterSignal(int signal) {
  const Loopback loopback(kShortTimeout);
  const pid_t child = fork();
  if (child == 0) {
    failureOf([&] {
      Link link = Link::accept(loopback.listener, loopback.listening);
      Bytes first(2 * kStripeBytes);
      Stream stream(link, Stream::Direction::Send, 2, 2 * first.size());
      stream.post(first);
      link.receiveExactly(kType, {});
    });
    _exit(0);
  }
  const std::string failure = failureOf([&] {
    Link link = Link::connect(loopback.listener.endpoint(), loopback.connecting);
    Bytes bytes(4 * kStripeBytes);
    Stream stream(link, Stream::Direction::Receive, 2, bytes.size());
    stream.post(bytes);
    stream.wait(bytes.size() / 2);
    kill(child, signal);
    stream.wait(bytes.size());
  });
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return failure;
}

TEST(DeadPeer, Killed) {
  EXPECT_EQ(failureAfterSignal(SIGKILL), "lost the peer: the other end closed the connection");
}

TEST(DeadPeer, Suspended) {
  EXPECT_EQ(failureAfterSignal(SIGSTOP), "lost the peer: it has been silent for 0.6 s");
}

TEST(SlowPeer, HeartbeatsFollowTheShorterTimeout) {
  Loopback loopback;
  loopback.connecting.timeout = kShortTimeout;
  Links links = loopback.link();
  std::this_thread::sleep_for(2 * kShortTimeout);
  expectWorking(links);
}

TEST(SlowPeer, OutlastsARelayThatCutsIdleConnections) {
  const Loopback loopback(kShortTimeout);
  const Relay relay(loopback.listener, kShortTimeout);
  Links links = loopback.link(relay.endpoint());
  const Side slow{100'000, 2 * kShortTimeout};
  expectTransfer(links.listening, links.connecting, 2, 1 << 20, slow, {});
  // More than the sockets hold, so that the sender is blocked while the receiver dawdles.
  expectTransfer(links.listening, links.connecting, 1, 32 << 20, {}, slow);
}

TEST(Stream, SidesCutItAsTheyLike) {
  struct Case {
    unsigned connections;
    size_t total, senderBuffer, receiverBuffer;
  };
  Links links = Loopback().link();
  for (const Case &each : {Case{1, 0, 1, 1},
                           {4, 1, 1, 1},
                           {2, 2 * kStripeBytes, kStripeBytes, kStripeBytes},
                           {3, 5'000'001, 4 << 20, 4099},
                           {8, 5'000'001, 1001, 3'000'000},
                           {kMaxStreamConnections, 9 << 20, 700'000, 16384}}) {
    SCOPED_TRACE(each.connections);
    expectTransfer(links.listening, links.connecting, each.connections, each.total,
                   {each.senderBuffer}, {each.receiverBuffer});
    expectTransfer(links.connecting, links.listening, each.connections, each.total,
                   {each.receiverBuffer}, {each.senderBuffer});
  }
}

TEST(Stream, RunsEachWayAtOnce) {
  Links links = Loopback().link();
  Bytes bytes = noise((200 << 20) + 1);
  for (const size_t total : {size_t{1000}, bytes.size() - 1}) {
    const auto side = [&](Link &link, std::span<std::byte> sent,
                          std::span<const std::byte> expected) {
      // Both sides make their sending stream first.
      Stream out(link, Stream::Direction::Send, 3, total);
      Stream in(link, Stream::Direction::Receive, 3, total);
      Bytes received(total);
      out.post(sent);
      in.wait(in.post(received));
      out.wait(total);
      link.exchange(kType, {}, {});
      EXPECT_TRUE(areSame(received, expected));
    };
    const std::span first = std::span(bytes).first(total);
    const std::span last = std::span(bytes).last(total);
    together([&] { side(links.listening, first, last); },
             [&] { side(links.connecting, last, first); });
  }
}

TEST(Stream, DoesNotWaitForTheOppositeOneToOpen) {
  Links links = Loopback().link();
  Bytes sent = noise(4 * kStripeBytes);
  Bytes received(sent.size());
  Stream late(links.listening, Stream::Direction::Receive, 2, sent.size());
  expectTransfer(links.listening, links.connecting, 2, sent.size());
  Stream out(links.connecting, Stream::Direction::Send, 2, sent.size());
  const uint64_t end = out.post(sent);
  late.wait(late.post(received));
  out.wait(end);
  EXPECT_TRUE(areSame(received, sent));
}

TEST(Stream, RunsOnAcrossAChangeOfKey) {
  Links links = Loopback().link();
  constexpr uint64_t kRounds = 260;
  Bytes sent = noise(1 << 20);
  Bytes received(sent.size());
  Stream out(links.listening, Stream::Direction::Send, 1, kRounds * sent.size());
  Stream in(links.connecting, Stream::Direction::Receive, 1, kRounds * sent.size());
  for (uint64_t round = 0; round < kRounds; ++round) {
    const uint64_t end = out.post(sent);
    in.wait(in.post(received));
    out.wait(end);
    ASSERT_EQ(std::memcmp(sent.data(), received.data(), sent.size()), 0);
    std::memset(received.data(), 0, received.size());
  }
}

TEST(Stream, TakesNoConnectionOfAnotherLink) {
  Loopback loopback(kShortTimeout);
  Links first = loopback.link();
  Links second = loopback.link();
  Bytes bytes(10);
  const Stream out(first.connecting, Stream::Direction::Send, 1, bytes.size());
  Stream in(second.listening, Stream::Direction::Receive, 1, bytes.size());
  EXPECT_THAT(failureOf([&] { in.wait(in.post(bytes)); }), HasSubstr("belongs to another run"));
}

TEST(Stream, LeavingItUnfinishedFailsBothSides) {
  Links links = Loopback().link();
  Bytes bytes(3 * kStripeBytes);
  Stream in(links.connecting, Stream::Direction::Receive, 3, bytes.size());
  std::ignore = Stream(links.listening, Stream::Direction::Send, 3, bytes.size()).connections();
  EXPECT_THAT(failureOf([&] { in.wait(in.post(bytes)); }), HasSubstr("the peer gave up"));
}

/// What both sides say when a relay harms one connection in the middle of a stream.
std::string failuresUnder(Relay::Harm harm, int connection, size_t afterBytes) {
  const Loopback loopback(kShortTimeout);
  Relay relay(loopback.listener);
  Links links = loopback.link(relay.endpoint());
  relay.harm(harm, connection, afterBytes);
  Bytes sent(8 << 20);
  Bytes received(sent.size());
  std::array<std::string, 2> failures;
  const auto side = [](Link &link, Stream::Direction direction, Bytes &bytes) {
    return failureOf([&] { pumpSide(link, direction, 2, bytes, {}); });
  };
  together([&] { failures[0] = side(links.listening, Stream::Direction::Send, sent); },
           [&] { failures[1] = side(links.connecting, Stream::Direction::Receive, received); });
  EXPECT_THAT(failures, testing::Each(HasSubstr("the peer")));
  return failures[0] + "/" + failures[1];
}

TEST(BadNetwork, OneDataConnectionStalls) {
  EXPECT_THAT(failuresUnder(Relay::Harm::Stall, 2, 1 << 20), HasSubstr("nothing has moved"));
}

TEST(BadNetwork, OneDataConnectionIsCut) {
  EXPECT_THAT(failuresUnder(Relay::Harm::Cut, 1, 1 << 20), HasSubstr("lost a data connection"));
}

TEST(BadNetwork, BytesAreAltered) {
  EXPECT_THAT(failuresUnder(Relay::Harm::Alter, 1, 1 << 20), HasSubstr("altered on the way"));
}

TEST(BadNetwork, TheControlConnectionStalls) {
  EXPECT_THAT(failuresUnder(Relay::Harm::Stall, 0, 0), HasSubstr("silent for 0.6 s"));
}

} // namespace
} // namespace wavegate::transport
