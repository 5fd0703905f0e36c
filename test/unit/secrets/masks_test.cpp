// What the gates and conversions of whole runs send. The inputs are all 0 and no gate reads
// another's result, so a party sends its masks as they are.
#include "runtime/share/player.h"
#include "test/unit/mix/random_mix.h"
#include "test/unit/plan/grid_plans.h"
#include "test/unit/secrets/taps.h"

#include <gmock/gmock.h>

#include <cstring>
#include <unordered_set>

namespace wavegate::test {
namespace {

using plan::Party;
using share::Word;

/// The first `bits` inputs are Alice's, and the next Bob's. For each pair it has an AND of each
/// kind, and their XOR as an output.
plan::Circuit firstLevel(uint32_t bits, uint32_t inputs, bool hasTriples = true) {
  plan::Circuit circuit{.inputCount = inputs};
  for (uint32_t i = 0; i < bits; ++i)
    circuit.outputs.push_back(circuit.addGate(plan::GateKind::Xor, plan::Circuit::input(i),
                                              plan::Circuit::input(bits + i)));
  for (uint32_t i = 0; i < bits; ++i)
    for (const plan::Literal left :
         {plan::Circuit::input(i), plan::Circuit::input(bits + i), circuit.outputs[i]})
      if (hasTriples || left != circuit.outputs[i])
        circuit.addGate(plan::GateKind::And, left, circuit.outputs[(i + 1) % bits]);
  return circuit;
}

constexpr uint32_t kSlotBits = 403;

plan::Plan slotPlan() { return singleSlotPlan(firstLevel(kSlotBits, 2 * kSlotBits)); }

/// Its first stage runs ahead, in several tasks.
plan::Plan tasksPlan(bool hasTriples) {
  plan::Plan plan = aheadPlan(wavefront(3, 4500));
  plan.circuits.back() = firstLevel(kGridBits, plan.circuits.back().inputCount, hasTriples);
  return plan;
}

class Masks : public testing::Test {
protected:
  Masks() {
    taps_.onSupply = [this](const crypto::Delta *, const protocol::SessionId &id) {
      const std::lock_guard lock(mutex_);
      sessionIds.insert(id);
    };
    taps_.onExchange = [this](const Taps::Exchange &exchange) {
      const std::lock_guard lock(mutex_);
      sizes[exchange.connection].push_back(exchange.sent.size());
      if (exchange.isOfSupply)
        supplyBytes += exchange.sent.size();
      else if (!exchange.sent.empty())
        std::memcpy(messages.emplace_back(exchange.sent.size() / sizeof(Word)).data(),
                    exchange.sent.data(), exchange.sent.size() / sizeof(Word) * sizeof(Word));
    };
  }

  static void zeroInputs(BothParties &both) {
    for (const Party party : plan::kParties)
      for (SecretBits &input : both.sides[party].inputs)
        std::ranges::fill(input, 0);
  }

  /// The second run is a retry at its worst: the same objects, link and agreement.
  void expectFreshMasksInTwoRuns(BothParties &both, size_t supplies) {
    messages.clear();
    sessionIds.clear();
    zeroInputs(both);
    Links links = Loopback().link();
    both.run(links);
    both.run(links);
    EXPECT_EQ(sessionIds.size(), 2 * supplies);
    EXPECT_EQ(countUnmasked(), 0U);
    EXPECT_EQ(countRepeats(), 0U);
  }

  std::vector<std::vector<Word>> messages; ///< Of both parties' gates and conversions.
  std::map<const void *, std::vector<size_t>> sizes;
  std::set<protocol::SessionId> sessionIds;
  uint64_t supplyBytes = 0;

private:
  /// Messages with more zero words in a row than the ends of their four parts could be.
  [[nodiscard]] size_t countUnmasked() const {
    return std::ranges::count_if(messages, [](const std::vector<Word> &message) {
      return !std::ranges::search_n(message, 5, Word{0}).empty();
    });
  }

  /// Words that come up again, at any bit of any message.
  [[nodiscard]] size_t countRepeats() const {
    std::unordered_set<Word> words;
    size_t repeats = 0;
    // The last word of a part may have few masks, and zeros above them.
    for (const std::vector<Word> &message : messages)
      for (const Word word : message)
        repeats += word >> 56 != 0 && !words.insert(word).second;
    EXPECT_GT(words.size(), 1000U);
    for (const std::vector<Word> &message : messages)
      for (size_t i = 1; i < message.size(); ++i)
        for (unsigned shift = 1; shift < 64; ++shift)
          repeats += words.count(message[i - 1] >> shift | message[i] << (64 - shift));
    return repeats;
  }

  std::mutex mutex_;
  Taps taps_;
};

TEST_F(Masks, AreFreshInEveryStrandGroupAndRun) {
  const plan::Plan plan = slotPlan();
  for (const Party sender : plan::kParties) {
    BothParties both(plan, sharing(sender), SizesList(210));
    both.mostInAGroup = 100;
    expectFreshMasksInTwoRuns(both, 1);
    EXPECT_GT(both.sides.alice.stats.streams, 1U) << "strands";
  }
}

/// The evaluator's flips are the choices of their COTs, as its masks are those of the hashed ones.
/// Triples split their words, so only products show whether one COT has served as both.
TEST_F(Masks, AreFreshInEveryTaskJobAndConversionOfAMix) {
  for (const bool hasTriples : {true, false}) {
    const plan::Plan plan = tasksPlan(hasTriples);
    BothParties both(plan, mixing(Party::Alice, {0}), SizesList(2));
    expectFreshMasksInTwoRuns(both, 2);
    const auto schedule = both.sides.alice.protocol->scheduleAt({});
    const schedule::WavefrontLayout &wavefront = schedule->layout().wavefronts[0];
    EXPECT_GT(wavefront.slices.count(), wavefront.taskSlices) << "tasks";
  }
}

TEST_F(Masks, AreFreshWhereSharesFeedBothGarblers) {
  const plan::Plan plan = tasksPlan(false);
  BothParties both(plan, dividing({{0}, {20'000, 20'000}}), SizesList(1));
  expectFreshMasksInTwoRuns(both, 3);
}

/// So no byte is left for the share of an inner wire, or of a party's own output.
TEST_F(Masks, AreAllThatTravelsBesideTheSupplyAndTheOutputs) {
  constexpr uint64_t kBytesOfAPart = share::wordsFor(kSlotBits) * sizeof(Word);
  const auto bytesOfMessages = [&] {
    uint64_t bytes = 0;
    for (const std::vector<Word> &message : std::exchange(messages, {}))
      bytes += message.size() * sizeof(Word);
    return bytes;
  };
  const plan::Plan plan = slotPlan();
  BothParties shared(plan, sharing(), SizesList(1));
  Links links = Loopback().link();
  shared.run(links);
  EXPECT_EQ(bytesOfMessages(), 2 * 4 * kBytesOfAPart);
  const uint64_t outputBytes = (kSlotBits / 2 + 7) / 8 + (kSlotBits - kSlotBits / 2 + 7) / 8;
  const uint64_t timeSheetBytes = 16;
  const transport::Traffic traffic = links.listening.traffic();
  EXPECT_EQ(traffic.sent + traffic.received - supplyBytes,
            2 * (sizeof(share::Start) + 4 * kBytesOfAPart + timeSheetBytes) + outputBytes);

  BothParties(plan, mixing(Party::Alice, {0}), SizesList(1)).run(links);
  EXPECT_EQ(bytesOfMessages(), (2 * 4 + 1) * kBytesOfAPart) << "with a flip for each output";
}

TEST_F(Masks, TravelInMessagesWhoseSizesNoInputChanges) {
  const plan::Plan plan = wavefrontPlan();
  for (const MakeProtocol &make : {sharing(), mixing(Party::Bob, {0}), mixing(Party::Bob, {1}),
                                   dividing({{1}, {2000, 3000}})}) {
    const auto sizesOfARun = [&](bool areInputsZero) {
      BothParties both(plan, make, SizesList{{40, 30}, {3, 50}});
      if (areInputsZero)
        zeroInputs(both);
      Links links = Loopback().link();
      both.run(links);
      std::multiset<std::vector<size_t>> all = {
          {links.listening.traffic().sent, links.listening.traffic().received}};
      for (const auto &[connection, list] : std::exchange(sizes, {}))
        all.insert(list);
      return all;
    };
    const auto withZeros = sizesOfARun(true);
    EXPECT_GE(withZeros.size(), 5U);
    EXPECT_EQ(sizesOfARun(false), withZeros);
  }
}

} // namespace
} // namespace wavegate::test
