// Every back end against plain models and against every other. The cases are small, so that they
// also run under compute-sanitizer.
#include "runtime/cpu/engine.h"
#include "runtime/crypto/delta.h"
#include "runtime/cuda/engine.h"
#include "test/unit/engine/replay.h"
#include "test/unit/plan/grid_plans.h"

#include <gtest/gtest.h>

#include <deque>
#include <functional>

namespace wavegate::test {
namespace {

using plan::Party;
using plan::Plan;
using schedule::Batch;
using schedule::kMaxBundleRows;
using schedule::Schedule;
using Blocks = std::vector<Block>;

constexpr Block kSalt = {0x0f1e2d3c4b5a6978, 0x8796a5b4c3d2e1f0};
constexpr Block kDelta = {0x243f6a8885a308d3, 0x13198a2e03707344};
constexpr Block kLabelKey = {0xa4093822299f31d0, 0x082efa98ec4e6c89};
constexpr uint64_t kWholeBuffer = UINT64_MAX;

struct BackEnd {
  std::string name;
  std::optional<cpu::Options> cpu;
  cuda::Options cuda;

  /// Empty if it can run here.
  [[nodiscard]] std::string obstacle() const {
    if (!cpu) {
      const cuda::Probe probe = cuda::probe();
      return probe.usable ? "" : probe.text;
    }
    return std::ranges::count(cpu::usableInstructionSets(), *cpu->instructionSet) > 0
               ? ""
               : "this processor lacks the instructions";
  }

  [[nodiscard]] std::unique_ptr<engine::Engine> make(const Schedule &schedule,
                                                     const engine::Keys &keys) const {
    return cpu ? cpu::makeEngine(schedule, keys, *cpu) : cuda::makeEngine(schedule, keys, cuda);
  }

  friend std::ostream &operator<<(std::ostream &out, const BackEnd &backEnd) {
    return out << backEnd.name;
  }
};

std::vector<BackEnd> allBackEnds() {
  using enum cpu::InstructionSet;
  std::vector<BackEnd> all;
  for (const cpu::InstructionSet set : {Portable, AesNi, AesNiAvx2, VaesAvx2, VaesAvx512}) {
    for (const unsigned threads : {1, 3}) {
      std::string name =
          std::string("cpu_") + cpu::name(set) + "_threads" + std::to_string(threads);
      std::ranges::replace(name, '-', '_');
      all.push_back({name, cpu::Options{threads, set}});
    }
  }
  for (const unsigned tables : {4, 2}) {
    const std::string name = "cuda_tables" + std::to_string(tables);
    all.push_back({name, {}, {.aesTables = tables}});
    all.push_back({name + "_thread_a_slot", {}, {.aesTables = tables, .wideStepWarps = 1}});
    all.push_back(
        {name + "_small_buffers", {}, {.bufferRows = 1, .bufferCount = 2, .aesTables = tables}});
  }
  return all;
}

/// A plan at some sizes, with labels for 0 and values for its inputs. Alice's come first.
struct Case {
  explicit Case(Plan source, Point sizeValues = {}, schedule::Tiling tiling = {})
      : plan(std::move(source)), sizes(std::move(sizeValues)),
        schedule((plan::verify(plan), plan), sizes, tiling) {
    for (const Party party : {Party::Alice, Party::Bob}) {
      std::ranges::copy(schedule.inputAddresses(party), std::back_inserter(inputs));
      std::ranges::copy(schedule.outputAddresses(party), std::back_inserter(outputs));
    }
    values = randomBits(inputs.size(), 11);
    std::mt19937_64 random(12);
    const size_t alices = schedule.inputAddresses(Party::Alice).size();
    for (size_t i = 0; i < inputs.size(); ++i)
      zeros.push_back(Block{random(), random()}.withColour(i < alices ? values[i] : 0));
  }

  [[nodiscard]] SecretBits modelOutputs() const {
    const auto split = values.begin() + std::ssize(schedule.inputAddresses(Party::Alice));
    PlanModel model(plan, sizes, {values.begin(), split}, {split, values.end()});
    SecretBits bits = model.output(Party::Alice);
    std::ranges::copy(model.output(Party::Bob), std::back_inserter(bits));
    return bits;
  }

  Plan plan;
  Point sizes;
  Schedule schedule;
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  SecretBits values;
  Blocks zeros;
};

struct Garbling {
  Blocks rows;
  Blocks outputZeros;
};

/// Runs all batches through an engine's ring, as far ahead as it asks. `before` may change a batch
/// or fill its buffer, and `after` may read the buffer. Returns the labels of the outputs.
Blocks drive(engine::Engine &engine, Party party, const Case &test, const Blocks &inputs,
             uint64_t maxRows, const std::function<void(Batch &, std::span<Block>)> &before,
             const std::function<void(std::span<const Block>)> &after) {
  engine.writeLabels(test.inputs, inputs);
  std::deque<std::pair<size_t, uint64_t>> started;
  const auto finishAllBut = [&](size_t count) {
    for (; started.size() > count; started.pop_front()) {
      const auto [buffer, rows] = started.front();
      engine.finish(buffer);
      after(engine.buffer(buffer).first(rows));
    }
  };
  const auto batches =
      test.schedule.batches(std::min<uint64_t>(maxRows, engine.buffer(0).size()), party);
  Batch batch;
  for (size_t buffer = 0; batches->next(batch); buffer = (buffer + 1) % engine.bufferCount()) {
    before(batch, engine.buffer(buffer).first(batch.rows));
    engine.start(batch, buffer);
    started.emplace_back(buffer, batch.rows);
    finishAllBut(engine.lookahead());
  }
  finishAllBut(0);
  Blocks outputs(test.outputs.size());
  engine.readLabels(test.outputs, outputs);
  return outputs;
}

Garbling garble(
    const BackEnd &backEnd, const Case &test, uint64_t maxRows,
    const std::function<void(Batch &)> &tamper = [](Batch &) {}) {
  const auto delta = crypto::Delta::insecureForKnownAnswerTest(kDelta);
  Garbling result;
  result.outputZeros = drive(
      *backEnd.make(test.schedule, {kSalt, &delta, &kLabelKey}), Party::Alice, test, test.zeros,
      maxRows, [&](Batch &batch, std::span<Block>) { tamper(batch); },
      [&](std::span<const Block> rows) {
        result.rows.insert(result.rows.end(), rows.begin(), rows.end());
      });
  return result;
}

/// The labels of `values`, given those for 0.
Blocks encode(Blocks labels, const SecretBits &values) {
  for (size_t i = 0; i < labels.size(); ++i)
    labels[i] ^= kDelta.times(values.at(i));
  return labels;
}

Blocks evaluate(const BackEnd &backEnd, const Case &test, const Blocks &rows, uint64_t maxRows) {
  size_t used = 0;
  const auto fill = [&](Batch &, std::span<Block> buffer) {
    ASSERT_LE(used + buffer.size(), rows.size());
    std::copy_n(rows.data() + used, buffer.size(), buffer.data());
    used += buffer.size();
  };
  Blocks outputs =
      drive(*backEnd.make(test.schedule, {kSalt, nullptr}), Party::Bob, test,
            encode(test.zeros, test.values), maxRows, fill, [](std::span<const Block>) {});
  EXPECT_EQ(used, rows.size());
  return outputs;
}

void expectSame(const Blocks &actual, const Blocks &expected, const char *what) {
  ASSERT_EQ(actual.size(), expected.size()) << what;
  const size_t same =
      std::mismatch(actual.begin(), actual.end(), expected.begin()).first - actual.begin();
  EXPECT_EQ(same, expected.size()) << "this many " << what << " agree before one that differs";
}

template <typename Item>
size_t repeatsIn(std::vector<Item> items) {
  std::sort(items.begin(), items.end());
  return items.end() - std::unique(items.begin(), items.end());
}

/// A half gate of each kind, and `layers` levels of `width` ANDs. Given one label for both inputs,
/// all operands have it: XORing a value in twice moves that label to the next level.
plan::Circuit sameLabelCircuit(uint32_t width, uint32_t layers) {
  plan::Circuit circuit{.inputCount = 2};
  plan::Literal label = plan::Circuit::input(0);
  for (int twice = 0; twice < 2; ++twice)
    label = circuit.addGate(plan::GateKind::Xor, label, plan::Circuit::input(1));
  for (const uint32_t input : {0, 1})
    circuit.addGate(plan::GateKind::And, label, plan::Circuit::input(input));
  for (uint32_t layer = 0; layer < layers; ++layer) {
    plan::Literal product;
    for (uint32_t i = 0; i < width; ++i)
      product = circuit.addGate(plan::GateKind::And, label, label);
    for (int twice = 0; twice < 2; ++twice)
      label = circuit.addGate(plan::GateKind::Xor, label, product);
  }
  return circuit;
}

/// Classes that share positions and circuits, a stage that runs twice, a map, and large circuits
/// both narrow and wide, one of them in two slots.
Plan sameLabelPlan() {
  Plan result{
      .program = "SameLabel",
      .inputs = {{"alice", Party::Alice, unsignedType(1)}, {"bob", Party::Bob, unsignedType(1)}}};
  result.stores = plan::interfaceStores(result.inputs, result.outputs);
  result.circuits = {sameLabelCircuit(2, 2), sameLabelCircuit(3, 1), sameLabelCircuit(300, 110),
                     sameLabelCircuit(16400, 2)};
  const auto slots = [](size_t circuit, plan::Piece piece = {}, int64_t lag = 0) {
    return plan::SlotClass{"slots", {std::move(piece)}, lag, circuit, {{0, {}, {0}}, {1, {}, {0}}}};
  };
  const plan::Affine below = plan::Affine::variable(0) - plan::Affine::variable(1);
  const plan::Stage grid{"grid",
                         {"i", "j"},
                         {{-1, 34}, {0, 36}},
                         {1, 1},
                         {slots(0, {below}), slots(1, {-1 - below}), slots(0, {}, 1)}};
  result.stages = {grid,
                   {.name = "narrow", .classes = {slots(2)}},
                   grid,
                   {"map", {"i", "j"}, {{0, 2}, {0, 99}}, {0, 0}, {slots(1)}},
                   {"wide", {"i"}, {{0, 1}}, {0}, {slots(3)}}};
  return result;
}

/// With A on both inputs, TG is H(A, t) ^ H(A ^ Δ, t) plus Δ or nothing, and TE is that for its own
/// tweak plus A. Taking Δ and A out of every row leaves the hashes without any knowledge of which
/// row is which, so a tweak that is used twice shows as a repeat.
size_t repeatedHashes(const Blocks &rows, Block label) {
  // The lowest bit tells whether Δ is in a row, and one further bit whether A is.
  const Block even = label ^ kDelta.times(label.colour());
  const uint64_t marker = even.high & -even.high;
  std::vector<std::pair<uint64_t, uint64_t>> hashes;
  for (Block row : rows) {
    row ^= kDelta.times(row.colour());
    row ^= even.times((row.high & marker) != 0);
    hashes.emplace_back(row.low, row.high);
  }
  return repeatsIn(std::move(hashes));
}

class EachBackEnd : public testing::TestWithParam<BackEnd> {
protected:
  void SetUp() override {
    if (const std::string obstacle = GetParam().obstacle(); !obstacle.empty())
      GTEST_SKIP() << obstacle;
  }

  /// The replay cuts its batches elsewhere than the garbler, and the evaluator elsewhere again.
  static void expectMatchesReplay(const Case &test) {
    Replay replay(test.schedule, kSalt, kDelta, kLabelKey);
    for (size_t i = 0; i < test.inputs.size(); ++i)
      replay.memory[test.inputs[i]] = test.zeros[i];
    const auto batches = test.schedule.batches(kMaxBundleRows + 1000);
    for (Batch batch; batches->next(batch);)
      replay.run(batch);
    EXPECT_EQ(replay.gates.size(), test.schedule.totals().andGates);
    EXPECT_EQ(repeatsIn(replay.gates), 0);
    // Two wires with one assigned label would give Bob the offset, and still the right outputs.
    std::vector<uint64_t> assigned;
    std::ranges::transform(replay.assigned, std::back_inserter(assigned), &Block::low);
    EXPECT_EQ(assigned.size(), test.schedule.totals().corrections);
    EXPECT_EQ(repeatsIn(assigned), 0);
    Blocks zeros;
    for (const uint32_t address : test.outputs)
      zeros.push_back(replay.memory[address]);

    const Garbling garbling = garble(GetParam(), test, kWholeBuffer);
    expectSame(garbling.rows, replay.rows, "rows");
    expectSame(garbling.outputZeros, zeros, "labels for 0");
    expectSame(evaluate(GetParam(), test, replay.rows, kMaxBundleRows),
               encode(zeros, test.modelOutputs()), "outputs");
  }
};

TEST_P(EachBackEnd, MatchesTheReplayOnWavefronts) {
  for (const Point &sizes : std::vector<Point>{{0, 0}, {1, 1}, {1, 70}, {31, 33}})
    expectMatchesReplay(Case(wavefrontPlan(), sizes));
}

TEST_P(EachBackEnd, MatchesTheReplayOnOtherGrids) {
  expectMatchesReplay(
      Case(gridPlan({{{0, 2}, {-1, 3}, {0, 36}}, {2, -3, 0}, {{-1, 0, 1}, {0, 1, 0}}, 4})));
  expectMatchesReplay(Case(gridPlan({{{0, 700}}, {0}})));
  // Its slots are so big that a bundle has only 16 of them.
  expectMatchesReplay(Case(gridPlan({{{0, 18}}, {0}, {}, 0, 300, 4})));
}

TEST_P(EachBackEnd, MatchesTheReplayAcrossSlices) {
  for (const uint32_t tile : {1, 4}) {
    const Case test(wavefrontPlan(), {31, 33}, {tile});
    EXPECT_GT(test.schedule.totals().corrections, 0);
    expectMatchesReplay(test);
  }
  // Its slots have no AND gates, and so no gate numbers to name their labels by.
  expectMatchesReplay(Case(gridPlan({{{0, 4}, {0, 40}}, {1, 0}, {{-1, 0}}, 2, 1, 0}), {}, {2}));
}

TEST_P(EachBackEnd, MatchesTheReplayOnSingleSlots) {
  plan::Circuit free = copyCircuit(4);
  free.outputs.insert(free.outputs.end(), {~free.outputs[0], plan::Literal::constant(true),
                                           plan::Literal::constant(false)});
  expectMatchesReplay(Case(singleSlotPlan(free)));
  expectMatchesReplay(Case(singleSlotPlan(randomCircuit(64, 200, 200, 165, 1))));
  expectMatchesReplay(Case(singleSlotPlan(randomCircuit(2000, 5500, 5500, 6, 2))));
}

TEST_P(EachBackEnd, MatchesTheReplayOnHalfGates) {
  // The first level has every pairing of Alice's and Bob's bits, with and without NOT.
  const Case test(singleSlotPlan(mixingCircuit(60, 32, 300, 2, 7)));
  EXPECT_GE(test.schedule.totals().halfGates, 300);
  expectMatchesReplay(test);
}

TEST_P(EachBackEnd, EvaluatesMaskedTablesThatItHolds) {
  const Case test(wavefrontPlan(12, 5), {33, 36});
  Garbling garbling = garble(GetParam(), test, kWholeBuffer);
  const auto engine = GetParam().make(test.schedule, {kSalt, nullptr});
  engine::HeldTables *held = engine->holdTables(garbling.rows.size());
  ASSERT_EQ(held == nullptr, GetParam().cpu.has_value());
  if (held == nullptr)
    return;
  for (uint64_t row = 0; row < garbling.rows.size(); ++row)
    garbling.rows[row] ^= modelAes(kLabelKey, {0, __builtin_bswap64(row)});
  held->write(0, std::span(garbling.rows).first(77));
  held->write(77, std::span(garbling.rows).subspan(77));
  held->removeMask(kLabelKey);
  engine->writeLabels(test.inputs, encode(test.zeros, test.values));
  const auto batches = test.schedule.batches(kMaxBundleRows);
  uint64_t row = 0;
  for (Batch batch; batches->next(batch); row += batch.rows)
    engine->startHeld(batch, 0, *held, row);
  engine->finish(0);
  Blocks outputs(test.outputs.size());
  engine->readLabels(test.outputs, outputs);
  expectSame(outputs, encode(garbling.outputZeros, test.modelOutputs()), "outputs");
}

TEST_P(EachBackEnd, ClearsTheLabelsBelowAnAddress) {
  const Case test(wavefrontPlan(), {5, 4});
  const auto engine = GetParam().make(test.schedule, {kSalt, nullptr});
  engine->writeLabels(test.inputs, test.zeros);
  const uint32_t end = test.inputs[test.inputs.size() / 2];
  engine->clearLabels(end);
  Blocks expected = test.zeros;
  for (size_t i = 0; i < expected.size(); ++i)
    expected[i] = test.inputs[i] < end ? Block{} : expected[i];
  Blocks labels(expected.size());
  engine->readLabels(test.inputs, labels);
  expectSame(labels, expected, "labels");
}

TEST_P(EachBackEnd, NeverRepeatsATweak) {
  Case test(sameLabelPlan());
  test.zeros[1] = test.zeros[0];
  const schedule::Totals &totals = test.schedule.totals();
  ASSERT_EQ(totals.halfGates, 2 * totals.slots);
  const Blocks rows = garble(GetParam(), test, kMaxBundleRows).rows;
  ASSERT_EQ(rows.size(), 2 * totals.andGates - totals.halfGates);
  EXPECT_EQ(repeatedHashes(rows, test.zeros[0]), 0);
}

TEST_P(EachBackEnd, ShowsATweakThatIsRepeated) {
  Plan plan = sameLabelPlan();
  plan.stages = {plan.stages[3]};
  Case test(plan);
  test.zeros[1] = test.zeros[0];
  const auto sameGatesInAllLanes = [](Batch &batch) {
    for (schedule::Job &job : batch.jobs)
      job.gateStep = 0;
  };
  // In each of 3 jobs, 99 lanes repeat the tweaks of the first lane's 3 whole and 2 half gates.
  EXPECT_EQ(repeatedHashes(garble(GetParam(), test, kWholeBuffer, sameGatesInAllLanes).rows,
                           test.zeros[0]),
            3 * 99 * (2 * 3 + 2));
}

TEST_P(EachBackEnd, EvaluatesTheTablesOfEveryOther) {
  const Case test(wavefrontPlan(12, 5), {33, 36});
  ASSERT_GT(2 * test.schedule.totals().andGates, 2 * kMaxBundleRows);
  const SecretBits expected = test.modelOutputs();
  bool smallBatches = false;
  for (const BackEnd &garbler : allBackEnds()) {
    if (!garbler.obstacle().empty())
      continue;
    SCOPED_TRACE("garbled by " + garbler.name);
    smallBatches = !smallBatches;
    const Garbling garbling = garble(garbler, test, smallBatches ? kMaxBundleRows : kWholeBuffer);
    expectSame(
        evaluate(GetParam(), test, garbling.rows, smallBatches ? kWholeBuffer : kMaxBundleRows),
        encode(garbling.outputZeros, expected), "outputs");
  }
}

INSTANTIATE_TEST_SUITE_P(Engine, EachBackEnd, testing::ValuesIn(allBackEnds()),
                         testing::PrintToStringParamName());

} // namespace
} // namespace wavegate::test
