// valgrind is told that all inputs and random bytes are undefined. It then reports each branch and
// each address that depends on them, through real runs with their oblivious transfers.
#include "runtime/crypto/delta.h"
#include "test/unit/secrets/parties.h"
#include "test/unit/secrets/silent_parties.h"

#include <valgrind/memcheck.h>

namespace wavegate::test {
namespace {

bool isTainted(const void *secret) {
  uint8_t undefinedBits = 0;
  return VALGRIND_GET_VBITS(secret, &undefinedBits, 1) == 1 && undefinedBits != 0;
}

void taint(std::span<const std::byte> bytes) {
  VALGRIND_MAKE_MEM_UNDEFINED(bytes.data(), bytes.size());
}

class ConstantTime : public TwoParties {
protected:
  void SetUp() override {
    TwoParties::SetUp();
    if (RUNNING_ON_VALGRIND == 0)
      GTEST_SKIP() << "valgrind.ConstantTime runs this";
    randomSource.isTainted = true;
    onInput = taint;
    // Labels that have crossed the link arrive as defined.
    onLabels = onStored = [](std::span<const Block> labels) { taint(as_bytes(labels)); };
    onKeys = [](const garble::Keys &keys) {
      EXPECT_TRUE(keys.delta == nullptr || isTainted(&keys.delta->exposeToGarble()));
    };
  }

  void TearDown() override {
    randomSource.isTainted = false;
    TwoParties::TearDown();
  }

  void runTainted(Kind kind) {
    const Outcomes outcomes = run(kind);
    for (const Outcome &outcome : outcomes)
      EXPECT_TRUE(isTainted(outcome.output.data()));
    expectRightOutputs(outcomes);
  }
};

TEST_F(ConstantTime, InRunsWithEveryInstructionSet) {
  const unsigned before = VALGRIND_COUNT_ERRORS;
  for (const device::cpu::InstructionSet set : device::cpu::usableInstructionSets()) {
    std::printf("instruction set: %s\n", device::cpu::name(set));
    makeEngine = [set](const garble::Workload &work, const garble::Keys &keys) {
      return garble::cpu::makeEngine(work, keys, {1, set});
    };
    runTainted(Kind::CrossSlice); // It does all that a whole run does, and more.
  }
  runTainted(Kind::Prepared);
  runTainted(Kind::Batch);
  EXPECT_EQ(VALGRIND_COUNT_ERRORS, before);
}

TEST_F(ConstantTime, InGatesOnSharesConversionsAndHandOvers) {
  const unsigned before = VALGRIND_COUNT_ERRORS;
  // What both parties know, such as a session id, is defined, and so is all that follows from it.
  onZeros = [](std::span<const Block> labels) {
    for (const Block &label : labels)
      ASSERT_TRUE(isTainted(&label.high)) << "the evaluator could work out this label for 0";
  };
  taps.onProducts = [](std::span<const ot::Products> products) {
    EXPECT_TRUE(isTainted(&products[0].factors) && isTainted(&products[0].masks));
  };
  for (const Kind kind : kKindsOnShares)
    runTainted(kind);
  EXPECT_EQ(VALGRIND_COUNT_ERRORS, before);
}

TEST_F(ConstantTime, InSilentOtWithEveryInstructionSet) {
  const unsigned before = VALGRIND_COUNT_ERRORS;
  const auto expectTainted = [](std::span<const Block> secrets) {
    EXPECT_TRUE(isTainted(&secrets.back().high));
  };
  for (const device::cpu::InstructionSet set : device::cpu::usableInstructionSets())
    expandWatched(set, expectTainted);
  bootstrapWatched(1 << 20, expectTainted);
  EXPECT_EQ(VALGRIND_COUNT_ERRORS, before);
}

TEST_F(ConstantTime, ALookupByALabelWouldBeSeen) {
  const unsigned before = VALGRIND_COUNT_ERRORS;
  static std::array<volatile uint8_t, 256> table;
  table[crypto::Delta().exposeToGarble().high % table.size()] = 1;
  EXPECT_GT(VALGRIND_COUNT_ERRORS, before);
}

} // namespace
} // namespace wavegate::test
