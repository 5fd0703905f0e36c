#include "runtime/membership/introduction.h"
#include "runtime/transport/arrival.h"
#include "runtime/transport/stream.h"
#include "test/unit/curves/known_answers.h"
#include "test/unit/transport/loopback.h"

#include <gmock/gmock.h>

namespace wavegate::membership {
namespace {

using State = Introduction::State;
using States = std::pair<State, State>;
using testing::HasSubstr;

constexpr Period kNow = 683;
constexpr time_t kEndOfNow = 1'798'761'600; // The start of 2027.
constexpr States kMet{State::Met, State::Met};
constexpr States kRefused{State::Refused, State::Refused};

template <typename Bytes>
Bytes fromHex(const std::string &hex) {
  Bytes bytes{};
  std::ranges::copy(curves::test::bytesOfHex(fmt::format("{:0>{}}", hex, 2 * sizeof bytes)),
                    as_writable_bytes(std::span(bytes)).begin());
  return bytes;
}

struct Lab {
  Pseudonym pseudonym;
  std::string role = "lab";
  std::string peerRole = "lab";
  std::array<uint8_t, 32> scalar{7};
  Period issuedFor = kNow;
  std::set<Pseudonym> revoked;
  std::shared_ptr<time_t> clock = std::make_shared<time_t>(kEndOfNow - 86'400);

  /// It also has badges for this period and the next, under those of `issuedFor` and the next.
  [[nodiscard]] std::shared_ptr<Member> member() const {
    Credential credential{.role = role, .revoked = revoked};
    for (const Period later : {0, 1})
      credential.badges[kNow + later] = {
          {pseudonym, pointOf(true, pseudonym, issuedFor + later, role, scalar),
           pointOf(false, pseudonym, issuedFor + later, role, scalar)}};
    return std::make_shared<Member>(
        credential, peerRole, [](auto) { return 0; }, [now = clock] { return *now; });
  }
};

std::vector<uint8_t> carry(Introduction &from, Introduction &to) {
  const std::vector<uint8_t> bytes = from.takeOutgoing();
  for (const uint8_t byte : bytes) {
    to.room()[0] = byte;
    to.received(1);
  }
  return bytes;
}

/// Each handshake has the same three messages, however it ends.
States shake(Member &client, Member &server, const Binding &ofServer = {}) {
  Introduction caller(client, true, {});
  Introduction listener(server, false, ofServer);
  EXPECT_EQ(carry(caller, listener).size(), 16);
  EXPECT_EQ(carry(listener, caller).size(), 48);
  EXPECT_EQ(carry(caller, listener).size(), 32);
  return {caller.state(), listener.state()};
}

States shake(const Lab &client, const Lab &server) {
  return shake(*client.member(), *server.member());
}

TEST(SecretHandshake, MeetsTheKnownAnswers) {
  WAVEGATE_KNOWN_ANSWERS(known, "protocols.json");
  for (const auto &each : known["handshake"]) {
    ASSERT_EQ(each["period"], kNow);
    std::vector<Lab> labs;
    for (const auto &side : {each["client"], each["server"]}) {
      labs.push_back({fromHex<Pseudonym>(side["pseudonym"]), side["role"], side["expects"],
                      fromHex<std::array<uint8_t, 32>>(side["s"]), side["issued_for"]});
      std::ranges::reverse(labs.back().scalar);
    }
    for (const bool isClient : {true, false}) {
      const auto &side = each[isClient ? "client" : "server"];
      const auto member = labs[isClient ? 0 : 1].member();
      const Badge &badge = *member->own().badge;
      EXPECT_EQ(hexOf(as_bytes(std::span(isClient ? badge.asClient : badge.asServer))),
                side["credential"].get<std::string>());
      const Member::Tags tags =
          member->tagsFor(isClient, member->own(), labs[isClient ? 1 : 0].pseudonym,
                          fromHex<Binding>(each["binding"]));
      EXPECT_EQ(tags.ofServer, fromHex<Tag>(side["V0"]));
      EXPECT_EQ(tags.ofClient, fromHex<Tag>(side["V1"]));
    }
    EXPECT_EQ(shake(labs[0], labs[1]), each["accepted"] ? kMet : kRefused);
  }
}

TEST(SecretHandshake, RefusesAllOthersAlikeInEitherRole) {
  const Lab own{.pseudonym = {1}, .revoked = {{3}}};
  EXPECT_EQ(shake(own, {{2}}), kMet);
  for (const Lab &other :
       {Lab{.pseudonym = {2}, .role = "clinic"}, Lab{.pseudonym = {2}, .peerRole = "clinic"},
        Lab{.pseudonym = {2}, .scalar = {8}}, Lab{.pseudonym = {2}, .issuedFor = kNow - 1},
        Lab{.pseudonym = {3}}}) {
    EXPECT_EQ(shake(own, other), kRefused);
    EXPECT_EQ(shake(other, own), kRefused);
  }
}

TEST(SecretHandshake, FailsOnAnotherConnection) {
  EXPECT_EQ(shake(*Lab{{1}}.member(), *Lab{{2}}.member(), {1}), kRefused);
}

TEST(SecretHandshake, FailsIfReflected) {
  const auto member = Lab{{1}}.member();
  Introduction listener(*member, false, {});
  std::ranges::copy(member->own().badge->pseudonym, listener.room().begin());
  listener.received(sizeof(Pseudonym));
  const std::vector<uint8_t> answer = listener.takeOutgoing();
  std::ranges::copy(std::span(answer).last(sizeof(Tag)), listener.room().begin());
  listener.received(sizeof(Tag));
  EXPECT_EQ(listener.state(), State::Refused);
}

TEST(SecretHandshake, FollowsTheClockUntilThePeerIsMet) {
  const Lab early{{1}};
  const Lab late{{2}};
  const auto client = early.member();
  const auto server = late.member();
  EXPECT_FALSE(client->isNearMonthsEnd());
  *early.clock = kEndOfNow - 1;
  *late.clock = kEndOfNow;
  EXPECT_EQ(shake(*client, *server), kRefused);
  EXPECT_TRUE(client->isNearMonthsEnd());
  ++*early.clock;
  EXPECT_EQ(shake(*client, *server), kMet);
  *early.clock += time_t{40} * 86'400;
  EXPECT_EQ(shake(*client, *server), kMet);
  EXPECT_THAT(test::failureOf([&] { std::ignore = early.member(); }, Fault::Input),
              HasSubstr("from 2026-12 to 2027-01, and so has expired"));
}

test::Loopback loopbackOf(const Lab &client, const Lab &server) {
  test::Loopback loopback;
  loopback.connecting.member = client.member();
  loopback.listening.member = server.member();
  loopback.connecting.pinsPeer = loopback.listening.pinsPeer = false;
  loopback.connecting.peer = loopback.listening.peer = {};
  return loopback;
}

TEST(SecretHandshake, OpensALinkAndItsStreams) {
  using transport::Stream;
  test::Links links = loopbackOf({{1}}, {{2}}).link();
  std::vector<std::byte> sent(3 * transport::kStripeBytes, std::byte{5});
  std::vector<std::byte> received(sent.size());
  Stream out(links.listening, Stream::Direction::Send, 3, sent.size());
  Stream in(links.connecting, Stream::Direction::Receive, 3, sent.size());
  const uint64_t end = out.post(sent);
  in.wait(in.post(received));
  out.wait(end);
  EXPECT_EQ(received, sent);
}

// The relay ends TLS on both sides, which their throwaway keys allow, and passes all on.
TEST(SecretHandshake, FailsThroughARelay) {
  using transport::Connection;
  test::Loopback far = loopbackOf({{1}}, {{2}});
  far.listening.meetingTimeout = std::chrono::seconds(1);
  const transport::Listener near({"127.0.0.1", 0});
  auto listening = far.acceptInBackground();
  auto connecting =
      std::async(std::launch::async, transport::Link::connect, near.endpoint(), far.connecting);

  const transport::Alarm alarm;
  const auto deadline = transport::Clock::now() + std::chrono::seconds(20);
  const transport::Identity key = transport::Identity::generate();
  const transport::TlsContext toClient(key, far.connecting.identity.fingerprint());
  const transport::TlsContext toServer(key, far.listening.identity.fingerprint());
  transport::Address from;
  ASSERT_TRUE(alarm.wait({near.socket().get(), POLLIN, 0}, deadline));
  Connection client(toClient, transport::acceptFrom(near.socket(), from),
                    Connection::Side::Listener);
  Connection server(
      toServer, connectTo(resolve(far.listener.endpoint(), deadline, alarm)[0], deadline, alarm),
      Connection::Side::Connector);
  const auto pass = [&](Connection &source, Connection &target, size_t count) {
    std::vector<std::byte> bytes(count);
    for (size_t done = 0; done < count;) {
      const size_t more = source.read(std::span(bytes).subspan(done));
      done += more;
      ASSERT_TRUE(more != 0 || alarm.wait(source.event(), deadline));
    }
    target.write(bytes);
    target.flush();
  };
  for (Connection *each : {&client, &server}) {
    while (!each->handshake())
      ASSERT_TRUE(each->flush() && alarm.wait(each->event(), deadline));
    each->flush();
  }
  pass(client, server, 16);
  pass(server, client, 48);
  pass(client, server, 32);
  EXPECT_THAT(test::failureOf([&] { connecting.get(); }), HasSubstr("secret handshake failed"));
  EXPECT_THAT(test::failureOf([&] { listening.get(); }), HasSubstr("secret handshake failed"));
}

} // namespace
} // namespace wavegate::membership
