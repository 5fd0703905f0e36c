// The reference interpreter, the compiled plan in the clear, and the plan in each protocol must
// agree. WAVEGATE_TEST_PROGRAMS and WAVEGATE_TEST_FIRST_SEED choose a longer or another stretch of
// seeds. WAVEGATE_TEST_SOURCE stands in for the text of the program, to cut down one that fails.
#include "compiler/compile.h"
#include "compiler/emit/shorten_steps.h"
#include "compiler/frontend/ast.h"
#include "compiler/interpreter/interpreter.h"
#include "runtime/garble/cuda/engine.h"
#include "test/unit/compiler/random/random_program.h"
#include "test/unit/garble/both_roles.h"
#include "test/unit/mix/random_mix.h"

#include <gtest/gtest.h>

#include <random>

namespace wavegate::test {
namespace {

using plan::Party;

uint32_t setting(const char *name, uint32_t usual) {
  const char *text = std::getenv(name);
  return text == nullptr ? usual : std::stoul(text);
}

/// Runs of equal bits as well as noise, since faults hide at zero, -1 and the extremes.
SecretBits drawBits(size_t count, std::mt19937 &random) {
  const uint32_t runLength = 2U << random() % 3 * 2;
  SecretBits bits(count);
  uint8_t bit = random() & 1;
  for (uint8_t &next : bits)
    next = bit ^= random() % runLength == 0;
  return bits;
}

/// On the GPU, if WAVEGATE_TEST_GPU is set. There one party gives each slot a thread, in turns.
std::unique_ptr<garble::Engine> makeEngine(const garble::Workload &work, const garble::Keys &keys) {
  const bool isWide = (keys.delta != nullptr) == (work.totals.andGates % 2 != 0);
  if (setting("WAVEGATE_TEST_GPU", 0) != 0)
    return garble::cuda::makeEngine(work, keys,
                                    {.bufferRows = 1, .bufferCount = 1, .wideStepWarps = isWide});
  return makeCpuEngine(work, keys);
}

const auto &lastingLinks() {
  static const auto links = std::make_unique<Links>(Loopback().link());
  return links;
}

/// Sharing, turns, or some mix of either with garbling. It says which in `how`.
MakeProtocol drawProtocol(const schedule::Schedule &schedule, std::mt19937 &random,
                          std::string &how) {
  const Party sender = plan::kParties[random() % 2];
  how = fmt::format("with {}'s offset, ", plan::nameOf(sender));
  if (const uint32_t kind = random() % 6; kind < 4) {
    garble::Division division{kind < 2 ? randomMix(schedule.plan(), random) : std::set<size_t>()};
    // Turns of one slot, of about one slice, or of anything up to half of the job.
    const schedule::Totals &totals = schedule.totals();
    const uint32_t length = random() % 4;
    for (uint64_t &gates : division.turnGates)
      gates = 1 + (length == 0   ? 0
                   : length == 1 ? totals.andGates / (totals.slices + 1)
                                 : totals.andGates >> (1 + random() % 9));
    if (kind == 0)
      division.turnGates[sender == Party::Alice] = 0;
    how = fmt::format("in turns of {} and {} gates, with these stages on shares: {}",
                      division.turnGates[0], division.turnGates[1],
                      testing::PrintToString(division.sharedStages));
    return dividing(division);
  }
  // Little memory cuts slices into pieces.
  const uint64_t words = random() % 2 == 0 ? share::kStrandWords : 1 + random() % 400;
  how += fmt::format("on shares in {} words", words);
  return sharing(sender, words);
}

frontend::Program checked(const std::string &source, const frontend::CheckOptions &options,
                          frontend::Diagnostics &diagnostics) {
  return frontend::check(frontend::parse("random.sfdl", source, {.fairplay = true}, diagnostics),
                         options, diagnostics);
}

/// What wraps must be compiled rightly too, since a mask or a call lets any program wrap.
class Compiled {
public:
  Compiled(const std::string &source, const frontend::CheckOptions &options,
           compiler::Effort effort = compiler::Effort::Full,
           frontend::Rolling rolling = frontend::Rolling::WhereItPays)
      : program_(checked(source, options, diagnostics_)) {
    program_.refusesWraps = false;
    program_.rolling = rolling;
    plan_ = compiler::compile(program_, diagnostics_, effort);
    // Half of the programs are checked for each goal, and a seed always gets the same.
    if (source.size() % 2 == 0)
      return;
    plan::Plan shallow = compiler::compileShallow(plan_, program_, diagnostics_, effort);
    EXPECT_FALSE(emit::hasDeeperStage(shallow, plan_));
    plan_ = std::move(shallow);
  }

  [[nodiscard]] bool rollsLoops() const {
    return std::ranges::any_of(
        plan_.stages, [](const plan::Stage &stage) { return stage.name.starts_with("loop."); });
  }

  [[nodiscard]] bool carriesDifferences() const {
    return std::ranges::any_of(plan_.stages, [](const plan::Stage &stage) {
      return stage.form.starts_with("differences");
    });
  }

  void expectAgreement(const std::vector<int64_t> &sizes, int trials, std::mt19937 &random) const {
    const schedule::Schedule schedule(plan_, sizes);
    for (int trial = 0; trial < trials && !testing::Test::HasFailure(); ++trial) {
      const SecretBits alice = drawBits(schedule.inputAddresses(Party::Alice).size(), random);
      const SecretBits bob = drawBits(schedule.inputAddresses(Party::Bob).size(), random);
      const interpreter::Outputs expected = interpreter::interpret(program_, sizes, alice, bob);
      const auto expectRight = [&](const clear::Outputs &actual, const char *how) {
        EXPECT_TRUE(actual.alice == expected.alice) << "Alice's output, " << how;
        EXPECT_TRUE(actual.bob == expected.bob) << "Bob's output, " << how;
      };
      expectRight(clear::simulate(schedule, alice, bob), "in the clear");
      if (trial == 0) {
        std::string how;
        const MakeProtocol protocol = drawProtocol(schedule, random, how);
        expectRight(BothParties(plan_, protocol, sizes, {alice, bob}).run(*lastingLinks()).at(0),
                    how.c_str());
      }
      if (trial > 1 || (trial == 1 && schedule.totals().slices <= 1))
        continue;
      const schedule::Tiling tiling{trial == 0 ? 0 : 1 + static_cast<uint32_t>(random() % 5)};
      for (const Party garbler : plan::kParties) {
        SCOPED_TRACE(testing::Message()
                     << plan::nameOf(garbler) << " garbles, in tiles of " << tiling.slices);
        const auto job = std::make_shared<const garble::GarbledJob>(
            plan_, sizes, garble::Scheme{garbler, tiling});
        expectRight(runGarbled(job, alice, bob, makeEngine), "garbled");
      }
    }
  }

private:
  frontend::Diagnostics diagnostics_;
  frontend::Program program_;
  plan::Plan plan_;
};

template <typename Check>
void forEachSeed(uint32_t count, std::string (*generate)(uint32_t), Check check) {
  const uint32_t first = setting("WAVEGATE_TEST_FIRST_SEED", 0);
  count = setting("WAVEGATE_TEST_PROGRAMS", count);
  for (uint32_t seed = first; seed < first + count; ++seed) {
    const char *given = std::getenv("WAVEGATE_TEST_SOURCE");
    const std::string source = given != nullptr ? given : generate(seed);
    std::mt19937 random(seed);
    EXPECT_NO_THROW(check(source, random));
    ASSERT_FALSE(testing::Test::HasFailure()) << "seed " << seed << ":\n" << source;
  }
}

TEST(Agreement, RandomPrograms) {
  forEachSeed(400, randomProgram, [](const std::string &source, std::mt19937 &random) {
    for (const compiler::Effort effort : {compiler::Effort::Full, compiler::Effort::Plain})
      Compiled(source, {}, effort).expectAgreement({}, 12, random);
    if (source.size() % 3 == 0)
      Compiled(source, {}, compiler::Effort::Full, frontend::Rolling::Always)
          .expectAgreement({}, 4, random);
  });
}

TEST(Agreement, RandomNests) {
  std::array<uint32_t, 2> counts{}; // Unrolled and rolled.
  forEachSeed(250, randomNest, [&](const std::string &source, std::mt19937 &random) {
    const std::array<int64_t, 8> sizes = {1, 2, 3, 4, 5, 7, 9, 12};
    const int64_t n = sizes[random() % sizes.size()];
    const int64_t m = sizes[random() % sizes.size()];
    const bool isSymbolic = random() % 4 == 0;
    const auto rolling =
        random() % 8 == 0 ? frontend::Rolling::WhereItPays : frontend::Rolling::Always;
    SCOPED_TRACE(testing::Message()
                 << "N = " << n << ", M = " << m << (isSymbolic ? " at most" : "")
                 << (rolling == frontend::Rolling::Always ? ", all rolled" : ""));
    frontend::CheckOptions options;
    (isSymbolic ? options.maxima : options.defines) = {{"N", n}, {"M", m}};
    const Compiled compiled(source, options, compiler::Effort::Full, rolling);
    ++counts[compiled.rollsLoops()];
    if (!isSymbolic)
      return compiled.expectAgreement({}, 3, random);
    for (const std::vector<int64_t> &each : {std::vector{n, m}, {0, 0}, {n / 2, m}, {n - 1, m / 2}})
      compiled.expectAgreement(each, 1, random);
  });
  if (counts[0] + counts[1] >= 100) {
    EXPECT_GT(counts[1], counts[0] / 2) << "few loops stayed rolled";
  }
}

// Summing differences takes an index of its own.
TEST(Agreement, ANestThatUsesEveryIndex) {
  const std::string source = R"(program Deep {
    type Input = struct {UInt<1> alice, UInt<4>[7][7] bob};
    type Output = struct {UInt<1>[7] alice};
    function UInt<1> least(UInt<4>[7] row) {
      var Int<32> n;
      for (n = 0 to 6) if (row[n] < least) least = row[n];
    }
    function Output output(Input input) {
      var Int<32> i, j, h;
      var UInt<1>[7] a;
      for (i = 0 to 6) for (j = 0 to 6) {
        for (h = 1 to 2) a[h + h] ^= 1;
        for (h = 0 to 6) { a[2] = least(input.bob[j]); a[i] = input.alice; }
      }
      output.alice = a;
    }
  })";
  std::mt19937 random(1);
  Compiled(source, {}, compiler::Effort::Full, frontend::Rolling::Always)
      .expectAgreement({}, 3, random);
}

TEST(Agreement, RandomRecurrencesAtFixedSizes) {
  forEachSeed(100, randomRecurrence, [](const std::string &source, std::mt19937 &random) {
    const std::array<int64_t, 8> sizes = {0, 1, 2, 3, 5, 8, 13, 35};
    const int64_t n = sizes[random() % sizes.size()];
    const int64_t m = sizes[random() % sizes.size()];
    Compiled(source, {.defines = {{"N", n}, {"M", m}}}).expectAgreement({}, 3, random);
  });
}

TEST(Agreement, RandomRecurrencesUpToAMaximum) {
  forEachSeed(60, randomRecurrence, [](const std::string &source, std::mt19937 &random) {
    const Compiled compiled(source, {.maxima = {{"N", 9}, {"M", 6}}});
    for (const std::vector<int64_t> &sizes : {std::vector<int64_t>{9, 6}, {0, 0}, {1, 5}, {7, 2}})
      compiled.expectAgreement(sizes, 2, random);
  });
}

TEST(Agreement, RandomDynamicPrograms) {
  forEachSeed(120, randomDynamicProgram, [](const std::string &source, std::mt19937 &random) {
    const std::array<int64_t, 8> sizes = {0, 1, 3, 7, 10, 12, 17, 22};
    const int64_t n = sizes[random() % sizes.size()];
    const int64_t m = sizes[random() % sizes.size()];
    SCOPED_TRACE(testing::Message() << "N = " << n << ", M = " << m);
    if (random() % 4 != 0)
      return Compiled(source, {.defines = {{"N", n}, {"M", m}}}).expectAgreement({}, 4, random);
    // Large maxima bring the classes that only large grids have.
    const int64_t most = random() % 2 == 0 ? 22 : 700;
    SCOPED_TRACE(testing::Message() << "up to " << most);
    const Compiled compiled(source, {.maxima = {{"N", most}, {"M", most}}});
    for (const std::vector<int64_t> &each : {std::vector{n, m}, {0, 0}, {m, 9}})
      compiled.expectAgreement(each, 2, random);
  });
}

TEST(Agreement, RandomChainsOfOwnWork) {
  forEachSeed(30, randomChain, [](const std::string &source, std::mt19937 &random) {
    Compiled(source, {}).expectAgreement({}, 2, random);
  });
}

TEST(Agreement, RandomShifts) {
  forEachSeed(24, randomShifts, [](const std::string &source, std::mt19937 &random) {
    const int64_t n = random() % 5;
    const int64_t m = random() % 14;
    SCOPED_TRACE(testing::Message() << "N = " << n << ", M = " << m);
    if (random() % 3 != 0)
      return Compiled(source, {.defines = {{"N", n}, {"M", m}}}).expectAgreement({}, 8, random);
    const Compiled compiled(source, {.maxima = {{"N", 6}, {"M", 20}}});
    for (const std::vector<int64_t> &each : {std::vector{n, m}, {0, 0}, {6, 20}})
      compiled.expectAgreement(each, 4, random);
  });
}

/// Whether the compiler accepts a program whose only possible fault is a wrap.
bool isFreeOfWraps(const std::string &source, const frontend::CheckOptions &options) {
  frontend::Diagnostics diagnostics;
  try {
    std::ignore = compiler::emitLlvm(checked(source, options, diagnostics), diagnostics,
                                     compiler::Effort::Plain);
    return true;
  } catch (const SourceError &error) {
    EXPECT_NE(std::string_view(error.what()).find(" fit in "), std::string::npos) << error.what();
    return false;
  }
}

TEST(Wraps, AreSoughtInAnyDynamicProgram) {
  forEachSeed(15, randomDynamicProgram, [](const std::string &source, std::mt19937 & /*random*/) {
    isFreeOfWraps(source, {.defines = {{"N", 12}, {"M", 17}}});
  });
}

/// Whether the compiler accepts `source`. If it does, no wider type may change what that gives.
bool expectNoWrap(const std::string &source, const std::string &wider, int64_t most, int64_t size,
                  std::mt19937 &random) {
  const frontend::CheckOptions options{.maxima = {{"N", most}}};
  if (!isFreeOfWraps(source, options))
    return false;
  frontend::Diagnostics diagnostics;
  const frontend::Program narrow = checked(source, options, diagnostics);
  const frontend::Program wide = checked(wider, options, diagnostics);
  for (int trial = 0; trial < 8; ++trial) {
    const SecretBits alice = drawBits(kGuardedInputBits * size, random);
    const SecretBits bob = drawBits(kGuardedInputBits * size, random);
    EXPECT_TRUE(interpreter::interpret(narrow, std::array{size}, alice, bob).bob ==
                interpreter::interpret(wide, std::array{size}, alice, bob).bob);
  }
  return true;
}

TEST(Wraps, NoneHappensInAGridThatCompiles) {
  uint32_t seed = setting("WAVEGATE_TEST_FIRST_SEED", 0);
  std::array<int, 2> verdicts{};
  const auto narrow = [](uint32_t each) { return randomGuardedRecurrence(each, false); };
  forEachSeed(100, narrow, [&](const std::string &source, std::mt19937 &random) {
    const int64_t most = std::array{3, 12, 60, 100000}[random() % 4];
    ++verdicts[expectNoWrap(source, randomGuardedRecurrence(seed++, true), most,
                            std::min<int64_t>(most, 60), random)];
  });
  if (setting("WAVEGATE_TEST_PROGRAMS", 100) >= 100) {
    EXPECT_GT(std::min(verdicts[0], verdicts[1]), (verdicts[0] + verdicts[1]) / 8)
        << verdicts[1] << " compiled";
  }
}

TEST(Agreement, RandomAlignments) {
  uint32_t seed = setting("WAVEGATE_TEST_FIRST_SEED", 0);
  std::array<int, 2> forms{}; // Values and differences.
  const auto sourceOf = [](uint32_t each) { return randomAlignment(each).source; };
  forEachSeed(150, sourceOf, [&](const std::string &source, std::mt19937 &random) {
    const bool isNearMiss = randomAlignment(seed++).isNearMiss;
    const int64_t n = 1 + random() % 30;
    const int64_t m = 1 + random() % 30;
    SCOPED_TRACE(testing::Message() << "N = " << n << ", M = " << m);
    const frontend::CheckOptions fixed{.defines = {{"N", n}, {"M", m}}};
    if (random() % 5 == 0) {
      const Compiled plain(source, fixed, compiler::Effort::Plain);
      EXPECT_FALSE(plain.carriesDifferences());
      plain.expectAgreement({}, 2, random);
    }
    if (random() % 2 == 0)
      return Compiled(source, fixed).expectAgreement({}, 8, random);
    // In a small grid every difference is bounded, so only a large one shows a near miss.
    const Compiled compiled(source, {.maxima = {{"N", 400}, {"M", 400}}});
    ++forms[compiled.carriesDifferences()];
    EXPECT_FALSE(isNearMiss && compiled.carriesDifferences());
    for (const std::vector<int64_t> &each : {std::vector{n, m}, {0, 0}, {m, 1}, {0, n}, {45, 44}})
      compiled.expectAgreement(each, 4, random);
  });
  if (setting("WAVEGATE_TEST_PROGRAMS", 150) >= 150) {
    EXPECT_GT(std::min(forms[0], forms[1]), 15) << forms[0] << " kept their values";
  }
  RecordProperty("differences", forms[1]);
}

} // namespace
} // namespace wavegate::test
