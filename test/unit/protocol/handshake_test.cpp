#include "runtime/ot/iterations.h"
#include "runtime/protocol/messages.h"
#include "runtime/protocol/record_lists.h"
#include "test/unit/protocol/failures.h"

#include <gmock/gmock.h>

namespace wavegate::protocol {
namespace {

using namespace test;
using plan::Party;
using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using transport::Link;

struct Claim {
  Greeting greeting;
  std::string planDigest = "abc123";
  std::optional<plan::SizeValues> finalSizes;
};

class Handshake : public testing::Test {
protected:
  Failures shake() {
    Links links = Loopback().link();
    const auto side = [&](Link &link, const Claim &claim, size_t index) {
      meetings[index] = greet(link, claim.greeting);
      agreements[index] = agree(link, meetings[index], claim.planDigest,
                                claim.finalSizes.value_or(meetings[index].sizes));
    };
    return failuresOf([&] { side(links.listening, alice, 0); },
                      [&] { side(links.connecting, bob, 1); });
  }

  /// What Alice says to a greeting that a test wrote byte by byte.
  [[nodiscard]] std::string answerTo(std::span<const std::byte> greeting) const {
    Links links = Loopback().link();
    links.connecting.send(kGreeting, greeting);
    return failureOf([&] { std::ignore = greet(links.listening, alice.greeting); });
  }

  Claim alice{{Party::Alice, "1.0", "5a", {{"N", 200}, {"Gap", -7}}}};
  Claim bob{{Party::Bob, "1.0", "5a", {{"M", 31}, {"Gap", -7}}}};
  std::array<Meeting, 2> meetings;
  std::array<Agreement, 2> agreements;
};

// Parties with other sets would get wrong results and no error, so the version must name them.
static_assert(kProtocolVersion == 7 && ot::kB9.columns() == 1'228'800 &&
              ot::kB9.baseSize() == 87'168 && ot::kB12.columns() == 17'203'200 &&
              ot::kB12.baseSize() == 574'720 && ot::kMostPlainCots == 88'704);

TEST_F(Handshake, UnitesSizesAndMakesAFreshAgreement) {
  bob.greeting.version = "1.1";
  bob.greeting.sourceDigest = "";
  EXPECT_THAT(shake(), Each("no failure"));
  EXPECT_EQ(meetings[0].sizes, (plan::SizeValues{{"Gap", -7}, {"M", 31}, {"N", 200}}));
  EXPECT_EQ(meetings[1].sizes, meetings[0].sizes);
  EXPECT_EQ(meetings[0].peerVersion, "1.1");
  EXPECT_EQ(agreements[0].id, agreements[1].id);
  const SessionId first = agreements[0].id;
  shake();
  EXPECT_NE(agreements[0].id, first);
}

TEST_F(Handshake, RefusesOnePartyTwice) {
  alice.greeting.party = Party::Bob;
  EXPECT_THAT(shake(), Each("both sides are Bob; one must be Alice"));
}

TEST_F(Handshake, RefusesDifferentSizes) {
  bob.greeting.sizes["N"] = 201;
  EXPECT_THAT(shake(), Each("the sizes differ: Alice has N=200 and Bob has N=201"));
}

TEST_F(Handshake, RefusesDifferentPrograms) {
  bob.greeting.sourceDigest = "77";
  EXPECT_THAT(shake(), Each("the programs differ: Alice's has the digest 5a and Bob's 77"));
}

TEST_F(Handshake, RefusesDifferentPlans) {
  bob.planDigest = "abc124";
  EXPECT_THAT(shake(), Each(AllOf(HasSubstr("the plans differ"), HasSubstr("the same options"))));
  bob.greeting.version = "1.1";
  EXPECT_THAT(shake(), Each(AllOf(HasSubstr("Alice has Wavegate 1.0 and Bob has 1.1"),
                                  HasSubstr("share the plan"))));
}

TEST_F(Handshake, RefusesDifferentFinalSizes) {
  alice.finalSizes = {{"N", 1}};
  bob.finalSizes = {{"N", 1}, {"M", 2}};
  EXPECT_THAT(shake(), Each("the sizes differ: Alice has no M and Bob has M=2"));
}

TEST_F(Handshake, NamesBothVersionsOfAnotherProtocol) {
  transport::Writer greeting;
  greeting.put(kProtocolVersion + 1);
  greeting.putText("9.9");
  EXPECT_THAT(answerTo(greeting.bytes()),
              AllOf(HasSubstr("Wavegate 1.0"), HasSubstr("Wavegate 9.9")));
}

TEST_F(Handshake, SettlesWhatAProtocolIsChosenBy) {
  alice.greeting.hasShallowPlan = true;
  alice.greeting.link = {1e9, 1e-3};
  bob.greeting.machine = {16, 8, true, false, true};
  bob.greeting.protocol = "shared";
  ASSERT_THAT(shake(), testing::Each("no failure"));
  EXPECT_EQ(meetings[1].link, alice.greeting.link);
  bob.greeting.link = {2e9, 3e8, 5e-3};
  ASSERT_THAT(shake(), testing::Each("no failure"));
  for (const Meeting &meeting : meetings) {
    EXPECT_EQ(meeting.protocol, "shared");
    EXPECT_FALSE(meeting.hasShallowPlan);
    EXPECT_TRUE(meeting.sharesMachine);
    EXPECT_EQ(meeting.machines.bob, bob.greeting.machine);
    EXPECT_EQ(meeting.link, (plan::LinkSpeed{1e9, 3e8, 5e-3}));
  }
}

TEST_F(Handshake, RefusesFiguresThatAForecastCouldNotUse) {
  bob.greeting.link = {std::nan(""), 0};
  EXPECT_EQ(shake()[0], "the peer sent a malformed greeting");
  bob.greeting.link.reset();
  bob.greeting.machine.threads = 0;
  EXPECT_EQ(shake()[0], "the peer sent a malformed greeting");
}

TEST_F(Handshake, NamesBothProtocolsIfTheyDiffer) {
  alice.greeting.protocol = "garbled";
  bob.greeting.protocol = "shared";
  EXPECT_THAT(shake(),
              testing::Each(HasSubstr("Alice has protocol=garbled and Bob has protocol=shared")));
}

TEST_F(Handshake, RefusesMalformedGreetingsWithoutPrintingThem) {
  const auto write = [](const char *version, uint8_t role, const char *digest, uint32_t count,
                        const char *name) {
    transport::Writer greeting;
    greeting.put(kProtocolVersion);
    greeting.putText(version);
    greeting.put(role);
    greeting.put(SessionId{});
    greeting.putText(digest);
    greeting.put(count);
    greeting.putText(name);
    greeting.put(int64_t{1});
    greeting.put(uint32_t{0});
    greeting.put(uint32_t{0});
    greeting.putText("auto");
    greeting.put(std::array<uint8_t, 7>{});
    greeting.put(std::array<uint32_t, 3>{1, 1, 1024});
    greeting.put(LinkSpeedBits{});
    greeting.put(uint32_t{0});
    greeting.put(SessionId{1});
    return greeting;
  };
  const std::string malformed = "the peer sent a malformed greeting";
  const transport::Writer good = write("1.0", 1, "5a", 1, "K");
  EXPECT_EQ(answerTo(good.bytes()), "no failure");
  EXPECT_FALSE(readGreeting({good.bytes().begin(), good.bytes().end()}).isFromHere);
  for (size_t length = 0; length < good.bytes().size(); length += 3)
    EXPECT_EQ(answerTo(good.bytes().first(length)), malformed);
  for (const transport::Writer &bad :
       {write("\x1b[2J", 1, "5a", 1, "K"), write("1.0", 2, "5a", 1, "K"),
        write("1.0", 1, "5z", 1, "K"), write("1.0", 1, "5a", 0, "K"),
        write("1.0", 1, "5a", UINT32_MAX, "K"), write("1.0", 1, "5a", 1, "K\nL")})
    EXPECT_EQ(answerTo(bad.bytes()), malformed);
}

TEST(RecordLists, AreExchangedOrRefusedByBoth) {
  const RecordList alices{.token = {1}, .sizes = {2, {5, -1}}, .done = {1, 0, 0, 0, 0, 1}};
  const RecordList bobs{.token = {2}, .sizes = {3, {7, 8, 9}}, .done = {0, 0, 1, 0, 0, 0}};
  RecordList heard;
  const auto exchange = [&](const RecordList &changed, uint32_t claimed = 2) {
    Links links = Loopback().link();
    std::string failure;
    together(
        [&] {
          failureOf([&] {
            std::ignore = exchangeRecordLists(links.listening,
                                              {.party = Party::Alice, .peerRecords = 3}, changed);
          });
        },
        [&] {
          failure = failureOf([&] {
            heard = exchangeRecordLists(links.connecting,
                                        {.party = Party::Bob, .peerRecords = claimed}, bobs);
          });
        });
    return failure;
  };
  EXPECT_EQ(exchange(alices), "no failure");
  EXPECT_EQ(heard.sizes.values, alices.sizes.values);
  EXPECT_EQ(heard.done, alices.done);
  EXPECT_THAT(exchange(alices, UINT32_MAX), HasSubstr("pass the limit"));
  const auto with = [&](const std::function<void(RecordList &)> &change) {
    RecordList list = alices;
    change(list);
    return exchange(list);
  };
  EXPECT_EQ(with([&](RecordList &list) { list.peerToken = bobs.token; }), "no failure");
  EXPECT_THAT(with([](RecordList &list) { list.peerToken = {3}; }), HasSubstr("the peer resumes"));
  EXPECT_THAT(with([](RecordList &list) { list.rank = {0, 2}; }), HasSubstr("ranks differ"));
  EXPECT_THAT(with([](RecordList &list) { list.sizes.values = {1, 2, 3, 4}; }),
              HasSubstr("differ in their sizes"));
  EXPECT_THAT(with([](RecordList &list) { list.sizes.values = {1, -2}; }), HasSubstr("malformed"));
}

} // namespace
} // namespace wavegate::protocol
