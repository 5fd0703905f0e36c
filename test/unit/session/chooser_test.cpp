// The choice and its negotiation, between real garbling and protocols that only have costs.
#include "runtime/session/negotiation.h"

#include "runtime/protocol/messages.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/protocol/failures.h"

#include <gmock/gmock.h>

namespace wavegate::session {
namespace {

/// Garbling this many jobs sends tens of megabytes.
constexpr uint32_t kManyJobs = 2000;
constexpr uint32_t kGatesAJob = 1000;

std::shared_ptr<const plan::Plan> planOf(const char *name) {
  plan::Circuit circuit{.inputCount = 2};
  plan::Literal last = plan::Circuit::input(0);
  for (uint32_t gate = 0; gate < kGatesAJob; ++gate)
    last = circuit.addGate(plan::GateKind::And, last, plan::Circuit::input(1));
  circuit.outputs = {last, last};
  auto plan = std::make_shared<plan::Plan>(test::singleSlotPlan(circuit));
  plan->program = name;
  return plan;
}

struct TwoPlans final : PlanSource {
  TwoPlans() : PlanSource(planOf("Small"), {}) {}
  Compiled compile(const Sizes &sizes, plan::Goal goal) override {
    shallowCompiles += goal == plan::Goal::Depth;
    return goal == plan::Goal::Depth ? Compiled{planOf("Shallow")} : PlanSource::compile(sizes);
  }
  int shallowCompiles = 0;
};

uint64_t roundsOnShares = 0;

/// It sends 1 MB, and a shallow plan halves its rounds.
struct Paper final : protocol::Protocol {
  explicit Paper(const plan::Plan &plan)
      : rounds(roundsOnShares / (plan.program == "Shallow" ? 2 : 1)) {}
  std::shared_ptr<const schedule::Schedule> scheduleAt(const protocol::Sizes &) override {
    return {};
  }
  plan::Cost costAt(const protocol::Sizes &) override { return {}; }
  plan::Cost costOf(const protocol::Jobs &) override { return {{1'000'000, 1'000'000}, rounds}; }
  double forecast(const protocol::Jobs &jobs, const protocol::Setting &setting) override {
    return 0.5 + costOf(jobs).secondsOn(setting.link);
  }
  void requireRoom(const protocol::Jobs &) override {}
  std::unique_ptr<protocol::Player> play(const protocol::Run &) override { return {}; }
  uint64_t rounds;
};

class Choosing : public testing::Test {
protected:
  Choosing() { roundsOnShares = 200; }

  std::shared_ptr<Chooser> chooserOf(uint32_t jobs, const char *protocol = "auto") {
    const JobList::Terms terms{.tables = {{1}, {1}}, .copies = jobs};
    return std::make_shared<Chooser>(
        std::make_shared<JobList>(source, terms, Means()), Means(),
        Chooser::Terms{protocol, hasShallowPlan, machines, false, rows});
  }

  std::array<Negotiated, 2> negotiate(uint32_t jobs, std::optional<plan::LinkSpeed> decider,
                                      std::optional<plan::LinkSpeed> follower) {
    std::array<Negotiated, 2> results;
    const auto side = [&](transport::Link &link, size_t index, std::shared_ptr<Chooser> chooser) {
      const auto agree = [&](const std::function<void()> &afterSending) {
        return protocol::agree(link, {}, "ab", {}, afterSending);
      };
      results[index] = Negotiator{link, std::move(chooser), index == 0, {}, agree}.negotiate(
          index == 0 ? decider : follower);
    };
    const std::array choosers = {chooserOf(jobs), chooserOf(jobs)};
    test::together([&] { side(links.listening, 0, choosers[0]); },
                   [&] { side(links.connecting, 1, choosers[1]); });
    return results;
  }

  static Method garbled() { return {}; }
  static Method shared(plan::Goal goal = plan::Goal::Size) { return {1, goal}; }

  std::shared_ptr<TwoPlans> source = std::make_shared<TwoPlans>();
  bool hasShallowPlan = false;
  ByParty<device::Machine> machines;
  std::array<ProtocolRow, 2> rows = {
      protocols().front(),
      ProtocolRow{"shared",
                  [](const plan::Plan &plan, const Means &,
                     const garble::Division &) -> std::unique_ptr<protocol::Protocol> {
                    return std::make_unique<Paper>(plan);
                  }}};
  test::Links links = test::Loopback().link();
};

TEST_F(Choosing, FollowsTheRateAndTheRoundTrip) {
  const auto chooser = chooserOf(kManyJobs);
  EXPECT_EQ(chooser->choose({{1e8, 1e-3}}), shared());
  EXPECT_EQ(chooser->choose({{1e8, 50e-3}}), garbled());
  EXPECT_EQ(chooser->choose({{1e10, 1e-3}}), garbled());
  EXPECT_EQ(chooser->choose({}), std::nullopt);
  EXPECT_GT(chooser->stakesAbove({1e8, 1e-3}), 0);
  EXPECT_EQ(chooser->stakesAbove({1e10, 1e-3}), 0);
}

TEST_F(Choosing, KeepsToGarblingWhereNothingElseFits) {
  machines.bob.spareMebibytes = 1;
  EXPECT_EQ(chooserOf(kManyJobs)->choose({{1e8, 1e-3}}), garbled());
  EXPECT_EQ(chooserOf(kManyJobs, "shared")->choose({{1e8, 1e-3}}), shared());
}

TEST_F(Choosing, NeedsNoLinkWhereItCannotMatter) {
  EXPECT_EQ(chooserOf(10)->choose({}), garbled());
  EXPECT_EQ(chooserOf(10, "shared")->choose({}), shared());
  roundsOnShares = 1'000'000;
  EXPECT_EQ(chooserOf(kManyJobs)->choose({}), garbled());
}

TEST_F(Choosing, CompilesAShallowPlanOnlyWhereRoundsRepayIt) {
  hasShallowPlan = true;
  const auto chooser = chooserOf(kManyJobs);
  EXPECT_EQ(chooser->choose({{1e8, 1e-4}}), shared());
  EXPECT_EQ(chooser->choose({{1e8, 1}}), garbled());
  EXPECT_EQ(source->shallowCompiles, 0);
  EXPECT_EQ(chooser->choose({{1e8, 14e-3}}), shared(plan::Goal::Depth));
  EXPECT_EQ(source->shallowCompiles, 1);
}

TEST_F(Choosing, OnlyTheEvaluatorsResultCounts) {
  for (const Negotiated &side : negotiate(kManyJobs, {{1e8, 1e-3}}, {{1e8, 1}})) {
    EXPECT_EQ(side.method, shared());
    EXPECT_FALSE(side.probed);
  }
}

TEST_F(Choosing, ProbesOnlyForALargeJob) {
  EXPECT_FALSE(negotiate(10, {}, {})[0].probed);
  EXPECT_LT(links.listening.traffic().received, 50);
  const auto [decider, follower] = negotiate(kManyJobs, {}, {});
  EXPECT_TRUE(decider.probed);
  EXPECT_EQ(decider.probed, follower.probed);
  EXPECT_EQ(decider.method, follower.method);
}

TEST_F(Choosing, RefusesAPeerThatInsistsOnAnUnknownProtocol) {
  for (const std::optional<plan::LinkSpeed> link : {std::optional(plan::kLoopback), {}})
    EXPECT_THAT(test::failureOf([&] { std::ignore = chooserOf(1, "newer")->choose(link); }),
                testing::HasSubstr("insists on the protocol 'newer'"));
}

TEST_F(Choosing, RefusesAMethodThatItCouldNotHaveChosen) {
  const std::vector<std::vector<uint8_t>> messages = {
      {}, {1}, {0, 0}, {9, 0}, {1, 1}, {1, 2}, {1, 0, 0, 0, 0, 0}};
  for (const std::vector<uint8_t> &message : messages) {
    links.connecting.send(protocol::kChoice, as_bytes(std::span(message)));
    const Negotiator follower{links.listening, chooserOf(1, "shared"), false, {}, [](const auto &) {
                                return protocol::Agreement();
                              }};
    EXPECT_EQ(test::failureOf([&] { std::ignore = follower.negotiate(plan::kLoopback); }),
              "the peer sent a malformed choice of a protocol");
  }
}

} // namespace
} // namespace wavegate::session
