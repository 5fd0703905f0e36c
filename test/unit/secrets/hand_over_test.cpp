// Mistakes in a run in turns that would leave its outputs right. The test sees all four engines,
// and the messages of the hand-overs.
#include "runtime/garble/start.h"
#include "runtime/mix/player.h"
#include "runtime/ot/cot.h"
#include "test/unit/mix/random_mix.h"
#include "test/unit/secrets/taps.h"
#include "test/unit/secrets/watched_engine.h"

#include <gmock/gmock.h>

#include <cstring>

namespace wavegate::test {
namespace {

class HandOvers : public testing::Test {
protected:
  using Blocks = std::vector<Block>;

  /// Of one engine. Each list of labels is one hand-over's.
  struct Seen {
    Block salt{};
    Block delta{};
    Blocks entries;
    std::vector<Blocks> entered;
    std::vector<Blocks> left;
    std::vector<uint64_t> firstGates; ///< Of each slot.
  };

  void SetUp() override {
    std::mutex mutex;
    Taps taps;
    taps.onExchange = [&](const Taps::Exchange &exchange) {
      const std::lock_guard lock(mutex);
      // The seed of a check is one block.
      if (exchange.sent.size() > sizeof(Block)) {
        Blocks &blocks =
            sent_[exchange.connection].emplace_back(exchange.sent.size() / sizeof(Block));
        std::memcpy(blocks.data(), exchange.sent.data(), blocks.size() * sizeof(Block));
      }
    };
    BothParties both(plan, dividing(division), SizesList(kJobs, sizes));
    for (const plan::Party party : plan::kParties)
      both.sides[party].protocol =
          dividing(division, std::bind_front(&HandOvers::makeEngine, this, party))(plan);
    ASSERT_THAT(both.wrongJobs(), testing::IsEmpty());
    traffic = both.sides.alice.stats.total().bytes;
    for (const plan::Party party : plan::kParties)
      ASSERT_GT(joined(garbler[party].entered).size(), 2000U);
  }

  static Blocks joined(const std::vector<Blocks> &lists) {
    Blocks all;
    for (const Blocks &list : lists)
      all.insert(all.end(), list.begin(), list.end());
    return all;
  }

  /// A garbler's answers are the last messages of a connection, one for each hand-over.
  [[nodiscard]] Blocks answersOf(plan::Party party) const {
    const std::vector<Blocks> &zeros = garbler[party].entered;
    for (const auto &[connection, messages] : sent_) {
      const std::vector last(messages.end() - std::min(messages.size(), zeros.size()),
                             messages.end());
      if (std::ranges::equal(last, zeros, {}, &Blocks::size, &Blocks::size))
        return joined(last);
    }
    throw std::logic_error("no connection has the answers");
  }

  /// The bound is nine standard deviations.
  static void expectHalfOf(size_t count, const std::function<bool(size_t)> &holds) {
    size_t ones = 0;
    for (size_t i = 0; i < count; ++i)
      ones += holds(i);
    EXPECT_NEAR(ones, count / 2.0, 4.5 * std::sqrt(count));
  }

  static constexpr size_t kJobs = 2;
  const plan::Plan plan = wavefrontPlan();
  const protocol::Sizes sizes = {30, 34};
  const garble::Division division{.turnGates = {1000, 1500}};
  plan::ByParty<Seen> garbler;
  plan::ByParty<Seen> evaluator;
  transport::Traffic traffic{}; ///< Alice's.

private:
  std::unique_ptr<garble::Engine> makeEngine(plan::Party party, const garble::Workload &work,
                                             const garble::Keys &keys) {
    Seen &seen = (keys.delta != nullptr ? garbler : evaluator)[party];
    seen.salt = keys.salt;
    seen.delta = keys.delta != nullptr ? keys.delta->exposeToGarble() : Block{};
    const auto isOfAParty = [this](std::span<const uint32_t> addresses, auto addressesOf) {
      return std::ranges::any_of(plan::kParties, [&](plan::Party owner) {
        return std::ranges::equal(addresses, (schedule_.*addressesOf)(owner));
      });
    };
    WatchedEngine::Watch watch;
    watch.onWrite = [&seen, isOfAParty](auto addresses, auto labels) {
      Blocks &list = isOfAParty(addresses, &schedule::Schedule::entryAddresses)
                         ? seen.entries
                         : seen.entered.emplace_back();
      list.insert(list.end(), labels.begin(), labels.end());
    };
    watch.onRead = [&seen, isOfAParty](auto addresses, auto labels) {
      if (!isOfAParty(addresses, &schedule::Schedule::outputAddresses))
        seen.left.emplace_back(labels.begin(), labels.end());
    };
    watch.onChunk = [&seen](const garble::Chunk &chunk) {
      for (const garble::Strip &strip : chunk.strips)
        for (uint32_t lane = 0; lane < strip.lanes; ++lane)
          seen.firstGates.push_back(strip.firstGate + lane * strip.gateStride);
    };
    return std::make_unique<WatchedEngine>(oneThreadEngine(work, keys), watch);
  }

  const schedule::Schedule schedule_{plan, sizes};
  std::map<const void *, std::vector<Blocks>> sent_;
};

/// Two of these blocks that were equal, or differed by the offset, could show it or a share.
TEST_F(HandOvers, UseEachLabelAndEachTransferOnce) {
  for (const plan::Party party : plan::kParties) {
    const Seen &own = garbler[party];
    std::set<std::pair<uint64_t, uint64_t>> pairs = {{0, 0}};
    const auto countRepeats = [&](const Blocks &blocks) {
      return std::ranges::count_if(blocks, [&](Block block) {
        const Block even = block ^ own.delta.times(block.colour());
        return !pairs.emplace(even.low, even.high).second;
      });
    };
    const Blocks zeros = joined(own.entered);
    const Blocks answers = answersOf(party);
    Blocks transfers(zeros.size());
    std::ranges::transform(zeros, answers, transfers.begin(), std::bit_xor());
    EXPECT_EQ(countRepeats(own.entries), 0);
    EXPECT_EQ(countRepeats(zeros), 0);
    EXPECT_EQ(countRepeats(transfers), 0);
    EXPECT_EQ(countRepeats(answers), 0);
  }
}

TEST_F(HandOvers, DrawEveryBitOfALabel) {
  for (const plan::Party party : plan::kParties) {
    const Blocks zeros = joined(garbler[party].entered);
    for (unsigned bit = 0; bit < 128; ++bit) {
      SCOPED_TRACE(bit);
      expectHalfOf(zeros.size(), [&](size_t i) {
        return ((bit < 64 ? zeros[i].low : zeros[i].high) >> bit % 64 & 1) != 0;
      });
    }
  }
}

TEST_F(HandOvers, ShowNoShareInAColour) {
  for (const plan::Party party : plan::kParties) {
    const Blocks shares = joined(evaluator[party].left);
    for (const Blocks &shown : {answersOf(party), joined(evaluator[otherParty(party)].entered)}) {
      ASSERT_EQ(shown.size(), shares.size());
      expectHalfOf(shown.size(), [&](size_t i) { return shown[i].colour() == shares[i].colour(); });
    }
  }
}

/// So no byte is left to decode a bit between two turns, or for a share.
TEST_F(HandOvers, AreAllThatTravelsBesideTwoGarbledRuns) {
  plan::Cost cost{{sizeof(mix::DividedStart), sizeof(mix::DividedStart)}};
  for (const plan::Party party : plan::kParties) {
    garble::JobCache cache(plan, {.garbler = party, .division = division});
    cost += garble::costOf(cache, {kJobs, [&](size_t) -> const auto & { return sizes; }});
    // The inputs of each job fill their own rows of the transfers.
    const uint64_t entries = cache.needAt(sizes).transfers;
    uint64_t &ofEvaluator = cost.bytesSent[otherParty(party)];
    ofEvaluator += kJobs * ot::bytesOfReceiver(entries) - ot::bytesOfReceiver(kJobs * entries);
    ofEvaluator += ot::kSetupBytesOfReceiver + ot::bytesOfReceiver(1);
    cost.bytesSent[party] += ot::kSetupBytesOfSender + kJobs * ot::kCheckBytesOfSender;
    for (const Blocks &zeros : garbler[party].entered) {
      ofEvaluator += ot::bytesOfReceiver(zeros.size());
      cost.bytesSent[party] += zeros.size() * sizeof(Block) + ot::kCheckBytesOfSender;
    }
  }
  EXPECT_EQ(traffic.sent, cost.bytesSent.alice);
  EXPECT_EQ(traffic.received, cost.bytesSent.bob);
}

TEST_F(HandOvers, JoinGarblingsWithKeysAndGateNumbersOfTheirOwn) {
  EXPECT_NE(garbler.alice.delta.high, garbler.bob.delta.high);
  EXPECT_NE(garbler.alice.salt.high, garbler.bob.salt.high);
  for (const plan::Party party : plan::kParties) {
    std::vector<uint64_t> &gates = garbler[party].firstGates;
    ASSERT_GT(gates.size(), 500U);
    std::ranges::sort(gates);
    EXPECT_EQ(std::ranges::adjacent_find(gates), gates.end());
  }
}

} // namespace
} // namespace wavegate::test
