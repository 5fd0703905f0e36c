#include "runtime/device/cuda/gpu.h"
#include "test/unit/curves/known_answers.h"
#include "test/unit/sets/scripted_peer.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <set>

namespace wavegate::sets::test {
namespace {

using curves::kPointBytes;
using curves::Scalar;
using curves::test::bytesOfHex;
using plan::Party;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

Texts numbered(size_t first, size_t count) {
  Texts texts;
  for (size_t number = first; number < first + count; ++number)
    texts.push_back(fmt::format("item {}", number));
  return texts;
}

/// One side's means. Alice is the receiver.
struct Player {
  explicit Player(Texts given, const std::string &device = "cpu")
      : texts(std::move(given)), multiplier(curves::makeMultiplier(device, 2)) {}

  [[nodiscard]] Side side(const Scalar &scalar) { return {items, scalar, *multiplier, pool}; }
  [[nodiscard]] std::set<std::string> found(const Matches &matches) const {
    std::set<std::string> shared;
    for (const uint32_t index : matches.indices)
      shared.insert(texts.at(index));
    return shared;
  }

  Texts texts;
  std::vector<std::string_view> items{texts.begin(), texts.end()};
  std::unique_ptr<curves::Multiplier> multiplier;
  ThreadPool pool{2};
};

Deal dealOf(Party party, Reveal reveal, size_t hers, size_t his, bool bobLearns = true) {
  return {
      party, reveal, {static_cast<uint32_t>(hers), static_cast<uint32_t>(his)}, {true, bobLearns}};
}

std::string joined(const Texts &parts) { return fmt::format("{}", fmt::join(parts, "")); }

std::string failureIn(const Scripted &ended) {
  return wavegate::test::failureOf([&] {
    if (ended.failure)
      std::rethrow_exception(ended.failure);
  });
}

/// What a receiver sends for these items.
Bytes blinded(const Texts &texts, const Scalar &scalar) {
  Player player(texts);
  Bytes points(texts.size() * kPointBytes);
  EXPECT_TRUE(player.multiplier->multiply({curves::domainOf("WAVEGATE-V1-PSI"), {}, kPointBytes},
                                          scalar, std::span<const std::string_view>(player.items),
                                          points));
  return points;
}

class Intersecting : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override {
    if (GetParam() == "cuda" && !device::cuda::probe().usable)
      GTEST_SKIP() << device::cuda::probe().text;
  }
};

TEST_P(Intersecting, SendsTheKnownMessages) {
  WAVEGATE_KNOWN_ANSWERS(known, "protocols.json");
  for (const auto &each : known.at("psi")) {
    Player alice(each["x"], GetParam());
    Player bob(each["y"], GetParam());
    const Scalar a(curves::test::scalarBytes(each["a"]));
    const Scalar b(curves::test::scalarBytes(each["b"]));
    const auto deal = [&](Party party, Reveal reveal) {
      return dealOf(party, reveal, alice.texts.size(), bob.texts.size(), false);
    };
    Texts answers = each["message2"];
    const std::string tags = joined(each["message3"]);
    const Scripted hers = playAgainstScript(deal(Party::Alice, Reveal::Items), alice.side(a),
                                            bytesOfHex(joined(answers) + tags));
    EXPECT_EQ(hexOf(hers.sent), joined(each["message1"]));
    EXPECT_EQ(alice.found(hers.matches.value_or(Matches())),
              each["intersection"].get<std::set<std::string>>());
    for (const Reveal reveal : {Reveal::Items, Reveal::Count}) {
      const Scripted his = playAgainstScript(deal(Party::Bob, reveal), bob.side(b), hers.sent);
      EXPECT_EQ(hexOf(his.sent), joined(answers) + tags);
      EXPECT_FALSE(his.matches || his.failure);
      std::ranges::sort(answers);
    }
  }
}

TEST_P(Intersecting, WorksWithAPartyOnTheCpuInEitherRole) {
  // More than a portion and a stripe of either device.
  const size_t scale = GetParam() == "cuda" ? 70'000 : 300;
  for (const bool receives : {true, false}) {
    Player alice(numbered(0, 8 * scale), receives ? GetParam() : "cpu");
    Player bob(numbered(5 * scale, 9 * scale + 3), receives ? "cpu" : GetParam());
    if (GetParam() == "cuda")
      (receives ? bob : alice).multiplier =
          curves::makeMultiplier("cpu", std::thread::hardware_concurrency());
    const Reveal reveal = receives ? Reveal::Items : Reveal::Count;
    wavegate::test::Links links = wavegate::test::Loopback().link();
    const auto play = [&](Party party, Player &player, transport::Link &link) {
      Deal deal = dealOf(party, reveal, alice.texts.size(), bob.texts.size());
      deal.connections = 3;
      const Matches matches =
          intersect(link, deal, player.side(Scalar::draw())).value_or(Matches());
      EXPECT_EQ(matches.count, 3 * scale);
      const Texts shared = numbered(5 * scale, reveal == Reveal::Items ? 3 * scale : 0);
      EXPECT_TRUE(player.found(matches) == std::set(shared.begin(), shared.end()));
    };
    wavegate::test::together([&] { play(Party::Alice, alice, links.listening); },
                             [&] { play(Party::Bob, bob, links.connecting); });
  }
}

TEST_P(Intersecting, RefusesTheIdentityAndAHighBitFromEitherSide) {
  const Scalar scalar = Scalar::draw();
  Player player(numbered(0, 3), GetParam());
  for (const Party party : plan::kParties) {
    for (const bool isIdentity : {true, false}) {
      Bytes points = blinded(numbered(0, 3), scalar);
      if (isIdentity)
        std::fill_n(&points[kPointBytes], kPointBytes, std::byte{0});
      else
        points.back() |= std::byte{0x80};
      const Scripted ended =
          playAgainstScript(dealOf(party, Reveal::Count, 3, 3), player.side(scalar), points);
      EXPECT_THAT(failureIn(ended), HasSubstr("no point of the group"));
      EXPECT_TRUE(party == Party::Alice || ended.sent.empty());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sets, Intersecting, testing::Values("cpu", "cuda"),
                         [](const auto &each) { return each.param; });

TEST(Sender, SortsWholeListsAndNotEachPortion) {
  const Scalar scalar = Scalar::draw();
  Player bob(numbered(0, 2500));
  ASSERT_LT(bob.multiplier->portion(), bob.texts.size());
  const Deal deal = dealOf(Party::Bob, Reveal::Count, 2400, bob.texts.size(), false);
  const Scripted ended =
      playAgainstScript(deal, bob.side(scalar), blinded(numbered(9, 2400), scalar));
  std::span<const std::byte> rest(ended.sent);
  for (const auto &[count, width] : {std::pair{2400U, kPointBytes}, {2500U, deal.tagBytes()}}) {
    Texts records;
    for (; records.size() < count; rest = rest.subspan(width))
      records.push_back(hexOf(rest.first(width)));
    EXPECT_TRUE(std::ranges::is_sorted(records));
  }
  EXPECT_TRUE(rest.empty());
}

TEST(Sender, RefusesAPointThatComesTwiceWhenOnlyCounting) {
  const Scalar scalar = Scalar::draw();
  Player bob(numbered(0, 3));
  const Scripted ended = playAgainstScript(dealOf(Party::Bob, Reveal::Count, 3, 3),
                                           bob.side(scalar), blinded({"a", "b", "a"}, scalar));
  EXPECT_EQ(failureIn(ended), "the peer sent one point twice");
  EXPECT_TRUE(ended.sent.empty());
}

TEST(Sender, RefusesMatchesThatCannotBe) {
  const Scalar scalar = Scalar::draw();
  Player bob(numbered(0, 3));
  const auto failure = [&](Reveal reveal, const std::string &last) {
    return failureIn(playAgainstScript(dealOf(Party::Bob, reveal, 2, 3), bob.side(scalar),
                                       blinded({"a", "b"}, scalar), bytesOfHex(last)));
  };
  EXPECT_EQ(failure(Reveal::Count, "0200000000000000"), "no failure");
  EXPECT_THAT(failure(Reveal::Count, "0300000000000000"), HasSubstr("more matches"));
  EXPECT_EQ(failure(Reveal::Items, "05"), "no failure");
  EXPECT_THAT(failure(Reveal::Items, "07"), HasSubstr("more matches"));
  EXPECT_THAT(failure(Reveal::Items, "08"), HasSubstr("malformed"));
}

TEST(Receiver, RefusesTagsOutOfOrder) {
  const Scalar scalar = Scalar::draw();
  Player alice({"a"});
  const Bytes stream = bytesOfHex(hexOf(blinded({"a"}, scalar)) + "000000000002" + "000000000001");
  EXPECT_EQ(failureIn(playAgainstScript(dealOf(Party::Alice, Reveal::Count, 1, 2),
                                        alice.side(scalar), stream)),
            "the peer sent its tags out of order");
}

TEST(Deals, HaveTagsForFortyBitsBeyondAllPairs) {
  const auto tagBytes = [](size_t hers, size_t his) {
    return dealOf(Party::Alice, Reveal::Count, hers, his).tagBytes();
  };
  EXPECT_EQ(tagBytes(0, 0), 5);
  EXPECT_EQ(tagBytes(1, 1), 5);
  EXPECT_EQ(tagBytes(1, 2), 6);
  EXPECT_EQ(tagBytes(16, 16), 6);
  EXPECT_EQ(tagBytes(1, 257), 7);
  EXPECT_EQ(tagBytes(1 << 20, 1 << 20), 10);
  EXPECT_EQ(tagBytes(values::kMaxItems, values::kMaxItems), Entry::kKeyBytes);
}

TEST(Padding, IsDifferentEverywhere) {
  std::set<std::string> seen;
  for (int side = 0; side < 2; ++side) {
    values::ItemList list({}, {});
    pad(list, 5000);
    for (const std::string_view item : list.items)
      EXPECT_TRUE(item.starts_with('\n') && seen.emplace(item).second);
  }
  EXPECT_EQ(seen.size(), 10'000);
}

} // namespace
} // namespace wavegate::sets::test
