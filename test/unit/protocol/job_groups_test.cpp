#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/garbling.h"
#include "runtime/garble/start.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/transport/loopback.h"

#include <gmock/gmock.h>

namespace wavegate::test {
namespace {

using plan::Party;
using testing::HasSubstr;

/// Notes the number of every gate that it runs.
class CountingEngine final : public garble::Engine {
public:
  CountingEngine(const garble::Workload &work, const garble::Keys &keys,
                 std::vector<uint64_t> &gates)
      : code_(work.code), inner_(garble::cpu::makeEngine(work, keys, {.threads = 2})),
        gates_(gates) {}

  [[nodiscard]] const char *device() const override { return "counting"; }
  [[nodiscard]] uint64_t labelBytes() const override { return 0; }
  [[nodiscard]] size_t bufferCount() const override { return inner_->bufferCount(); }
  std::span<Block> buffer(size_t index) override { return inner_->buffer(index); }
  [[nodiscard]] size_t lookahead() const override { return 0; }
  void clearLabels(uint64_t end) override { inner_->clearLabels(end); }
  void writeLabels(std::span<const uint32_t> addresses, std::span<const Block> labels) override {
    inner_->writeLabels(addresses, labels);
  }
  void readLabels(std::span<const uint32_t> addresses, std::span<Block> labels) override {
    inner_->readLabels(addresses, labels);
  }
  void finish(size_t index) override { inner_->finish(index); }
  void start(const garble::Chunk &chunk, size_t index) override {
    for (const garble::Strip &strip : chunk.strips)
      for (const garble::OpGroup &group :
           std::span(code_.groups).subspan(strip.firstGroup, strip.groupCount))
        for (uint32_t op = 0; rowsOf(group.kind) != 0 && op < group.opCount; ++op)
          for (uint32_t lane = 0; lane < strip.lanes; ++lane)
            gates_.push_back(strip.gate(group, op, lane));
    inner_->start(chunk, index);
  }

private:
  const garble::Code &code_;
  std::unique_ptr<Engine> inner_;
  std::vector<uint64_t> &gates_;
};

/// One party of a batch, with seeded inputs.
struct BatchPlayer {
  BatchPlayer(Party own, const plan::Plan &given, const std::vector<protocol::Sizes> &sizes)
      : party(own), plan(given), cache(given),
        jobs{sizes.size(), [&sizes](size_t job) -> const protocol::Sizes & { return sizes[job]; }} {
    jobs.inputOf = [this](size_t job) {
      return PackedBits(randomBits(cache.at(jobs.sizesOf(job))->schedule().inputBitCount(party),
                                   2 * job + (party == Party::Bob)));
    };
    jobs.deliver = [this](size_t first, std::span<const PackedBits> delivered) {
      EXPECT_EQ(first, outputs.size());
      std::ranges::transform(delivered, std::back_inserter(outputs), &PackedBits::unpacked);
      ++groups;
    };
  }

  void play(transport::Link &link) {
    const auto makeEngine = [&](const garble::Workload &work, const garble::Keys &keys) {
      return std::make_unique<CountingEngine>(work, keys, gates);
    };
    const auto progress = [&](uint64_t done, uint64_t /*total*/) { reports.push_back(done); };
    stats = protocol::run(link, {party}, *garble::makeProtocol(plan, {.makeEngine = makeEngine}),
                          jobs, progress);
  }

  Party party;
  const plan::Plan &plan;
  garble::JobCache cache;
  protocol::Jobs jobs;
  std::vector<SecretBits> outputs;
  size_t groups = 0;
  std::vector<uint64_t> gates;
  std::vector<uint64_t> reports;
  protocol::RunStats stats;
};

/// More than fit in a group.
std::vector<protocol::Sizes> manySmallSizes() {
  std::vector<protocol::Sizes> sizes = {{0, 0}, {40, 35}, {0, 5}};
  for (int64_t job = 0; job < 4200; ++job)
    sizes.push_back({job % 2, job % 3});
  return sizes;
}

TEST(JobGroups, GivesEachJobItsOutputAndRepeatsNoGateNumber) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  const std::vector<protocol::Sizes> sizes = manySmallSizes();
  BatchPlayer alice(Party::Alice, plan, sizes);
  BatchPlayer bob(Party::Bob, plan, sizes);
  Links links = Loopback().link();
  together([&] { alice.play(links.listening); }, [&] { bob.play(links.connecting); });

  EXPECT_GT(alice.groups, 1);
  ASSERT_EQ(alice.outputs.size(), sizes.size());
  ASSERT_EQ(bob.outputs.size(), sizes.size());
  for (size_t job = 0; job < sizes.size(); ++job) {
    SecretBits expected =
        wavefrontModel(plan, alice.jobs.inputOf(job).unpacked(), bob.jobs.inputOf(job).unpacked());
    ASSERT_EQ(alice.outputs[job], expected) << job;
    for (uint8_t &bit : expected)
      bit ^= 1;
    ASSERT_EQ(bob.outputs[job], expected) << job;
  }
  const garble::Totals totals = workloadOf(alice.cache, sizes.size(), alice.jobs.sizesOf).totals;
  EXPECT_EQ(alice.gates.size(), totals.andGates);
  std::ranges::sort(alice.gates);
  EXPECT_EQ(std::ranges::adjacent_find(alice.gates), alice.gates.end());
  for (const BatchPlayer *player : {&alice, &bob}) {
    EXPECT_TRUE(std::ranges::is_sorted(player->reports));
    EXPECT_EQ(player->reports.back(), totals.tableBytes);
  }
}

TEST(JobGroups, RunsLargeCircuitsOneAfterAnother) {
  const plan::Plan plan = singleSlotPlan(randomCircuit(64, 200, 2200, 32, 1));
  const std::vector<protocol::Sizes> sizes(3);
  BatchPlayer alice(Party::Alice, plan, sizes);
  BatchPlayer bob(Party::Bob, plan, sizes);
  ASSERT_GT(alice.cache.at({})->code().sharedLabels, 0);
  Links links = Loopback().link();
  together([&] { alice.play(links.listening); }, [&] { bob.play(links.connecting); });
  EXPECT_EQ(alice.groups, 1);
  for (size_t job = 0; job < sizes.size(); ++job) {
    SecretBits inputs = alice.jobs.inputOf(job).unpacked();
    std::ranges::copy(bob.jobs.inputOf(job).unpacked(), std::back_inserter(inputs));
    std::ranges::copy(bob.outputs.at(job), std::back_inserter(alice.outputs.at(job)));
    EXPECT_EQ(alice.outputs[job], evaluateCircuit(plan.circuits[0], inputs));
  }
}

TEST(JobGroups, AFailureBesideTheTablesKeepsItsCause) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  const std::vector<protocol::Sizes> sizes = manySmallSizes();
  BatchPlayer alice(Party::Alice, plan, sizes);
  BatchPlayer bob(Party::Bob, plan, sizes);
  bob.jobs.deliver = [](size_t, std::span<const PackedBits>) {
    fail(Fault::Machine, "the disk is full");
  };
  Links links = Loopback().link();
  together(
      [&] { EXPECT_THAT(failureOf([&] { alice.play(links.listening); }), HasSubstr("gave up")); },
      [&] {
        EXPECT_EQ(failureOf([&] { bob.play(links.connecting); }, Fault::Machine),
                  "the disk is full");
      });
}

TEST(JobGroups, BobTrustsNoSizeOfAGroup) {
  const plan::Plan plan = wavefrontPlan(2, 3);
  const std::vector<protocol::Sizes> sizes = {{1, 1}, {2, 2}};
  for (const uint32_t count : {0U, 3U, UINT32_MAX}) {
    BatchPlayer bob(Party::Bob, plan, sizes);
    Links links = Loopback().link();
    garble::Start start{.jobs = sizes.size()};
    for (const protocol::Sizes &each : sizes) {
      const garble::JobCache::Need &need = bob.cache.needAt(each);
      start.tableBytes += need.cost.gateBytes;
      start.bytesSent[0] += need.cost.bytesSent.alice;
      start.bytesSent[1] += need.cost.bytesSent.bob;
    }
    sendPlain(links.listening, protocol::kStart, start);
    sendPlain(links.listening, protocol::kJobGroup, count);
    EXPECT_THAT(failureOf([&] { bob.play(links.connecting); }),
                HasSubstr("malformed size of a group"));
  }
}

} // namespace
} // namespace wavegate::test
