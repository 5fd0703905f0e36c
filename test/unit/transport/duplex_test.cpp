#include "runtime/transport/duplex.h"
#include "test/unit/transport/loopback.h"
#include "test/unit/transport/relay.h"

#include <gmock/gmock.h>

#include <numeric>

namespace wavegate::transport {
namespace {

using namespace test;
using testing::HasSubstr;

/// Short enough to wait for, and long enough for a heartbeat on a busy machine.
constexpr std::chrono::milliseconds kBriefTimeout = 600ms;

/// One side's bytes, which differ by side, round and place.
std::vector<uint32_t> wordsOf(uint32_t side, uint32_t round, size_t count) {
  std::vector<uint32_t> words(count);
  std::iota(words.begin(), words.end(), side << 31 | round << 24);
  return words;
}

/// In each round the sides send so many words. Side 1 pauses before each.
void exchangeRounds(Duplex &duplex, uint32_t side, const std::vector<std::array<size_t, 2>> &rounds,
                    std::chrono::milliseconds pause = {}) {
  for (uint32_t round = 0; round < rounds.size(); ++round) {
    std::this_thread::sleep_for(side * pause);
    const std::vector<uint32_t> sent = wordsOf(side, round, rounds[round][side]);
    std::vector<uint32_t> received(rounds[round][1 - side]);
    duplex.exchange(as_bytes(std::span(sent)), as_writable_bytes(std::span(received)));
    const std::vector<uint32_t> expected = wordsOf(1 - side, round, received.size());
    EXPECT_TRUE(received == expected) << "round " << round;
  }
}

TEST(Duplex, ExchangesHoweverMuchBothSidesSend) {
  Links links = Loopback().link();
  Duplex listening(links.listening);
  Duplex connecting(links.connecting);
  const std::vector<std::array<size_t, 2>> rounds = {
      {1, 1}, {3'000'000, 3'000'000}, {0, 5}, {3'000'000, 0}, {0, 7}, {0, 0}, {4097, 1}};
  together([&] { exchangeRounds(listening, 0, rounds); },
           [&] { exchangeRounds(connecting, 1, rounds); });
  EXPECT_EQ(links.listening.traffic().sent, 4U * 6'004'098);
  EXPECT_EQ(links.listening.traffic().received, 4U * 3'000'014);
}

TEST(Duplex, OutlastsASlowPeerAndARelayThatCutsIdleConnections) {
  const Loopback loopback(kBriefTimeout);
  const Relay relay(loopback.listener, kBriefTimeout);
  Links links = loopback.link(relay.endpoint());
  Duplex listening(links.listening);
  Duplex connecting(links.connecting);
  // The second round is more than the sockets hold.
  const std::vector<std::array<size_t, 2>> rounds = {{1, 1}, {8'000'000, 1}};
  together([&] { exchangeRounds(listening, 0, rounds); },
           [&] { exchangeRounds(connecting, 1, rounds, 2 * kBriefTimeout); });
}

TEST(Duplex, NamesWhatABadNetworkDoes) {
  for (const auto &[harm, cause] : {std::pair{Relay::Harm::Stall, "nothing has moved"},
                                    {Relay::Harm::Cut, "lost a data connection"},
                                    {Relay::Harm::Alter, "altered on the way"}}) {
    const Loopback loopback(kBriefTimeout);
    Relay relay(loopback.listener);
    Links links = loopback.link(relay.endpoint());
    relay.harm(harm, 1, 100'000);
    std::array<Duplex, 2> ends{Duplex(links.listening), Duplex(links.connecting)};
    std::array<std::string, 2> failures;
    const auto play = [&](uint32_t side) {
      failures[side] = failureOf([&] {
        exchangeRounds(ends[side], side, std::vector(100, std::array<size_t, 2>{1000, 1000}));
      });
    };
    together([&] { play(0); }, [&] { play(1); });
    EXPECT_THAT(failures, testing::Each(HasSubstr("the peer")));
    EXPECT_THAT(failures[0] + failures[1], HasSubstr(cause));
  }
}

} // namespace
} // namespace wavegate::transport
