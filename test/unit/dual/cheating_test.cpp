#include "runtime/clear/simulate.h"
#include "runtime/ot/fold.h"
#include "test/unit/dual/dual_run.h"
#include "test/unit/plan/chain_plans.h"

#include <gmock/gmock.h>

#include <cstring>
#include <ranges>
#include <set>

namespace wavegate::test {
namespace {

using plan::Party;
using testing::HasSubstr;
using transport::Link;
using transport::MessageType;
using Bytes = std::span<std::byte>;

constexpr size_t kRows = ot::kBaseTransfers;
constexpr size_t kClaimBytes = kRows * sizeof(Block);

/// Both parties learn the AND of their bits.
plan::Plan andPlan() {
  plan::Circuit circuit{.inputCount = 2};
  const plan::Literal product =
      circuit.addGate(plan::GateKind::And, plan::Circuit::input(0), plan::Circuit::input(1));
  circuit.outputs = {product, product};
  return singleSlotPlan(circuit);
}

/// Changes the cheat's messages of one type and, unless `size` is 0, of one size.
Tamper changing(MessageType aim, size_t size, const std::function<void(Bytes)> &change) {
  return [=](Link &, MessageType type, Bytes message) {
    if (type == aim && (size == 0 || message.size() == size))
      change(message);
  };
}

/// Makes another choice in one column of some rows. The matrix is two blocks wide.
Tamper choosingOtherwise(size_t firstRow, size_t rows, size_t column = 0) {
  return changing(protocol::kTransfer, 2 * kClaimBytes, [=](Bytes matrix) {
    for (size_t row = firstRow; row < firstRow + rows; ++row)
      matrix[row * 2 * sizeof(Block)] ^= std::byte{1} << column;
  });
}

class Cheat : public testing::TestWithParam<Party> {
protected:
  /// The cheat's own bit is 1.
  static std::unique_ptr<DualRun> run(uint8_t honestBit,
                                      const std::function<void(DualRun &)> &deviate) {
    auto both = std::make_unique<DualRun>(andPlan(), GetParam());
    both->honest.input = {honestBit};
    both->cheat.input = {1};
    deviate(*both);
    both->run();
    if (both->honest.fault)
      EXPECT_TRUE(both->honest.output.empty() || both->tests > 1);
    else
      EXPECT_EQ(both->honest.output, SecretBits{honestBit});
    return both;
  }

  static std::unique_ptr<DualRun> sending(const Tamper &tamper, uint8_t honestBit = 1) {
    return run(honestBit, [&](DualRun &both) { both.deviation.messages.onSend = tamper; });
  }

  static void expectFailedTest(const DualRun &both) {
    EXPECT_EQ(both.honest.fault, Fault::Test);
    EXPECT_THAT(both.honest.message, HasSubstr("the test of active security failed, so"));
    EXPECT_EQ(both.sentByHonest.back().first, protocol::kConfirmation);
  }

  static void expectFailedTransfers(const DualRun &both) {
    EXPECT_EQ(both.honest.fault, Fault::Peer);
    EXPECT_THAT(both.honest.message, HasSubstr("the check of its oblivious transfers"));
    // The seed of the check is the last that it says.
    EXPECT_EQ(both.sentByHonest.back(), std::pair(MessageType{protocol::kTransfer}, sizeof(Block)));
    EXPECT_TRUE(both.cheat.output.empty());
  }

  /// Whether the test passes is all that tells the two inputs apart.
  static void expectFailureForOneBit(const std::function<void(DualRun &)> &deviate) {
    const auto passing = run(0, deviate);
    const auto failing = run(1, deviate);
    EXPECT_EQ(passing->honest.fault, std::nullopt);
    expectFailedTest(*failing);
    passing->sentByHonest.resize(failing->sentByHonest.size());
    EXPECT_EQ(passing->sentByHonest, failing->sentByHonest);
  }
};

TEST_P(Cheat, GetsItsOutputIfItBehaves) {
  for (const uint8_t bit : {0, 1})
    EXPECT_EQ(sending({}, bit)->cheat.output, SecretBits{bit});
}

TEST_P(Cheat, ChoosesOtherwiseInOneRow) {
  std::set<std::optional<Fault>> outcomes;
  for (int attempt = 0; attempt < 50 && outcomes.size() < 2; ++attempt) {
    const auto both = sending(choosingOtherwise(77, 1));
    if (outcomes.insert(both->honest.fault); both->honest.fault)
      expectFailedTransfers(*both);
  }
  EXPECT_EQ(outcomes.size(), 2);
}

TEST_P(Cheat, ChoosesOtherwiseInFortyRows) {
  expectFailedTransfers(*sending(choosingOtherwise(1, 40)));
}

TEST_P(Cheat, ChoosesOtherwiseInRowZero) {
  EXPECT_EQ(sending(choosingOtherwise(0, 1))->honest.fault, std::nullopt);
}

TEST_P(Cheat, ClaimsAWrongFold) {
  for (const size_t row : {0, 1, 127})
    expectFailedTransfers(*sending(changing(protocol::kTransfer, kClaimBytes, [&](Bytes claims) {
      claims[row * sizeof(Block) + 9] ^= std::byte{4};
    })));
}

TEST_P(Cheat, SpoilsARowThatOneInputNeeds) {
  expectFailureForOneBit([](DualRun &both) {
    both.deviation.garbler.onTables = [](std::span<Block> rows) { rows[0].high ^= 1; };
  });
}

TEST_P(Cheat, FlipsADecodingBit) {
  for (const std::byte bit : {std::byte{1}, std::byte{2}})
    expectFailedTest(
        *sending(changing(protocol::kDecoding, 0, [&](Bytes bits) { bits[0] ^= bit; })));
}

TEST_P(Cheat, GivesRandomInputLabels) {
  expectFailedTest(
      *sending(changing(protocol::kInputLabels, 0, [](Bytes seed) { seed[3] ^= std::byte{1}; })));
}

TEST_P(Cheat, GarblesWithAnotherOffset) {
  expectFailedTest(*run(1, [](DualRun &both) { both.deviation.hasAnotherOffset = true; }));
}

TEST_P(Cheat, HasAnotherInputInOneExecution) {
  expectFailureForOneBit([](DualRun &both) {
    both.deviation.garbler.onWrite = [&both, isOwn = true](auto, std::span<Block> zeros) mutable {
      zeros[0] ^= both.offset.times(std::exchange(isOwn, false));
    };
  });
}

TEST_P(Cheat, GarblesAnotherFunction) {
  expectFailedTest(*run(0, [](DualRun &both) {
    both.deviation.garbler.onRead = [&](auto, std::span<Block> zeros) { zeros[0] ^= both.offset; };
  }));
}

TEST_P(Cheat, SpoilsCorrections) {
  // With no AND gate, each row is a correction.
  plan::Plan plan = wavefrontPlan();
  for (plan::Gate &gate : plan.circuits[0].gates)
    gate = {plan::GateKind::Xor, {gate.left.node(), false}, {gate.right.node(), false}};
  for (const bool spoils : {false, true}) {
    DualRun both(plan, GetParam());
    for (OneParty *side : {&both.honest, &both.cheat}) {
      side->sizes = {9, 9};
      side->input = randomBits(72, 1);
      side->options.scheme.tiling = {3};
    }
    both.deviation.garbler.onTables = [&](std::span<Block> rows) {
      for (uint64_t noise = 1; Block & row : rows)
        row.high ^= spoils * (noise *= 0x9e3779b97f4a7c15);
    };
    both.run();
    if (spoils)
      expectFailedTest(both);
    else
      EXPECT_GT(both.honest.stats.work.gateBytes, 0) << both.honest.message;
  }
}

// It makes the other choice in all rows, and so passes the check.
TEST_P(Cheat, HasOtherPadsInOneExecution) {
  Block weight{};
  expectFailedTest(*run(1, [&](DualRun &both) {
    constexpr size_t kColumnOfAPad = 1;
    both.deviation.messages.onReceive =
        changing(protocol::kTransfer, sizeof(Block), [&](Bytes bytes) {
          Block seed{};
          std::memcpy(&seed, bytes.data(), sizeof seed);
          crypto::Prg(seed).xorInto({&weight, 1});
        });
    both.deviation.messages.onSend = [&](Link &link, MessageType type, Bytes message) {
      choosingOtherwise(0, kRows, kColumnOfAPad)(link, type, message);
      const Block change = ot::fold({&weight, 1}, std::array{Block{1 << kColumnOfAPad, 0}});
      changing(protocol::kTransfer, kClaimBytes, [&](Bytes claims) {
        for (size_t i = 0; i < sizeof change; ++i)
          claims[i] ^= as_bytes(std::span(&change, 1))[i];
      })(link, type, message);
    };
  }));
}

TEST_P(Cheat, SendsThePointAndTheConfirmationBack) {
  expectFailedTest(*sending([](Link &link, MessageType type, Bytes) {
    if (type != protocol::kTestPoint)
      return;
    for (const MessageType echoed : {protocol::kTestPoint, protocol::kConfirmation})
      link.send(echoed, link.receive(echoed, 32));
    hangUp();
  }));
}

TEST_P(Cheat, SendsTheIdentityOrNoPoint) {
  for (const auto &spoil : std::vector<std::function<void(Bytes)>>{
           [](Bytes point) { std::ranges::fill(point, std::byte{0}); },
           [](Bytes point) { point.front() |= std::byte{1}; },
           [](Bytes point) { point.back() |= std::byte{0x80}; }}) {
    const auto both = sending(changing(protocol::kTestPoint, 0, spoil));
    EXPECT_THAT(both->honest.message, HasSubstr("an invalid point"));
    EXPECT_EQ(both->sentByHonest.back().first, protocol::kTestPoint);
  }
}

TEST_P(Cheat, FlipsAPadLabel) {
  for (const size_t byte : {0, 15}) {
    const auto both = sending(
        changing(protocol::kPadLabels, 0, [&](Bytes label) { label[byte] ^= std::byte{1}; }));
    EXPECT_EQ(both->honest.fault, Fault::Test);
    EXPECT_THAT(both->honest.message, HasSubstr("opened a pad falsely"));
  }
}

TEST_P(Cheat, HangsUpDuringTheTest) {
  for (const MessageType step : {protocol::kConfirmation, protocol::kPadLabels}) {
    const auto both = sending(changing(step, 0, [](Bytes) { hangUp(); }));
    EXPECT_EQ(both->honest.fault, Fault::Test);
    EXPECT_THAT(both->honest.message, HasSubstr("left open"));
  }
}

TEST_P(Cheat, CannotSpoilARunOnceItHasItsOutput) {
  EXPECT_EQ(sending({})->sentByHonest.back().first, protocol::kPadLabels);
  EXPECT_TRUE(
      sending(changing(protocol::kTimeSheet, 0, [](Bytes) { hangUp(); }))->cheat.output.empty());
}

TEST_P(Cheat, SpoilsOneJobOfABatch) {
  const auto both = run(1, [](DualRun &batch) {
    for (OneParty *side : {&batch.honest, &batch.cheat}) {
      side->jobs = 5;
      side->mostInAGroup = 1;
    }
    batch.deviation.messages.onSend =
        changing(protocol::kDecoding, 0, [job = std::make_shared<int>()](Bytes bits) {
          bits[0] ^= std::byte{++*job == 4};
        });
  });
  expectFailedTest(*both);
  EXPECT_TRUE(both->cheat.output.empty());
}

INSTANTIATE_TEST_SUITE_P(As, Cheat, testing::ValuesIn(plan::kParties),
                         [](const auto &test) { return plan::nameOf(test.param); });

TEST(DualExecution, TestsJobsThatRunInPortions) {
  int tried = 0;
  for (uint32_t seed = 0; tried < 3; ++seed) {
    DualRun both(randomChain(seed), Party::Bob);
    const schedule::Schedule schedule(both.plan, {}, {.portionLabels = 1});
    if (schedule.portionCount() == 1 || both.plan.stages[0].computedBy)
      continue;
    both.tests = 1 + tried++ % 3;
    both.honest.input = randomBits(schedule.inputBitCount(Party::Alice), 1);
    both.cheat.input = randomBits(schedule.inputBitCount(Party::Bob), 2);
    for (OneParty *side : {&both.honest, &both.cheat}) {
      side->jobs = 3;
      side->options.scheme.tiling.portionLabels = 1;
    }
    both.run();
    const auto expected = clear::simulatePacked(
        schedule, {PackedBits(both.honest.input), PackedBits(both.cheat.input)}, [](uint64_t) {});
    EXPECT_EQ(both.honest.output, expected.alice.unpacked()) << seed << both.honest.message;
    EXPECT_EQ(both.cheat.output, expected.bob.unpacked()) << seed;
    EXPECT_EQ(std::ranges::count(both.sentByHonest | std::views::keys, protocol::kConfirmation),
              both.tests);
  }
}

TEST(DualExecution, TrustsNoWorkOfOneParty) {
  plan::Plan plan = andPlan();
  plan.stages[0].computedBy = Party::Bob;
  EXPECT_THROW(std::ignore = dual::makeProtocol(plan, {}, nullptr), std::logic_error);
}

/// Flips a bit of a message, of a row or of a label, or a label's meaning.
void deviateAtRandom(DualRun &both, std::mt19937 &random) {
  const auto flipBit = [place = random()](Bytes bytes) {
    if (!bytes.empty())
      bytes[place / 8 % bytes.size()] ^= std::byte{1} << place % 8;
  };
  const auto changeLabel = [&both, flipBit, place = random(),
                            call = random() % 2](auto, std::span<Block> zeros) mutable {
    if (call-- != 0 || zeros.empty())
      return;
    if (place % 4 == 0)
      flipBit(as_writable_bytes(zeros));
    else
      zeros[place / 4 % zeros.size()] ^= both.offset;
  };
  constexpr std::array kTypes = {protocol::kTransfer, protocol::kTransfer,  protocol::kInputLabels,
                                 protocol::kDecoding, protocol::kTestPoint, protocol::kConfirmation,
                                 protocol::kPadLabels};
  const MessageType aim = kTypes[random() % kTypes.size()];
  switch (random() % 5) {
  case 0:
    both.deviation.garbler.onWrite = changeLabel;
    break;
  case 1:
    both.deviation.garbler.onRead = changeLabel;
    break;
  case 2:
    both.deviation.garbler.onTables = [=](std::span<Block> rows) {
      flipBit(as_writable_bytes(rows));
    };
    break;
  default:
    both.deviation.messages.onSend = [=, unharmed = aim == protocol::kTransfer ? random() % 20 : 0](
                                         Link &, MessageType type, Bytes message) mutable {
      if (type == aim && unharmed-- == 0)
        flipBit(message);
    };
  }
}

TEST(DualExecution, NoRandomDeviationGivesAWrongResult) {
  const auto setting = [](const char *name, uint32_t usual) -> uint32_t {
    const char *given = std::getenv(name);
    return given == nullptr ? usual : std::stoul(given);
  };
  const uint32_t first = setting("WAVEGATE_TEST_FIRST_SEED", 0);
  const uint32_t count = setting("WAVEGATE_TEST_DEVIATIONS", 100);
  std::map<std::optional<Fault>, uint32_t> outcomes;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    std::mt19937 random(seed);
    const Party cheat = plan::kParties[seed % 2];
    DualRun both(singleSlotPlan(randomCircuit(8, 6, 6, 3, seed)), cheat);
    SecretBits inputs = randomBits(8, seed);
    const auto halfOf = [](const SecretBits &bits, Party party) {
      const auto middle = bits.begin() + bits.size() / 2;
      return party == Party::Alice ? SecretBits(bits.begin(), middle)
                                   : SecretBits(middle, bits.end());
    };
    both.cheat.input = halfOf(inputs, cheat);
    both.honest.input = halfOf(inputs, otherParty(cheat));
    both.cheat.jobs = both.honest.jobs = 1 + random() % 3;
    both.tests = 1 + random() % 2;
    for (uint32_t left = 1 + random() % 2; left > 0; --left)
      deviateAtRandom(both, random);
    both.run();
    ++outcomes[both.honest.fault];
    if (!both.honest.fault || !both.honest.output.empty()) {
      ASSERT_EQ(both.honest.output,
                halfOf(evaluateCircuit(both.plan.circuits[0], inputs), otherParty(cheat)))
          << "seed " << seed;
    }
  }
  std::printf("%u right results, %u failed tests and %u other refusals\n", outcomes[std::nullopt],
              outcomes[Fault::Test], outcomes[Fault::Peer]);
  EXPECT_EQ(outcomes.size(), 3);
  EXPECT_GT(outcomes[std::nullopt], count / 50);
  EXPECT_GT(outcomes[Fault::Test], count / 4);
}

} // namespace
} // namespace wavegate::test
