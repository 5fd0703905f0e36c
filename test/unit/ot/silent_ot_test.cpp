// Whole sessions of silent OT, with their bootstraps.
#include "runtime/crypto/random.h"
#include "runtime/device/cuda/gpu.h"
#include "runtime/ot/iknp.h"
#include "runtime/ot/iterations.h"
#include "runtime/ot/silent_ot.h"
#include "test/unit/crypto/blocks.h"
#include "test/unit/garble/gate_model.h"
#include "test/unit/ot/memory_link.h"

#include <gtest/gtest.h>

#include <bit>

namespace wavegate::ot {
namespace {

/// What one party got from calls that take turns: products first, and then COTs.
struct Harvest {
  std::vector<Products> products;
  std::vector<Block> cots;
};

struct SilentSession {
  SilentSession(uint64_t total, const std::vector<size_t> &calls,
                const std::array<const char *, 2> &devices = {"cpu", "cpu"}) {
    const auto play = [&](test::End &end, const crypto::Delta *offset,
                          const SilentOt::Options &options) {
      return test::launch(end, [&end, &calls, offset, options] {
        SilentOt party(end, offset, {7}, options);
        Harvest got;
        for (size_t call = 0; call < calls.size(); ++call) {
          if (call % 2 == 0) {
            got.products.resize(got.products.size() + calls[call] / 64);
            party.makeProducts(std::span(got.products).last(calls[call] / 64));
          } else {
            got.cots.resize(got.cots.size() + calls[call]);
            party.makeCots(std::span(got.cots).last(calls[call]));
          }
        }
        return got;
      });
    };
    auto sending = play(link.garbler, &delta, {devices[0], 1, total});
    receiver = play(link.evaluator, nullptr, {devices[1], 3, total}).get();
    sender = sending.get();
  }

  void expectCorrelated() const {
    std::array<double, 4> ones{};
    for (size_t i = 0; i < sender.products.size(); ++i) {
      const Products &a = sender.products[i], &b = receiver.products[i];
      ASSERT_EQ(a.masks ^ b.masks, a.factors & b.factors) << i;
      const uint64_t words[] = {a.factors, a.masks, b.factors, b.masks};
      for (size_t k = 0; k < ones.size(); ++k)
        ones[k] += std::popcount(words[k]);
    }
    for (const double count : ones)
      expectBalanced(count, 64.0 * sender.products.size());
    double choices = 0;
    for (size_t i = 0; i < sender.cots.size(); ++i) {
      ASSERT_EQ(sender.cots[i].colour(), 0);
      ASSERT_EQ(receiver.cots[i], delta.encode(sender.cots[i], receiver.cots[i].colour())) << i;
      choices += receiver.cots[i].colour();
    }
    expectBalanced(choices, sender.cots.size());
  }

  /// Within seven standard deviations.
  static void expectBalanced(double ones, double bits) {
    EXPECT_NEAR(ones, bits / 2, 3.5 * std::sqrt(bits));
  }

  const crypto::Delta delta;
  test::MemoryLink link;
  Harvest sender;
  Harvest receiver;
};

TEST(SilentOt, GivesCorrelatedBalancedBitsForTheBytesThatItForecasts) {
  for (const uint64_t total : {uint64_t{1280}, kMostPlainCots, kMostPlainCots + 64,
                               uint64_t{kB9.columns()}, uint64_t{kB9.columns() + 64}}) {
    SCOPED_TRACE(total);
    const SilentSession session(total, {64, 128, 0, 64, total - 1280, 960, 64});
    session.expectCorrelated();
    EXPECT_EQ(test::distinct(session.sender.cots), session.sender.cots.size());
    EXPECT_EQ(session.link.garbler.bytesSent(), silentBytes(total).ofSender);
    EXPECT_EQ(session.link.evaluator.bytesSent(), silentBytes(total).ofReceiver);
  }
}

TEST(SilentOt, SendsOnlyWhatItsCallsNeedInSizesThatShowNothing) {
  const auto sizesOfASession = [] {
    const SilentSession session(uint64_t{1} << 40, {64, 6400});
    session.expectCorrelated();
    std::vector<size_t> sizes;
    for (const test::End *end : {&session.link.evaluator, &session.link.garbler})
      for (const test::Message &message : end->sent)
        sizes.push_back(message.size());
    EXPECT_EQ(session.link.garbler.bytesSent(),
              kSetupBytesOfSender + kCheckBytesOfSender +
                  kB9.treesFor(kB12.baseSize() + 6464) * 9 * sizeof(Block));
    return sizes;
  };
  const std::vector<size_t> sizes = sizesOfASession();
  EXPECT_EQ(sizes, sizesOfASession());
  EXPECT_LT(std::ranges::max(sizes), 1 << 20);
}

TEST(SilentOt, SendsNothingUntilItIsAskedAndRefusesToPassItsTotal) {
  test::MemoryLink link;
  SilentOt party(link.evaluator, nullptr, {}, {.totalCots = 64});
  std::vector<Block> cots(128);
  party.makeCots({});
  party.makeProducts({});
  EXPECT_THROW(party.makeCots(cots), std::logic_error);
  EXPECT_THROW(party.makeCots(std::span(cots).first(63)), std::logic_error);
  EXPECT_TRUE(link.evaluator.sent.empty());
  EXPECT_EQ(silentBytes(0).ofSender + silentBytes(0).ofReceiver, 0);
}

// A small total hands out the bootstrap itself. Both sessions have the same id, so only fresh
// randomness can make them differ.
TEST(SilentOt, DrawsBalancedChoicesAfreshForEachBootstrap) {
  const SilentSession first(kB9.baseSize(), {kB9.baseSize()});
  const SilentSession second(kB9.baseSize(), {kB9.baseSize()});
  first.expectCorrelated();
  double differences = 0;
  for (size_t i = 0; i < first.receiver.products.size(); ++i)
    differences +=
        std::popcount(first.receiver.products[i].factors ^ second.receiver.products[i].factors);
  SilentSession::expectBalanced(differences, kB9.baseSize());
}

// The receiver's view of a tree's first level is the root, with or without the offset.
TEST(SilentOt, DrawsANewRootKeyForEachSession) {
  const crypto::Delta delta;
  const auto firstLeaf = [&] {
    test::MemoryLink link;
    auto sending = test::launch(link.garbler, [&] {
      std::vector<Block> cots(64);
      SilentOt(link.garbler, &delta, {}, {.totalCots = 1 << 20}).makeCots(cots);
    });
    // This receiver's choices are all 0, so its base is the sender's.
    std::vector<Block> base(kB9.baseSize());
    const Block id = silentKey("bootstrap", {});
    IknpReceiver(link.evaluator, sendBaseKeys(link.evaluator, id))
        .extend(SecretBits(base.size()), base);
    std::vector<Block> levels(kB9.depth);
    link.evaluator.receive(as_writable_bytes(std::span(levels)));
    sending.get();
    return levels[0] ^ base[kB9.firstBaseOf(0)].withColour(0);
  };
  EXPECT_NE(firstLeaf(), firstLeaf());
}

TEST(SilentOt, RunsOnlyTheTwoSecureSets) {
  const auto expectSet = [](const ParameterSet &set, const std::array<uint32_t, 4> &sizes) {
    EXPECT_EQ((std::array{set.trees, set.secretBits, set.depth, set.baseSize()}), sizes);
  };
  for (const uint64_t total : {88'768, 1'228'800, 1'228'864, 17'857'280, 17'857'344, 99'999'936}) {
    uint64_t left = total;
    uint64_t levels = 0;
    for (uint64_t index = 0; left != 0; ++index) {
      const auto [set, kept] = iterationOf(total, index);
      expectSet(set, index == 0 ? std::array{2400U, 16U, 9U, 87'168U}
                                : std::array{4200U, 19U, 12U, 574'720U});
      const bool isLast = left <= set.columns();
      ASSERT_EQ(kept, isLast ? 0 : 574'720);
      levels += (isLast ? set.treesFor(left) : set.trees) * set.depth;
      left = isLast ? 0 : left - (set.columns() - kept);
    }
    EXPECT_EQ(treeLevelsOf(total), levels) << total;
  }
}

TEST(SilentOt, CostsNoLessForMoreCots) {
  const auto bytes = [](uint64_t total) {
    return silentBytes(total).ofSender + silentBytes(total).ofReceiver;
  };
  for (const uint64_t edge : {kMostPlainCots, uint64_t{kB9.columns()}})
    EXPECT_LE(bytes(edge), bytes(edge + 64));
  EXPECT_NEAR(bytes(uint64_t{1} << 40) * 8.0 / (uint64_t{1} << 40), 0.388, 0.001);
}

TEST(SilentOt, FindsThatItHasNoGpuBeforeItSendsAnything) {
  if (device::cuda::probe().usable)
    GTEST_SKIP() << "this machine has a usable GPU";
  test::MemoryLink link;
  EXPECT_THROW(SilentOt(link.evaluator, nullptr, {}, {"cuda", 1, 1 << 24}), Error);
  EXPECT_TRUE(link.evaluator.sent.empty());
}

TEST(SilentOt, AGpuPartyWorksWithACpuParty) {
  if (const device::Probe probe = device::cuda::probe(); !probe.usable)
    GTEST_SKIP() << probe.text;
  for (const auto &devices : {std::array{"cuda", "cpu"}, {"cpu", "cuda"}, {"cuda", "cuda"}})
    SilentSession(uint64_t{1} << 26, {64, 2'500'032, 1 << 24, 64, 1 << 25, 4160, 192}, devices)
        .expectCorrelated();
}

} // namespace
} // namespace wavegate::ot
