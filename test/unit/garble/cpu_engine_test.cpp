#include "runtime/crypto/delta.h"
#include "runtime/garble/cpu/engine.h"
#include "runtime/support/error.h"
#include "test/unit/garble/each_instruction_set.h"
#include "test/unit/garble/gate_model.h"

#include <numeric>

namespace wavegate::test {
namespace {

using namespace garble;
using Blocks = std::vector<Block>;

/// Makes code and a chunk of random ops. Each strip has registers to match and stores to a new part
/// of label memory, and it loads from whatever earlier steps could write.
class RandomWork {
public:
  static constexpr uint32_t kBits = 3;
  static constexpr uint32_t kInputLabels = 4096;

  explicit RandomWork(std::mt19937_64 &random) : random_(random) {}

  void addStep() {
    chunk.steps.push_back({.firstStrip = static_cast<uint32_t>(chunk.strips.size())});
    readable_ = memoryLabels;
  }

  /// A strip that shares registers skips its loads unless `loads` is set.
  void addStrip(uint32_t lanes, uint32_t bundleLanes, uint32_t registers, bool shares = false,
                bool loads = true) {
    Step &step = chunk.steps.back();
    Strip strip = {.firstGate = random_() >> 2 | uint64_t{1} << 40,
                   .gateStride = below(2) ? 1000 : -1000,
                   .firstRow = chunk.rows,
                   .firstGroup = static_cast<uint32_t>(code.groups.size()),
                   .rowsBefore = 2 * below(50),
                   .firstOperand = static_cast<uint32_t>(chunk.operands.size()),
                   .lanes = lanes,
                   .bundleLanes = bundleLanes,
                   .firstBundle = step.bundleCount,
                   .sharesRegisters = shares};
    if (loads)
      addLoads(strip, registers);
    for (const OpKind kind : {OpKind::And, OpKind::Xor, OpKind::And, OpKind::Xor})
      addGates(strip, kind, registers);
    addStores(strip, registers);
    uint32_t &labels = shares ? code.sharedLabels : code.workerLabels;
    labels = std::max(labels, registers * bundleLanes);
    chunk.rows += strip.gateRows * lanes;
    chunk.strips.push_back(strip);
    ++step.stripCount;
    step.bundleCount += strip.bundleCount();
  }

  Code code;
  uint64_t memoryLabels = kInputLabels;
  Chunk chunk;

private:
  uint32_t below(uint32_t limit) { return random_() % limit; }

  void addGroup(Strip &strip, OpKind kind, const std::vector<Op> &ops) {
    const uint16_t count = ops.size();
    const uint32_t rows = strip.rowsBefore + strip.gateRows;
    code.groups.push_back({kind, count, static_cast<uint32_t>(code.ops.size()), rows / 2, rows});
    code.ops.insert(code.ops.end(), ops.begin(), ops.end());
    ++strip.groupCount;
    strip.gateRows += rowsOf(kind) * count;
  }

  uint32_t addOperand(const Strip &strip, Operand operand) {
    chunk.operands.push_back(operand);
    return chunk.operands.size() - 1 - strip.firstOperand;
  }

  /// Distinct addresses of kBits bits each, among the `span(strip)` labels from `base` on.
  uint32_t addAddresses(const Strip &strip, int64_t base) {
    const int64_t lanes = strip.lanes;
    const uint32_t stride = 2 * strip.lanes;
    const Operand listed = {static_cast<int64_t>(chunk.listed.size()), 0, stride, 1};
    for (int64_t lane = 0; lane < lanes; ++lane)
      chunk.listed.push_back(below(4) == 0 ? kNoAddress : base + 2 * lane + below(2));
    const Operand choices[] = {{base, 1, stride, 0},
                               {base + lanes - 1, -1, stride, 0},
                               {base, 2, stride, 0},
                               {kNoAddress, 0, stride, 0},
                               listed};
    return addOperand(strip, choices[below(std::size(choices))]);
  }
  static uint32_t span(const Strip &strip) { return 2 * strip.lanes * kBits; }

  void addLoads(Strip &strip, uint32_t registers) {
    std::vector<Op> loads;
    for (uint32_t reg = 2; reg < registers; ++reg) {
      const int64_t base = below(readable_ - span(strip));
      loads.push_back(
          {reg, below(8) == 0 ? addOperand(strip, {base, 0, 1, 0}) : addAddresses(strip, base),
           below(kBits)});
    }
    addGroup(strip, OpKind::Load, loads);
    const uint32_t values = addOperand(strip, {-int64_t{below(40)}, 3, 0, 0});
    addGroup(strip, OpKind::Public, {{0, values, below(4)}, {1, values, 63}});
  }

  /// Some ops read the register that they write, but none reads what another writes.
  void addGates(Strip &strip, OpKind kind, uint32_t registers) {
    std::vector<uint32_t> order(registers);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    const uint32_t count = 1 + below(registers / 2);
    std::vector<Op> ops;
    for (uint32_t i = 0; i < count; ++i) {
      const auto source = [&] {
        return order[below(4) == 0 ? i : count + below(registers - count)];
      };
      ops.push_back({order[i], source(), source(), kind == OpKind::And ? below(4) : 0});
    }
    addGroup(strip, kind, ops);
  }

  void addStores(Strip &strip, uint32_t registers) {
    std::vector<Op> stores;
    for (uint32_t reg = 0; reg < registers; ++reg) {
      if (reg % kBits == 0) {
        addAddresses(strip, memoryLabels);
        memoryLabels += span(strip);
      }
      const uint32_t operand = chunk.operands.size() - 1 - strip.firstOperand;
      stores.push_back({reg, operand, reg % kBits, below(2) * kInvertLeft});
    }
    addGroup(strip, OpKind::Store, stores);
  }

  std::mt19937_64 &random_;
  uint32_t readable_ = 0;
};

/// The garbler as chunk.h describes it, a lane at a time, with each wire's value beside its label.
class ModelGarbler {
public:
  struct Wire {
    Block zero;
    bool value;
  };

  ModelGarbler(const RandomWork &work, Block salt, Block delta)
      : memory(work.memoryLabels), tables(work.chunk.rows), code_(work.code), chunk_(work.chunk),
        salt_(salt), delta_(delta) {}

  void run() {
    std::vector<Wire> own(code_.workerLabels);
    std::vector<Wire> shared(code_.sharedLabels);
    for (const Strip &strip : chunk_.strips)
      for (uint32_t lane = 0; lane < strip.lanes; ++lane)
        for (const OpGroup &group :
             std::span(code_.groups).subspan(strip.firstGroup, strip.groupCount))
          for (uint32_t op = 0; op < group.opCount; ++op)
            runOp(strip, group, op, lane, strip.sharesRegisters ? shared : own);
  }

  std::vector<Wire> memory;
  Blocks tables;

private:
  [[nodiscard]] Wire invertIf(bool inverts, Wire wire) const {
    return {wire.zero ^ delta_.times(inverts), wire.value != inverts};
  }

  void runOp(const Strip &strip, const OpGroup &group, uint32_t index, uint32_t lane,
             std::vector<Wire> &registers) {
    const Op &op = code_.ops[group.firstOp + index];
    Wire &reg = registers[op.reg];
    if (group.kind == OpKind::Xor) {
      const Wire a = registers[op.left], b = registers[op.right];
      reg = {a.zero ^ b.zero, a.value != b.value};
    } else if (group.kind == OpKind::And) {
      const Wire a = invertIf(op.flags & kInvertLeft, registers[op.left]);
      const Wire b = invertIf(op.flags & kInvertRight, registers[op.right]);
      const GarbledAnd garbled =
          modelGarbleAnd(salt_, delta_, strip.gate(group, index, lane), a.zero, b.zero);
      const uint32_t firstLane = lane - lane % strip.bundleLanes;
      const uint32_t count = std::min(strip.bundleLanes, strip.lanes - firstLane);
      const uint64_t row = strip.row(group, firstLane, count) + index * count + lane - firstLane;
      tables[row] = garbled.tg;
      tables[row + group.opCount * count] = garbled.te;
      reg = {garbled.zero, a.value && b.value};
    } else {
      const Operand &operand = chunk_.operands[strip.firstOperand + op.left];
      const int64_t at = operand.at(lane, chunk_.listed.data());
      if (group.kind == OpKind::Public)
        reg = invertIf(at >> op.right & 1, {});
      else if (group.kind == OpKind::Load)
        reg = at == kNoAddress ? Wire{} : memory.at(at + op.right * operand.bitStride);
      else if (at != kNoAddress)
        memory.at(at + op.right * operand.bitStride) = invertIf(op.flags & kInvertLeft, reg);
    }
  }

  const Code &code_;
  const Chunk &chunk_;
  Block salt_;
  Block delta_;
};

std::vector<uint32_t> firstAddresses(size_t count) {
  std::vector<uint32_t> addresses(count);
  std::iota(addresses.begin(), addresses.end(), 0);
  return addresses;
}

class CpuEngine : public EachInstructionSet {
protected:
  /// Runs the chunk from `inputs` and `tables`, which it updates, and returns all label memory.
  static Blocks run(const RandomWork &work, const garble::Keys &keys, unsigned threads,
                    const Blocks &inputs, Blocks &tables) {
    const auto engine = garble::cpu::makeEngine(
        {work.code, {}, work.memoryLabels, {.tableBytes = uint64_t{16} << 30}}, keys,
        {threads, GetParam()});
    const size_t last = engine->bufferCount() - 1;
    const std::span buffer = engine->buffer(last);
    std::copy(tables.begin(), tables.end(), buffer.begin());
    engine->writeLabels(firstAddresses(inputs.size()), inputs);
    engine->start(work.chunk, last);
    engine->finish(last);
    std::copy_n(buffer.begin(), tables.size(), tables.begin());
    Blocks memory(work.memoryLabels);
    engine->readLabels(firstAddresses(memory.size()), memory);
    return memory;
  }

  void expectAsTheModel(const RandomWork &work, unsigned threads) {
    const Block salt = anyBlock();
    const auto delta = crypto::Delta(crypto::Delta::Stored{anyBlock()});
    ModelGarbler model(work, salt, delta.exposeToGarble());
    for (size_t i = 0; i < RandomWork::kInputLabels; ++i)
      model.memory[i] = {anyBlock(), random() % 2 == 1};
    model.run();
    Blocks zeros, actual;
    for (const ModelGarbler::Wire &wire : model.memory) {
      zeros.push_back(wire.zero);
      actual.push_back(delta.encode(wire.zero, wire.value));
    }
    const auto inputs = [](const Blocks &memory) {
      return Blocks(memory.begin(), memory.begin() + RandomWork::kInputLabels);
    };
    Blocks tables(work.chunk.rows);
    EXPECT_EQ(run(work, {salt, &delta}, threads, inputs(zeros), tables), zeros);
    EXPECT_EQ(tables, model.tables);
    EXPECT_EQ(run(work, {salt, nullptr}, threads, inputs(actual), tables), actual);
  }
};

INSTANTIATE_TEST_SUITE_P(Cpu, CpuEngine, CpuEngine::all());

TEST_P(CpuEngine, RunsBundlesOfEveryWidth) {
  RandomWork work(random);
  for (uint32_t width = 1; width <= kMaxBundleLanes; ++width) {
    work.addStep();
    work.addStrip(2 * width + random() % width, width, 16);
    work.addStrip(width, kMaxBundleLanes, 8);
  }
  expectAsTheModel(work, 1);
}

TEST_P(CpuEngine, KeepsSharedRegistersFromStepToStep) {
  RandomWork work(random);
  for (int step = 0; step < 6; ++step) {
    work.addStep();
    work.addStrip(1, 1, kMaxGroupOps, true, step == 0);
    work.addStrip(3, 1, 40);
  }
  expectAsTheModel(work, 2);
}

TEST_P(CpuEngine, SpreadsWideStepsOverThreads) {
  RandomWork work(random);
  for (int step = 0; step < 3; ++step) {
    work.addStep();
    work.addStrip(7, 4, 8);
    work.addStrip(500, kMaxBundleLanes, 24);
    work.addStrip(33, kMaxBundleLanes, 8);
  }
  expectAsTheModel(work, 4);
}

TEST(CpuRing, IsNoLargerThanTheRunNeeds) {
  const Code code;
  for (const uint64_t rows : {uint64_t{0}, uint64_t{2}, kMaxBundleRows + 2, uint64_t{1} << 40}) {
    const auto engine = garble::cpu::makeEngine(
        {.code = code, .totals = {.tableBytes = rows * sizeof(Block)}}, {}, {});
    const uint64_t size = engine->buffer(0).size();
    EXPECT_GE(size, std::min(rows, kMaxBundleRows));
    EXPECT_LE(size, rows);
    EXPECT_LE(size * (engine->bufferCount() - 1), rows);
    EXPECT_LE(size * engine->bufferCount() * sizeof(Block), 64U << 20);
    EXPECT_LT(engine->lookahead(), engine->bufferCount());
  }
}

TEST(CpuMemory, TooMuchIsAFaultOfTheMachine) {
  const Code code;
  try {
    (void)garble::cpu::makeEngine({.code = code, .memoryLabels = uint64_t{1} << 58}, {}, {});
    ADD_FAILURE() << "no error";
  } catch (const Error &error) {
    EXPECT_EQ(error.fault(), Fault::Machine);
    EXPECT_STREQ(error.what(), "not enough memory for 4398046511104 MiB of wire labels");
  }
}

} // namespace
} // namespace wavegate::test
