#include "test/unit/secrets/parties.h"

#include "runtime/clear/simulate.h"
#include "runtime/crypto/delta.h"
#include "runtime/plan_views/figures.h"
#include "test/unit/mix/random_mix.h"
#include "test/unit/plan/sample_plans.h"
#include "test/unit/protocol/one_party.h"
#include "test/unit/secrets/watched_engine.h"

#include <valgrind/memcheck.h>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" ssize_t __real_getrandom(void *bytes, size_t count, unsigned flags);

extern "C" ssize_t __wrap_getrandom(void *bytes, size_t count, unsigned flags) {
  using wavegate::test::randomSource;
  if (randomSource.calls++ == randomSource.failsAt) {
    errno = ENOSYS;
    return -1;
  }
  const ssize_t result = __real_getrandom(bytes, count, flags);
  if (randomSource.isTainted)
    VALGRIND_MAKE_MEM_UNDEFINED(bytes, count);
  return result;
}
// NOLINTEND(readability-identifier-naming)

namespace wavegate::test {
namespace {

using plan::Party;

/// Each party also mixes its first byte by itself, and a last stage adds that to the outputs.
plan::Plan withOwnWork(plan::Plan plan) {
  const std::vector<uint32_t> byte = lowBits(kWavefrontBits);
  std::vector<plan::Access> derived;
  for (const Party party : {Party::Alice, Party::Bob}) {
    const plan::Access first{party == Party::Bob, {plan::Formula(plan::Affine(0))}, byte};
    derived.push_back({plan.stores.size(), {}, byte});
    plan.stores.push_back({.name = "derived", .bits = kWavefrontBits, .knownBy = party});
    const plan::SlotClass slots{.name = "slot",
                                .region = {{}},
                                .circuit = plan.circuits.size(),
                                .reads = {first},
                                .writes = {derived.back()}};
    plan.stages.insert(plan.stages.begin(),
                       {.name = "own", .classes = {slots}, .computedBy = party});
    plan.circuits.push_back(mixingCircuit(kWavefrontBits, kWavefrontBits, 20, 3, 1));
  }
  plan::SlotClass &last = plan.stages.back().classes.at(0);
  last.reads.insert(last.reads.end(), derived.begin(), derived.end());
  last.circuit = plan.circuits.size();
  plan.circuits.push_back(mixingCircuit(3 * kWavefrontBits, 2 * kWavefrontBits, 30, 3, 2));
  plan::verify(plan);
  return plan;
}

SecretBits inputOf(const schedule::Schedule &schedule, Party party) {
  return randomBits(schedule.inputAddresses(party).size(), party == Party::Alice ? 1 : 2);
}

} // namespace

RandomSource randomSource;

TwoParties::TwoParties() : plan_(withOwnWork(wavefrontPlan())) {
  // Valgrind runs one thread at a time, so a party may wait long for its turn.
  if (RUNNING_ON_VALGRIND != 0)
    loopback_.listening.timeout = loopback_.connecting.timeout = std::chrono::minutes(5);
}

TwoParties::Outcomes TwoParties::run(Kind kind) {
  const schedule::Schedule schedule(plan_, sizes);
  const auto [alice, bob] =
      clear::simulate(schedule, inputOf(schedule, Party::Alice), inputOf(schedule, Party::Bob));
  expected_ = {alice, bob};
  ++runs_;
  Links links = loopback_.link();
  Outcomes outcomes;
  const auto side = [&](transport::Link &link, Party party) {
    Outcome &outcome = outcomes[party == Party::Bob];
    try {
      outcome.output = play(link, party, kind, schedule);
    } catch (const Error &error) {
      outcome.failure = error;
    }
  };
  together([&] { side(links.listening, Party::Alice); },
           [&] { side(links.connecting, Party::Bob); });
  return outcomes;
}

SecretBits TwoParties::play(transport::Link &link, Party party, Kind kind,
                            const schedule::Schedule &schedule) {
  const protocol::Agreement agreement =
      protocol::agree(link, protocol::greet(link, {party, "1"}), "ab", {});
  // Of three groups, one runs between the end of another and the start of a third.
  const bool isBatch = kind == Kind::Batch || kind == Kind::SharedBatch;
  OneParty own{sizes, inputOf(schedule, party), isBatch ? 3U : 1U, 1};
  if (std::ranges::count(kKindsOnShares, kind) > 0)
    own.makeProtocol = [kind, gates = schedule.totals().andGates](const plan::Plan &plan,
                                                                  const garble::Options &options) {
      if (kind == Kind::SharedBatch)
        return sharing()(plan);
      garble::Division division{{plan.stages.size() - (kind == Kind::SharesLast ? 1 : 2)}, {1, 0}};
      if (kind == Kind::Turns)
        division = {{}, {gates / 6, gates / 6}};
      if (kind == Kind::SharesThenTurns)
        division.turnGates = {20, 20};
      return dividing(division, options.makeEngine)(plan);
    };
  own.options.scheme.tiling = {kind == Kind::CrossSlice ? 3U : 0U};
  own.options.makeEngine = [this](const garble::Workload &work, const garble::Keys &keys) {
    onKeys(keys);
    const auto onWrite = [this, garbles = keys.delta != nullptr](auto,
                                                                 std::span<const Block> labels) {
      if (garbles)
        onZeros(labels);
      onLabels(labels);
    };
    return std::make_unique<WatchedEngine>(
        makeEngine(work, keys),
        WatchedEngine::Watch{onWrite, [this](auto, auto labels) { onLabels(labels); },
                             [this](const garble::Chunk &) { onChunk(); }});
  };
  onInput(as_bytes(std::span(own.input)));
  std::unique_ptr<storage::Preparation> preparation;
  if (kind == Kind::Prepared) {
    const std::filesystem::path folder = scratch / std::to_string(runs_);
    own.options.scheme.garbling = garble::Garbling::BeforeInputs;
    {
      storage::Draft draft(folder, party);
      plan::savePlan(
          singleSlotPlan(mixingCircuit(2, 2, 2, 1, 1)),
          draft.describe(
              {.party = party,
               .tableBytes = garble::GarbledJob(plan_, sizes, own.options.scheme).tableBytes()}),
          "1");
      OneParty preparing = own;
      preparing.options.draft = &draft;
      preparing.play(link, agreement, plan_);
      draft.keep();
    }
    preparation = storage::Preparation::open(folder, party);
    onStored({&preparation->commonSecret(), preparation->record().secretBlocks});
    own.options.preparation = preparation.get();
  }
  own.play(link, agreement, plan_);
  return own.output;
}

void TwoParties::expectRightOutputs(const Outcomes &outcomes) const {
  for (size_t side = 0; side < outcomes.size(); ++side) {
    ASSERT_FALSE(outcomes[side].failure) << outcomes[side].failure->what();
    VALGRIND_MAKE_MEM_DEFINED(outcomes[side].output.data(), outcomes[side].output.size());
    EXPECT_EQ(outcomes[side].output, expected_[side]);
  }
}

void TwoParties::trace(Traces &traces) {
  onKeys = [&](const garble::Keys &keys) {
    if (keys.delta != nullptr) {
      traces.add(&keys.delta->exposeToGarble().high);
      traces.add(&keys.labelKey->high);
    }
  };
  onLabels = [&](std::span<const Block> labels) {
    for (const Block &label : labels)
      traces.add(&label.high);
  };
  taps.onCots = onLabels;
  taps.onSupply = [&](const crypto::Delta *delta, const protocol::SessionId &) {
    if (delta != nullptr)
      traces.add(&delta->exposeToGarble().high);
  };
  // Factors are left out: over an operand of 0, they are what the peer is sent.
  taps.onProducts = [&](std::span<const ot::Products> products) {
    uint64_t lastWordOfTriples = 0;
    for (size_t i = 0; i < products.size(); ++i) {
      const auto &[factors, masks] = products[i];
      traces.add(&masks);
      const uint64_t thirdBits = (factors & factors >> 32) ^ masks ^ masks >> 32;
      lastWordOfTriples = lastWordOfTriples >> 32 | thirdBits << 32;
      if (i > 0)
        traces.add(&lastWordOfTriples);
    }
  };
}

} // namespace wavegate::test
