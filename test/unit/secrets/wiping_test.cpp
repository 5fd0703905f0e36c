#include "runtime/crypto/delta.h"
#include "runtime/crypto/prg.h"
#include "runtime/crypto/random.h"
#include "runtime/share/bits.h"
#include "test/unit/secrets/parties.h"
#include "test/unit/secrets/register_spills.h"
#include "test/unit/secrets/silent_parties.h"
#include "test/unit/values/helpers.h"

#include <fmt/ranges.h>

#include <cstring>

namespace wavegate::test {
namespace {

template <typename T>
constexpr bool kCanBePrinted =
    fmt::is_formattable<T>::value || requires(std::ostream &out, const T &value) { out << value; };

static_assert(kCanBePrinted<std::vector<uint8_t>> && kCanBePrinted<std::string>);
static_assert(!kCanBePrinted<crypto::Delta> && !std::is_copy_constructible_v<crypto::Delta>);
static_assert(!kCanBePrinted<Block> && !kCanBePrinted<SecretVector<Block>>);
static_assert(!kCanBePrinted<SecretBits> && !kCanBePrinted<SecretText>);
static_assert(!kCanBePrinted<share::Words> && !kCanBePrinted<ot::Products>);
static_assert(!kCanBePrinted<crypto::Prg> && !kCanBePrinted<values::Document>);

class Wiping : public TwoParties {
protected:
  void SetUp() override {
    TwoParties::SetUp();
#ifdef WAVEGATE_SANITIZED
    GTEST_SKIP() << "a sanitizer's memory cannot be searched";
#endif
  }

  /// What a preparation stores too, but for its first block: the offset again, or the public salt.
  void traceAll() {
    trace(traces);
    onStored = [note = onLabels](std::span<const Block> secrets) { note(secrets.subspan(1)); };
  }

  [[nodiscard]] size_t copiesLeft() {
    spills.spillThisThread();
    const size_t count = traces.countAnywhere();
    spills.clear();
    return count;
  }

  Traces traces;
  RegisterSpills spills;
};

TEST_F(Wiping, ACopyThatWasOnlyFreedWouldBeFound) {
  std::vector<Block> keepsItFromTheSystem;
  {
    const SecretVector<Block> labels = crypto::randomLabels(4000);
    for (size_t i = 0; i < labels.size(); i += 100)
      traces.add(&labels[i].high);
    const std::vector<Block> copy(labels.begin(), labels.end());
    keepsItFromTheSystem.resize(labels.size());
  }
  EXPECT_GT(traces.countAnywhere(), 0);
}

TEST_F(Wiping, SoWouldOneThatAThreadLeftInItsRegisters) {
  const auto copy = [&] {
    const SecretVector<Block> labels = crypto::randomLabels(16);
    for (const Block &label : labels)
      traces.add(&label.high);
    SecretVector<Block> other(labels.size());
    std::memcpy(other.data(), labels.data(), labels.size() * sizeof(Block));
  };
  std::thread([&] {
    const StackWiper wiper;
    copy();
  }).join();
  EXPECT_EQ(copiesLeft(), 0);
  std::thread(copy).join();
  EXPECT_GT(copiesLeft(), 0);
}

TEST_F(Wiping, NoOffsetKeyOrLabelOutlivesItsRun) {
  sizes = {300, 200}; // Wide enough for both threads.
  traceAll();
  for (const Kind kind : kKinds) {
    expectRightOutputs(run(kind));
    EXPECT_EQ(copiesLeft(), 0) << "after a run of kind " << static_cast<int>(kind);
  }
}

TEST_F(Wiping, NorOneThatFailed) {
  traceAll();
  // Each time that an engine of either party gets keys, labels or gates, or gives labels.
  std::atomic<int> steps = 0;
  int failsAt = 0;
  onChunk = [&] {
    if (steps++ == failsAt)
      fail(Fault::Machine, "the engine failed");
  };
  const auto thenStep = [&](const auto &note) {
    return [this, note](const auto &secret) {
      note(secret);
      onChunk();
    };
  };
  onKeys = thenStep(onKeys);
  onLabels = thenStep(onLabels);
  for (const Kind kind : kKinds) {
    for (failsAt = 0;; ++failsAt) {
      steps = 0;
      const Outcomes outcomes = run(kind);
      if (steps <= failsAt)
        break;
      EXPECT_TRUE(outcomes[0].failure || outcomes[1].failure);
      ASSERT_EQ(copiesLeft(), 0) << "kind " << static_cast<int>(kind) << ", step " << failsAt;
    }
    EXPECT_GE(failsAt, 12);
  }
}

TEST_F(Wiping, NoShareTripleOrLabelOutlivesARunOnShares) {
  sizes = {70, 50};
  traceAll();
  const size_t stretches = countStretchesOfRandomBits();
  for (const Kind kind : kKindsOnShares) {
    expectRightOutputs(run(kind));
    EXPECT_EQ(copiesLeft(), 0) << "after a run of kind " << static_cast<int>(kind);
    EXPECT_LE(countStretchesOfRandomBits(), stretches) << static_cast<int>(kind);
  }
}

/// It fails in the supply, in a strand or in the engine, while the other threads wait.
TEST_F(Wiping, NorOneOnSharesThatFailed) {
  sizes = {40, 2};
  traceAll();
  const size_t stretches = countStretchesOfRandomBits();
  std::atomic<int> steps = 0;
  int failsAt = 0;
  onChunk = [&] {
    if (steps++ == failsAt)
      fail(Fault::Machine, "the cause");
  };
  const auto thenStep = [&](const auto &note) {
    return [this, note](const auto &...secrets) {
      note(secrets...);
      onChunk();
    };
  };
  onLabels = thenStep(onLabels);
  taps.onSupply = thenStep(taps.onSupply);
  taps.onProducts = thenStep(taps.onProducts);
  taps.onCots = thenStep(taps.onCots);
  taps.onExchange = thenStep([](const Taps::Exchange &) {});
  for (const Kind kind : kKindsOnShares) {
    for (failsAt = 0;; failsAt += 1 + failsAt / 2) {
      SCOPED_TRACE(fmt::format("kind {}, step {}", static_cast<int>(kind), failsAt));
      steps = 0;
      const Outcomes outcomes = run(kind);
      if (steps <= failsAt)
        break;
      EXPECT_TRUE(std::ranges::any_of(outcomes, [](const Outcome &outcome) {
        return outcome.failure && outcome.failure->fault() == Fault::Machine;
      })) << "the cause is hidden";
      ASSERT_EQ(copiesLeft(), 0);
      ASSERT_LE(countStretchesOfRandomBits(), stretches);
    }
    EXPECT_GE(failsAt, 40);
  }
}

TEST_F(Wiping, NoKeyCotOrProductOutlivesSilentOt) {
  traceAll();
  for (const device::cpu::InstructionSet set : device::cpu::usableInstructionSets()) {
    expandWatched(set, onLabels);
    EXPECT_EQ(copiesLeft(), 0) << device::cpu::name(set);
  }
  for (const uint64_t totalCots : {128, 1 << 20}) {
    bootstrapWatched(totalCots, onLabels);
    EXPECT_EQ(copiesLeft(), 0) << totalCots;
  }
}

TEST_F(Wiping, NoLetterOutlivesItsDocument) {
  using namespace values::test;
  const Type text = array(character(), kN);
  const Type records = array(structure({"name"}, {text}), kM);
  for (const auto &[before, after, type] : {std::tuple{"", "", text},
                                            {">a\n", "\n", text},
                                            {"\xef\xbb\xbf\"", "\"", text},
                                            {"[{\"name\": \"", "\"}]", records},
                                            {"name\n", "\n", records}}) {
    // On a thread, whose registers end with it.
    std::thread([&] {
      const StackWiper wiper;
      SecretText file(before);
      for (const Block &random : crypto::randomLabels(3000))
        file.append(std::string_view("ACDEFGHIKLMNPQRSTVWY").substr(random.low % 20, 1));
      file.append(after);
      for (size_t at = 100; at < 200; ++at)
        traces.add(&file.expose()[at]);
      writeFile(scratch / "input", file.expose());
      const auto input = values::Document::load(scratch / "input");
      EXPECT_EQ(values::inferSizes(input, only(type), kSizeNames).at("N"), 3000);
      EXPECT_EQ(values::encode(input, only(type), kSizeNames, {{3000, 1}}).size(), 8 * 3000);
    }).join();
    EXPECT_EQ(traces.countAnywhere(), 0) << before;
  }
}

} // namespace
} // namespace wavegate::test
