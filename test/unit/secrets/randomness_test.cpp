#include "runtime/transport/keys.h"
#include "test/unit/secrets/parties.h"
#include "test/unit/transport/loopback.h"

#include <gmock/gmock.h>

namespace wavegate::test {
namespace {

using testing::HasSubstr;

class Randomness : public TwoParties {
protected:
  void TearDown() override {
    randomSource.failsAt = -1;
    TwoParties::TearDown();
  }
};

TEST_F(Randomness, NoSecretComesUpInTwoRuns) {
  for (const Kind kind : kKinds) {
    Traces first;
    trace(first);
    expectRightOutputs(run(kind));
    std::atomic<size_t> repeated = 0;
    onLabels = [&](std::span<const Block> labels) { repeated += first.countIn(as_bytes(labels)); };
    onKeys = [&](const garble::Keys &keys) {
      if (keys.delta != nullptr) {
        onLabels({&keys.delta->exposeToGarble(), 1});
        onLabels({keys.labelKey, 1});
      }
    };
    expectRightOutputs(run(kind));
    EXPECT_EQ(repeated, 0);
  }
}

TEST_F(Randomness, NoOffsetCotOrProductComesUpInTwoRunsOnShares) {
  for (const Kind kind : kKindsOnShares) {
    Traces first;
    trace(first);
    expectRightOutputs(run(kind));
    std::atomic<size_t> repeated = 0;
    const auto count = [&](auto secrets) { repeated += first.countIn(as_bytes(secrets)); };
    onKeys = [](const garble::Keys &) {};
    onLabels = taps.onCots = count;
    taps.onProducts = count;
    taps.onSupply = [&](const crypto::Delta *delta, const protocol::SessionId &) {
      if (delta != nullptr)
        count(std::span(&delta->exposeToGarble(), 1));
    };
    expectRightOutputs(run(kind));
    EXPECT_EQ(repeated, 0);
  }
}

TEST_F(Randomness, ARunFailsIfAnyDrawDoes) {
  for (const Kind kind : {Kind::Whole, Kind::Prepared, Kind::Batch, Kind::SharedBatch,
                          Kind::SharesFirst, Kind::Turns}) {
    randomSource.calls = 0;
    run(kind);
    const int64_t draws = randomSource.calls;
    ASSERT_GT(draws, 128);
    // The draws in the middle are those of the base transfers, and all alike.
    for (int64_t draw = 0; draw < draws; draw += draw < 12 || draw >= draws - 4 ? 1 : 41) {
      randomSource.calls = 0;
      randomSource.failsAt = draw;
      const Outcomes outcomes = run(kind);
      ASSERT_TRUE(outcomes[0].failure && outcomes[1].failure) << "at draw " << draw;
      const bool isAlices = outcomes[0].failure->fault() == Fault::Machine;
      EXPECT_THAT(outcomes[!isAlices].failure->what(), HasSubstr("gives no random numbers"));
      EXPECT_THAT(outcomes[isAlices].failure->what(), HasSubstr("the peer gave up"));
    }
    randomSource.failsAt = -1;
  }
}

TEST_F(Randomness, NoKeyIsMadeWithoutIt) {
  randomSource.failsAt = randomSource.calls.load();
  EXPECT_THAT(failureOf([] { std::ignore = transport::Identity::generate(); }, Fault::Machine),
              HasSubstr("gives no random numbers"));
}

} // namespace
} // namespace wavegate::test
