// Every back end against plain models and against every other. The cases are small, so that they
// also run under compute-sanitizer.
#include "runtime/crypto/delta.h"
#include "runtime/garble/cpu/engine.h"
#include "runtime/garble/cuda/engine.h"
#include "test/unit/garble/replay.h"
#include "test/unit/plan/grid_plans.h"

#include <gtest/gtest.h>

#include <deque>
#include <functional>

namespace wavegate::test {
namespace {

using garble::Chunk;
using garble::kMaxBundleRows;
using garble::Role;
using plan::Party;
using plan::Plan;
using Blocks = std::vector<Block>;

constexpr Block kSalt = {0x0f1e2d3c4b5a6978, 0x8796a5b4c3d2e1f0};
constexpr Block kDelta = {0x243f6a8885a308d3, 0x13198a2e03707344};
constexpr Block kLabelKey = {0xa4093822299f31d0, 0x082efa98ec4e6c89};
constexpr uint64_t kWholeBuffer = UINT64_MAX;

struct Variant {
  std::string name;
  std::optional<garble::EngineOptions> cpu;
  garble::cuda::Options cuda;

  /// Empty if it can run here.
  [[nodiscard]] std::string obstacle() const {
    if (!cpu) {
      const device::Probe probe = device::cuda::probe();
      return probe.usable ? "" : probe.text;
    }
    return std::ranges::count(device::cpu::usableInstructionSets(), *cpu->instructionSet) > 0
               ? ""
               : "this processor lacks the instructions";
  }

  [[nodiscard]] std::unique_ptr<garble::Engine> make(const garble::GarbledJob &job,
                                                     const garble::Keys &keys) const {
    return cpu ? garble::cpu::makeEngine(job.workload(), keys, *cpu)
               : garble::cuda::makeEngine(job.workload(), keys, cuda);
  }

  friend std::ostream &operator<<(std::ostream &out, const Variant &variant) {
    return out << variant.name;
  }
};

std::vector<Variant> allVariants() {
  using enum device::cpu::InstructionSet;
  std::vector<Variant> all;
  for (const device::cpu::InstructionSet set : {Portable, AesNi, AesNiAvx2, VaesAvx2, VaesAvx512}) {
    for (const unsigned threads : {1, 3}) {
      std::string name =
          std::string("cpu_") + device::cpu::name(set) + "_threads" + std::to_string(threads);
      std::ranges::replace(name, '-', '_');
      all.push_back({name, garble::EngineOptions{threads, set}});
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
  explicit Case(Plan source, Point sizeValues = {}, const garble::Scheme &scheme = {})
      : plan(std::move(source)), sizes(std::move(sizeValues)),
        job((plan::verify(plan), plan), sizes, scheme) {
    for (const Party party : {Party::Alice, Party::Bob}) {
      std::ranges::copy(job.schedule().inputAddresses(party), std::back_inserter(inputs));
      std::ranges::copy(job.schedule().outputAddresses(party), std::back_inserter(outputs));
    }
    values = randomBits(inputs.size(), 11);
    std::mt19937_64 random(12);
    const size_t alices = job.schedule().inputAddresses(Party::Alice).size();
    for (size_t i = 0; i < inputs.size(); ++i)
      zeros.push_back(Block{random(), random()}.withColour(
          (i < alices) == (scheme.garbler == Party::Alice) ? values[i] : 0));
  }

  [[nodiscard]] SecretBits modelOutputs() const {
    const auto split = values.begin() + std::ssize(job.schedule().inputAddresses(Party::Alice));
    PlanModel model(plan, sizes, {values.begin(), split}, {split, values.end()});
    SecretBits bits = model.output(Party::Alice);
    std::ranges::copy(model.output(Party::Bob), std::back_inserter(bits));
    return bits;
  }

  Plan plan;
  Point sizes;
  garble::GarbledJob job;
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
  SecretBits values;
  Blocks zeros;
};

struct Garbled {
  Blocks rows;
  Blocks outputZeros;
};

/// Runs all chunks through an engine's ring, as far ahead as it asks. `before` may change a chunk
/// or fill its buffer, and `after` may read the buffer. Returns the labels of the outputs.
Blocks drive(garble::Engine &engine, Role role, const Case &test, const Blocks &inputs,
             uint64_t maxRows, const std::function<void(Chunk &, std::span<Block>)> &before,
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
  const auto chunks = test.job.chunks(std::min<uint64_t>(maxRows, engine.buffer(0).size()), role);
  Chunk chunk;
  for (size_t buffer = 0; chunks->next(chunk); buffer = (buffer + 1) % engine.bufferCount()) {
    before(chunk, engine.buffer(buffer).first(chunk.rows));
    engine.start(chunk, buffer);
    started.emplace_back(buffer, chunk.rows);
    finishAllBut(engine.lookahead());
  }
  finishAllBut(0);
  Blocks outputs(test.outputs.size());
  engine.readLabels(test.outputs, outputs);
  return outputs;
}

Garbled garbleCase(
    const Variant &variant, const Case &test, uint64_t maxRows,
    const std::function<void(Chunk &)> &tamper = [](Chunk &) {}) {
  const auto delta = crypto::Delta(crypto::Delta::Stored{kDelta});
  Garbled result;
  result.outputZeros = drive(
      *variant.make(test.job, {kSalt, &delta, &kLabelKey}), Role::Garbler, test, test.zeros,
      maxRows, [&](Chunk &chunk, std::span<Block>) { tamper(chunk); },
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

Blocks evaluateCase(const Variant &variant, const Case &test, const Blocks &rows,
                    uint64_t maxRows) {
  size_t used = 0;
  const auto fill = [&](Chunk &, std::span<Block> buffer) {
    ASSERT_LE(used + buffer.size(), rows.size());
    std::copy_n(rows.data() + used, buffer.size(), buffer.data());
    used += buffer.size();
  };
  Blocks outputs =
      drive(*variant.make(test.job, {kSalt, nullptr}), Role::Evaluator, test,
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

class EachBackEnd : public testing::TestWithParam<Variant> {
protected:
  void SetUp() override {
    if (const std::string obstacle = GetParam().obstacle(); !obstacle.empty())
      GTEST_SKIP() << obstacle;
  }

  /// The replay cuts its chunks elsewhere than the garbler, and the evaluator elsewhere again.
  static void expectMatchesReplay(const Case &test) {
    Replay replay(test.job.workload(), kSalt, kDelta, kLabelKey);
    for (size_t i = 0; i < test.inputs.size(); ++i)
      replay.memory[test.inputs[i]] = test.zeros[i];
    const auto chunks = test.job.chunks(kMaxBundleRows + 1000, Role::Evaluator);
    for (Chunk chunk; chunks->next(chunk);)
      replay.run(chunk);
    EXPECT_EQ(replay.gates.size(), test.job.totals().andGates);
    EXPECT_EQ(repeatsIn(replay.gates), 0);
    // Two wires with one assigned label would give the evaluator the offset, and still the right
    // outputs.
    std::vector<uint64_t> assigned;
    std::ranges::transform(replay.assigned, std::back_inserter(assigned), &Block::low);
    EXPECT_EQ(assigned.size(), test.job.totals().corrections);
    EXPECT_EQ(repeatsIn(assigned), 0);
    Blocks zeros;
    for (const uint32_t address : test.outputs)
      zeros.push_back(replay.memory[address]);

    const Garbled garbling = garbleCase(GetParam(), test, kWholeBuffer);
    expectSame(garbling.rows, replay.rows, "rows");
    expectSame(garbling.outputZeros, zeros, "labels for 0");
    expectSame(evaluateCase(GetParam(), test, replay.rows, kMaxBundleRows),
               encode(zeros, test.modelOutputs()), "outputs");
  }
};

TEST_P(EachBackEnd, MatchesTheReplayOnWavefronts) {
  for (const Point &sizes : std::vector<Point>{{0, 0}, {1, 1}, {1, 70}, {31, 33}})
    expectMatchesReplay(Case(wavefrontPlan(), sizes));
  expectMatchesReplay(Case(wavefrontPlan(), {5, 40}, {Party::Bob}));
}

TEST_P(EachBackEnd, MatchesTheReplayOnOtherGrids) {
  expectMatchesReplay(
      Case(gridPlan({{{0, 2}, {-1, 3}, {0, 36}}, {2, -3, 0}, {{-1, 0, 1}, {0, 1, 0}}, 4})));
  expectMatchesReplay(Case(gridPlan({{{0, 700}}, {0}})));
  // Its slots are so big that a bundle has only 16 of them.
  expectMatchesReplay(Case(gridPlan({{{0, 18}}, {0}, {}, 0, 300, 4})));
}

TEST_P(EachBackEnd, MatchesTheReplayAcrossSlices) {
  for (const garble::Scheme &scheme : {garble::Scheme{Party::Bob, {1}}, {Party::Alice, {4}}}) {
    const Case test(wavefrontPlan(), {31, 33}, scheme);
    EXPECT_GT(test.job.totals().corrections, 0);
    expectMatchesReplay(test);
  }
  // Its slots have no AND gates, and so no gate numbers to name their labels by.
  expectMatchesReplay(
      Case(gridPlan({{{0, 4}, {0, 40}}, {1, 0}, {{-1, 0}}, 2, 1, 0}), {}, {.tiling = {2}}));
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
  for (const Party garbler : plan::kParties) {
    const Case test(singleSlotPlan(mixingCircuit(60, 32, 300, 2, 7)), {}, {garbler});
    EXPECT_GE(test.job.totals().halfGates, 300);
    expectMatchesReplay(test);
  }
}

TEST_P(EachBackEnd, EvaluatesMaskedTablesThatItHolds) {
  const Case test(wavefrontPlan(12, 5), {33, 36});
  Garbled garbling = garbleCase(GetParam(), test, kWholeBuffer);
  const auto engine = GetParam().make(test.job, {kSalt, nullptr});
  garble::HeldTables *held = engine->holdTables(garbling.rows.size());
  ASSERT_EQ(held == nullptr, GetParam().cpu.has_value());
  if (held == nullptr)
    return;
  for (uint64_t row = 0; row < garbling.rows.size(); ++row)
    garbling.rows[row] ^= modelAes(kLabelKey, {0, __builtin_bswap64(row)});
  held->write(0, std::span(garbling.rows).first(77));
  held->write(77, std::span(garbling.rows).subspan(77));
  held->removeMask(kLabelKey);
  engine->writeLabels(test.inputs, encode(test.zeros, test.values));
  const auto chunks = test.job.chunks(kMaxBundleRows, Role::Evaluator);
  uint64_t row = 0;
  for (Chunk chunk; chunks->next(chunk); row += chunk.rows)
    engine->startHeld(chunk, 0, *held, row);
  engine->finish(0);
  Blocks outputs(test.outputs.size());
  engine->readLabels(test.outputs, outputs);
  expectSame(outputs, encode(garbling.outputZeros, test.modelOutputs()), "outputs");
}

TEST_P(EachBackEnd, ClearsTheLabelsBelowAnAddress) {
  const Case test(wavefrontPlan(), {5, 4});
  const auto engine = GetParam().make(test.job, {kSalt, nullptr});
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
  const garble::Totals &totals = test.job.totals();
  ASSERT_EQ(totals.halfGates, 2 * totals.slots);
  const Blocks rows = garbleCase(GetParam(), test, kMaxBundleRows).rows;
  ASSERT_EQ(rows.size(), 2 * totals.andGates - totals.halfGates);
  EXPECT_EQ(repeatedHashes(rows, test.zeros[0]), 0);
}

TEST_P(EachBackEnd, ShowsATweakThatIsRepeated) {
  Plan plan = sameLabelPlan();
  plan.stages = {plan.stages[3]};
  Case test(plan);
  test.zeros[1] = test.zeros[0];
  const auto sameGatesInAllLanes = [](Chunk &chunk) {
    for (garble::Strip &strip : chunk.strips)
      strip.gateStride = 0;
  };
  // In each of 3 strips, 99 lanes repeat the tweaks of the first lane's 3 whole and 2 half gates.
  EXPECT_EQ(repeatedHashes(garbleCase(GetParam(), test, kWholeBuffer, sameGatesInAllLanes).rows,
                           test.zeros[0]),
            3 * 99 * (2 * 3 + 2));
}

TEST_P(EachBackEnd, EvaluatesTheTablesOfEveryOther) {
  const Case test(wavefrontPlan(12, 5), {33, 36});
  ASSERT_GT(2 * test.job.totals().andGates, 2 * kMaxBundleRows);
  const SecretBits expected = test.modelOutputs();
  bool smallChunks = false;
  for (const Variant &garbler : allVariants()) {
    if (!garbler.obstacle().empty())
      continue;
    SCOPED_TRACE("garbled by " + garbler.name);
    smallChunks = !smallChunks;
    const Garbled garbling = garbleCase(garbler, test, smallChunks ? kMaxBundleRows : kWholeBuffer);
    expectSame(
        evaluateCase(GetParam(), test, garbling.rows, smallChunks ? kWholeBuffer : kMaxBundleRows),
        encode(garbling.outputZeros, expected), "outputs");
  }
}

INSTANTIATE_TEST_SUITE_P(Engine, EachBackEnd, testing::ValuesIn(allVariants()),
                         testing::PrintToStringParamName());

} // namespace
} // namespace wavegate::test
