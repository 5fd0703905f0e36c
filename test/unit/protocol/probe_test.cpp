// test/e2e/test_choice.py probes slow links, through a relay.
#include "runtime/protocol/probe.h"

#include "runtime/protocol/messages.h"
#include "test/unit/plan/failure.h"
#include "test/unit/transport/loopback.h"

namespace wavegate::protocol {
namespace {

/// The bytes that a probe of loopback takes, if this much is at stake.
uint64_t bytesOfProbe(double stakes, unsigned connections) {
  test::Links links = test::Loopback().link();
  plan::LinkSpeed measured{};
  plan::LinkSpeed heard{};
  test::together(
      [&] {
        measured = measureLink(links.listening, {.streams = connections},
                               [&](plan::LinkSpeed) { return stakes; });
      },
      [&] { heard = answerProbe(links.connecting); });
  EXPECT_EQ(measured, heard);
  EXPECT_TRUE(measured.isPlausible());
  return links.listening.traffic().received;
}

TEST(Probe, StopsOnceTheChoiceIsClear) {
  EXPECT_LT(bytesOfProbe(0, 1), 200'000);
  EXPECT_GT(bytesOfProbe(100, 1), 200'000);
  EXPECT_GT(bytesOfProbe(100, 4), 200'000);
}

TEST(Probe, RefusesAPeerThatAsksForTooMuchOrReportsNonsense) {
  const auto expectRefusal = [](const std::vector<ProbeRound> &requests) {
    test::Links links = test::Loopback().link();
    for (const ProbeRound &request : requests) {
      sendPlain(links.connecting, kProbe, request);
      if (request.connections != kEndOfProbe.connections)
        sendPlain(links.connecting, kProbe, ProbeArrival());
    }
    sendPlain(links.connecting, kProbe, LinkSpeedBits{});
    test::expectFailure([&] { std::ignore = answerProbe(links.listening); }, "malformed probe",
                        Fault::Peer);
  };
  expectRefusal({{UINT32_MAX, 0, 0}});
  expectRefusal({{0, UINT32_MAX, 0}});
  expectRefusal({{1, 1, 33}});
  expectRefusal({kEndOfProbe});
  expectRefusal(std::vector<ProbeRound>(100));
}

TEST(LinkSpeed, ReadsWhatItWrites) {
  EXPECT_EQ(plan::LinkSpeed::parse("1Gb/s,10ms"), (plan::LinkSpeed{1e9, 0.01}));
  EXPECT_EQ(plan::LinkSpeed::parse(" 5. kb/s , 2 s"), (plan::LinkSpeed{5e3, 2}));
  EXPECT_EQ(plan::LinkSpeed::parse("from-bob=2Mb/s,from-alice=1Gb/s,10ms"),
            plan::LinkSpeed(1e9, 2e6, 0.01));
  for (const char *text : {"from-alice=20 Mb/s, from-bob=1 Gb/s, 5 ms", "300 Mb/s, 200 us",
                           "2.5 Tb/s, 1.5 s", "1 kb/s, 0 us", "loopback"})
    EXPECT_EQ(plan::LinkSpeed::parse(text).format(), text);
}

} // namespace
} // namespace wavegate::protocol
