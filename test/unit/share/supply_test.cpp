#include "runtime/device/cuda/gpu.h"
#include "runtime/share/supply.h"
#include "test/unit/share/both_parties.h"

#include <gmock/gmock.h>

namespace wavegate::share {
namespace {

struct Supplies {
  Supplies(size_t strands, uint64_t mostCots,
           const device::Choice &sendersDevice = test::cpuChoice())
      : sender(links.listening, {sendersDevice, &delta, {}, strands, mostCots}),
        receiver(links.connecting, {test::cpuChoice(), nullptr, {}, strands, mostCots}) {}

  test::Links links = test::Loopback().link();
  crypto::Delta delta;
  Supply sender;
  Supply receiver;
};

/// Each side's strands take at their own pace, and in pieces of their own.
TEST(Supply, GivesEachStrandProductsOfItsOwn) {
  const std::vector<std::vector<uint64_t>> orders = {{9000, 1, 0}, {5, 12000, 7000}, {0, 0, 3}};
  const std::array<size_t, 3> totals = {9005, 12001, 7003};
  Supplies both(3, 64 * 28009);
  std::array<std::array<std::vector<ot::Products>, 3>, 2> taken;
  std::vector<std::future<void>> threads;
  for (const size_t side : {0, 1}) {
    Supply &supply = side == 0 ? both.sender : both.receiver;
    for (const std::vector<uint64_t> &order : orders)
      supply.orderProducts(order);
    for (size_t strand = 0; strand < 3; ++strand) {
      taken[side][strand].resize(totals[strand]);
      threads.push_back(std::async(std::launch::async, [&, side, strand] {
        std::mt19937 random(side * 3 + strand);
        for (std::span rest(taken[side][strand]); !rest.empty();) {
          const size_t count = std::min<size_t>(random() % 3000, rest.size());
          supply.take(strand, rest.first(count));
          rest = rest.subspan(count);
        }
      }));
    }
  }
  for (std::future<void> &thread : threads)
    thread.get();
  std::set<uint64_t> factors;
  for (size_t strand = 0; strand < 3; ++strand) {
    for (size_t i = 0; i < totals[strand]; ++i) {
      const ot::Products sent = taken[0][strand][i];
      const ot::Products received = taken[1][strand][i];
      ASSERT_EQ(sent.masks ^ received.masks, sent.factors & received.factors);
      ASSERT_TRUE(factors.insert(sent.factors).second && factors.insert(received.factors).second);
    }
  }
  ot::Products more{};
  EXPECT_THROW(both.sender.take(0, {&more, 1}), std::logic_error);
}

TEST(Supply, NeverGivesAHashedCotAsALabel) {
  Supplies both(1, 128);
  std::array<ot::Products, 1> products{};
  std::array<std::array<Block, 64>, 2> cots{};
  for (Supply *supply : {&both.sender, &both.receiver}) {
    supply->orderProducts({1});
    supply->orderCots(64);
    EXPECT_THROW(supply->take(cots[0]), std::logic_error);
  }
  for (Supply *supply : {&both.sender, &both.receiver}) {
    supply->take(0, products);
    supply->take(cots[supply == &both.receiver]);
  }
  uint64_t choices = 0;
  for (size_t i = 0; i < 64; ++i) {
    const Block difference = both.delta.encode(cots[0][i], cots[1][i].colour()) ^ cots[1][i];
    EXPECT_EQ(difference.low | difference.high, 0U);
    choices |= uint64_t{cots[1][i].colour()} << i;
  }
  EXPECT_NE(choices, products[0].factors);
}

/// Has "auto" take a device of this name, which seems usable, and makes products. Returns the
/// device that the supply names, and then any notice.
std::string deviceAfterTaking(const char *name) {
  const device::Device devices[] = {{name, [] { return device::Probe{true, "a card", true}; },
                                     [] { return std::vector<device::Probe>(); }, [] {},
                                     [] { return true; }},
                                    {"cpu", nullptr}};
  std::string notice;
  device::Choice choice(
      {.threads = 1, .notice = [&](const std::string &line) { notice = "; " + line; }}, devices);
  choice.settle([](const device::Machine &machine) { return machine.usesGpu ? 0 : 1e3; });
  EXPECT_TRUE(choice.machine().usesGpu);

  Supplies both(1, 1 << 24, choice);
  both.sender.orderProducts({1});
  both.receiver.orderProducts({1});
  ot::Products sent{};
  ot::Products received{};
  both.sender.take(0, {&sent, 1});
  both.receiver.take(0, {&received, 1});
  EXPECT_EQ(sent.masks ^ received.masks, sent.factors & received.factors);
  const std::string used(both.sender.finish());
  return used + notice;
}

TEST(Supply, UsesTheCpuForADeviceWithNoSilentOt) { EXPECT_EQ(deviceAfterTaking("abacus"), "cpu"); }

TEST(Supply, TurnsToTheCpuIfTheGpuThatAutoTookFails) {
  if (device::cuda::probe().usable)
    GTEST_SKIP() << "this machine has a usable GPU";
  EXPECT_THAT(deviceAfterTaking("cuda"), testing::StartsWith("cpu; running on the CPU: "));
}

TEST(Supply, ShowsWhatStoppedItToAllWhoWaitOnTheLinkButNotToThePeer) {
  Supplies both(1, 0);
  both.sender.orderProducts({1});
  EXPECT_THROW(std::ignore = both.links.listening.receive(transport::kFirstMessageType, 0),
               std::logic_error);
  ot::Products products{};
  EXPECT_THROW(both.sender.take(0, {&products, 1}), std::logic_error);
  EXPECT_THAT(
      test::failureOf(
          [&] { std::ignore = both.links.connecting.receive(transport::kFirstMessageType, 0); }),
      testing::AllOf(testing::HasSubstr("the peer gave up"), Not(testing::HasSubstr("OT"))));
}

TEST(Supply, EndsTheWaitsOfItsStrandsWhenTheLinkFails) {
  Supplies both(1, 64);
  both.sender.orderProducts({1});
  std::array<ot::Products, 1> products{};
  auto waiting = std::async(
      std::launch::async, [&] { return test::failureOf([&] { both.sender.take(0, products); }); });
  both.links.connecting.giveUp(transport::Reason::Interrupted);
  EXPECT_THAT(waiting.get(), testing::HasSubstr("interrupted"));
}

} // namespace
} // namespace wavegate::share
