#include "runtime/cpu/engine.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/crypto/delta.h"
#include "runtime/support/error.h"
#include "test/unit/crypto/each_instruction_set.h"
#include "test/unit/crypto/gate_model.h"

#include <numeric>

namespace wavegate::test {
namespace {

using namespace schedule;
using Blocks = std::vector<Block>;

/// Makes code and a batch of random ops. Each job has registers to match and stores to a new part
/// of label memory, and it loads from whatever earlier steps could write.
class RandomWork {
public:
  static constexpr uint32_t kBits = 3;
  static constexpr uint32_t kInputLabels = 4096;

  explicit RandomWork(std::mt19937_64 &random) : random_(random) {}

  void addStep() {
    batch.steps.push_back({.firstJob = static_cast<uint32_t>(batch.jobs.size())});
    readable_ = memoryLabels;
  }

  /// A job that shares registers skips its loads unless `loads` is set.
  void addJob(uint32_t lanes, uint32_t bundleLanes, uint32_t registers, bool shares = false,
              bool loads = true) {
    Step &step = batch.steps.back();
    Job job = {.firstGate = random_() >> 2 | uint64_t{1} << 40,
               .gateStep = below(2) ? 1000 : -1000,
               .firstRow = batch.rows,
               .firstGroup = static_cast<uint32_t>(code.groups.size()),
               .rowsBefore = 2 * below(50),
               .firstOperand = static_cast<uint32_t>(batch.operands.size()),
               .lanes = lanes,
               .bundleLanes = bundleLanes,
               .firstBundle = step.bundleCount,
               .sharesRegisters = shares};
    if (loads)
      addLoads(job, registers);
    for (const OpKind kind : {OpKind::And, OpKind::Xor, OpKind::And, OpKind::Xor})
      addGates(job, kind, registers);
    addStores(job, registers);
    uint32_t &labels = shares ? code.sharedLabels : code.workerLabels;
    labels = std::max(labels, registers * bundleLanes);
    batch.rows += job.gateRows * lanes;
    batch.jobs.push_back(job);
    ++step.jobCount;
    step.bundleCount += job.bundleCount();
  }

  Code code;
  uint64_t memoryLabels = kInputLabels;
  Batch batch;

private:
  uint32_t below(uint32_t limit) { return random_() % limit; }

  void addGroup(Job &job, OpKind kind, const std::vector<Op> &ops) {
    const uint16_t count = ops.size();
    const uint32_t rows = job.rowsBefore + job.gateRows;
    code.groups.push_back({kind, count, static_cast<uint32_t>(code.ops.size()), rows / 2, rows});
    code.ops.insert(code.ops.end(), ops.begin(), ops.end());
    ++job.groupCount;
    job.gateRows += rowsOf(kind) * count;
  }

  uint32_t addOperand(const Job &job, Operand operand) {
    batch.operands.push_back(operand);
    return batch.operands.size() - 1 - job.firstOperand;
  }

  /// Distinct addresses of kBits bits each, among the `span(job)` labels from `base` on.
  uint32_t addAddresses(const Job &job, int64_t base) {
    const int64_t lanes = job.lanes;
    const uint32_t stride = 2 * job.lanes;
    const Operand listed = {static_cast<int64_t>(batch.listed.size()), 0, stride, 1};
    for (int64_t lane = 0; lane < lanes; ++lane)
      batch.listed.push_back(below(4) == 0 ? kNoAddress : base + 2 * lane + below(2));
    const Operand choices[] = {{base, 1, stride, 0},
                               {base + lanes - 1, -1, stride, 0},
                               {base, 2, stride, 0},
                               {kNoAddress, 0, stride, 0},
                               listed};
    return addOperand(job, choices[below(std::size(choices))]);
  }
  static uint32_t span(const Job &job) { return 2 * job.lanes * kBits; }

  void addLoads(Job &job, uint32_t registers) {
    std::vector<Op> loads;
    for (uint32_t reg = 2; reg < registers; ++reg) {
      const int64_t base = below(readable_ - span(job));
      loads.push_back({reg,
                       below(8) == 0 ? addOperand(job, {base, 0, 1, 0}) : addAddresses(job, base),
                       below(kBits)});
    }
    addGroup(job, OpKind::Load, loads);
    const uint32_t values = addOperand(job, {-int64_t{below(40)}, 3, 0, 0});
    addGroup(job, OpKind::Public, {{0, values, below(4)}, {1, values, 63}});
  }

  /// Some ops read the register that they write, but none reads what another writes.
  void addGates(Job &job, OpKind kind, uint32_t registers) {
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
    addGroup(job, kind, ops);
  }

  void addStores(Job &job, uint32_t registers) {
    std::vector<Op> stores;
    for (uint32_t reg = 0; reg < registers; ++reg) {
      if (reg % kBits == 0) {
        addAddresses(job, memoryLabels);
        memoryLabels += span(job);
      }
      const uint32_t operand = batch.operands.size() - 1 - job.firstOperand;
      stores.push_back({reg, operand, reg % kBits, below(2) * kInvertLeft});
    }
    addGroup(job, OpKind::Store, stores);
  }

  std::mt19937_64 &random_;
  uint32_t readable_ = 0;
};

/// The garbler as batch.h describes it, a lane at a time, with each wire's value beside its label.
class ModelGarbler {
public:
  struct Wire {
    Block zero;
    bool value;
  };

  ModelGarbler(const RandomWork &work, Block salt, Block delta)
      : memory(work.memoryLabels), tables(work.batch.rows), code_(work.code), batch_(work.batch),
        salt_(salt), delta_(delta) {}

  void run() {
    std::vector<Wire> own(code_.workerLabels);
    std::vector<Wire> shared(code_.sharedLabels);
    for (const Job &job : batch_.jobs)
      for (uint32_t lane = 0; lane < job.lanes; ++lane)
        for (const Group &group : std::span(code_.groups).subspan(job.firstGroup, job.groupCount))
          for (uint32_t op = 0; op < group.opCount; ++op)
            runOp(job, group, op, lane, job.sharesRegisters ? shared : own);
  }

  std::vector<Wire> memory;
  Blocks tables;

private:
  [[nodiscard]] Wire invertIf(bool inverts, Wire wire) const {
    return {wire.zero ^ delta_.times(inverts), wire.value != inverts};
  }

  void runOp(const Job &job, const Group &group, uint32_t index, uint32_t lane,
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
          modelGarbleAnd(salt_, delta_, job.gate(group, index, lane), a.zero, b.zero);
      const uint32_t firstLane = lane - lane % job.bundleLanes;
      const uint32_t count = std::min(job.bundleLanes, job.lanes - firstLane);
      const uint64_t row = job.row(group, firstLane, count) + index * count + lane - firstLane;
      tables[row] = garbled.tg;
      tables[row + group.opCount * count] = garbled.te;
      reg = {garbled.zero, a.value && b.value};
    } else {
      const Operand &operand = batch_.operands[job.firstOperand + op.left];
      const int64_t at = operand.at(lane, batch_.listed.data());
      if (group.kind == OpKind::Public)
        reg = invertIf(at >> op.right & 1, {});
      else if (group.kind == OpKind::Load)
        reg = at == kNoAddress ? Wire{} : memory.at(at + op.right * operand.bitStride);
      else if (at != kNoAddress)
        memory.at(at + op.right * operand.bitStride) = invertIf(op.flags & kInvertLeft, reg);
    }
  }

  const Code &code_;
  const Batch &batch_;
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
  /// Runs the batch from `inputs` and `tables`, which it updates, and returns all label memory.
  static Blocks run(const RandomWork &work, const engine::Keys &keys, unsigned threads,
                    const Blocks &inputs, Blocks &tables) {
    const auto engine =
        cpu::makeEngine({work.code, {}, work.memoryLabels, {.tableBytes = uint64_t{16} << 30}},
                        keys, {threads, GetParam()});
    const size_t last = engine->bufferCount() - 1;
    const std::span buffer = engine->buffer(last);
    std::copy(tables.begin(), tables.end(), buffer.begin());
    engine->writeLabels(firstAddresses(inputs.size()), inputs);
    engine->start(work.batch, last);
    engine->finish(last);
    std::copy_n(buffer.begin(), tables.size(), tables.begin());
    Blocks memory(work.memoryLabels);
    engine->readLabels(firstAddresses(memory.size()), memory);
    return memory;
  }

  void expectAsTheModel(const RandomWork &work, unsigned threads) {
    const Block salt = anyBlock();
    const auto delta = crypto::Delta::insecureForKnownAnswerTest(anyBlock());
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
    Blocks tables(work.batch.rows);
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
    work.addJob(2 * width + random() % width, width, 16);
    work.addJob(width, kMaxBundleLanes, 8);
  }
  expectAsTheModel(work, 1);
}

TEST_P(CpuEngine, KeepsSharedRegistersFromStepToStep) {
  RandomWork work(random);
  for (int step = 0; step < 6; ++step) {
    work.addStep();
    work.addJob(1, 1, kMaxGroupOps, true, step == 0);
    work.addJob(3, 1, 40);
  }
  expectAsTheModel(work, 2);
}

TEST_P(CpuEngine, SpreadsWideStepsOverThreads) {
  RandomWork work(random);
  for (int step = 0; step < 3; ++step) {
    work.addStep();
    work.addJob(7, 4, 8);
    work.addJob(500, kMaxBundleLanes, 24);
    work.addJob(33, kMaxBundleLanes, 8);
  }
  expectAsTheModel(work, 4);
}

TEST(CpuRing, IsNoLargerThanTheRunNeeds) {
  const Code code;
  for (const uint64_t rows : {uint64_t{0}, uint64_t{2}, kMaxBundleRows + 2, uint64_t{1} << 40}) {
    const auto engine =
        cpu::makeEngine({.code = code, .totals = {.tableBytes = rows * sizeof(Block)}}, {}, {});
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
    (void)cpu::makeEngine({.code = code, .memoryLabels = uint64_t{1} << 58}, {}, {});
    ADD_FAILURE() << "no error";
  } catch (const Error &error) {
    EXPECT_EQ(error.fault(), Fault::Machine);
    EXPECT_STREQ(error.what(), "not enough memory for 4398046511104 MiB of wire labels");
  }
}

TEST(ThreadPool, DoesEachItemOnceBeforeItReturns) {
  cpu::ThreadPool pool(5);
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::vector<int> done(random() % 40);
    const bool isSlow = round % 50 == 0;
    pool.run(done.size(), random() % 7, [&](unsigned /*thread*/, uint32_t item) {
      // Long enough for waiting threads to fall asleep.
      if (isSlow)
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      ++done[item];
    });
    ASSERT_EQ(done, std::vector<int>(done.size(), 1));
  }
}

TEST(ThreadPool, RunsItemsAtOnceOnDistinctThreads) {
  cpu::ThreadPool pool(3);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<unsigned> seen = 0;
  pool.run(3, 3, [&](unsigned thread, uint32_t /*item*/) {
    seen |= 1U << thread;
    while (seen != 7 && std::chrono::steady_clock::now() < deadline)
      std::this_thread::yield();
  });
  EXPECT_EQ(seen, 7U);
}

} // namespace
} // namespace wavegate::test
