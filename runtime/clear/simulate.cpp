#include "runtime/clear/simulate.h"

#include <stdexcept>

namespace wavegate::clear {
namespace {

using namespace schedule;
using plan::Party;

/// A register holds one bit for each lane of a bundle, and label memory a byte for each label.
class Machine {
public:
  explicit Machine(const Schedule &schedule)
      : code_(schedule.code()), memory_(schedule.memoryLabels()), own_(code_.workerLabels),
        shared_(code_.sharedLabels) {}

  void write(const std::vector<uint32_t> &addresses, const SecretBits &bits) {
    if (addresses.size() != bits.size())
      throw std::invalid_argument("an input does not have the length that its plan expects");
    for (size_t i = 0; i < bits.size(); ++i)
      memory_[addresses[i]] = bits[i];
  }

  [[nodiscard]] SecretBits read(const std::vector<uint32_t> &addresses) const {
    SecretBits bits;
    for (const uint32_t address : addresses)
      bits.push_back(address == Schedule::kNoLabel ? 0 : memory_[address]);
    return bits;
  }

  void run(const Batch &batch) {
    for (const Step &step : batch.steps) {
      // Backwards, so that a step whose jobs depend on their order gives a wrong result here too.
      for (uint32_t i = step.jobCount; i-- > 0;) {
        const Job &job = batch.jobs[step.firstJob + i];
        for (uint32_t lane = 0; lane < job.lanes; lane += job.bundleLanes)
          runBundle(batch, job, lane, std::min(job.bundleLanes, job.lanes - lane));
      }
    }
  }

private:
  static uint32_t maskIf(const Op &op, uint32_t flag) { return (op.flags & flag) != 0 ? ~0U : 0; }

  void runBundle(const Batch &batch, const Job &job, uint32_t firstLane, uint32_t lanes) {
    uint32_t *registers = job.sharesRegisters != 0 ? shared_.data() : own_.data();
    for (const Group &group : std::span(code_.groups).subspan(job.firstGroup, job.groupCount)) {
      for (const Op &op : std::span(code_.ops).subspan(group.firstOp, group.opCount)) {
        if (group.kind == OpKind::Xor) {
          registers[op.reg] = registers[op.left] ^ registers[op.right];
        } else if (rowsOf(group.kind) != 0) {
          registers[op.reg] = (registers[op.left] ^ maskIf(op, kInvertLeft)) &
                              (registers[op.right] ^ maskIf(op, kInvertRight));
        } else {
          const Lanes operand{batch.operands[job.firstOperand + op.left], batch.listed.data(),
                              firstLane, lanes};
          if (group.kind == OpKind::Store)
            store(operand, op.right, registers[op.reg] ^ maskIf(op, kInvertLeft));
          else
            registers[op.reg] = load(operand, op.right, group.kind == OpKind::Public);
        }
      }
    }
  }

  struct Lanes {
    Operand operand;
    const int64_t *listed;
    uint32_t first;
    uint32_t count;

    [[nodiscard]] int64_t at(uint32_t lane) const { return operand.at(first + lane, listed); }
  };

  [[nodiscard]] uint32_t load(const Lanes lanes, uint32_t bit, bool isPublic) const {
    const uint64_t plane = uint64_t{bit} * lanes.operand.bitStride;
    uint32_t bits = 0;
    for (uint32_t lane = 0; lane < lanes.count; ++lane) {
      const int64_t value = lanes.at(lane);
      if (isPublic)
        bits |= static_cast<uint32_t>(value >> bit & 1) << lane;
      else if (value != kNoAddress)
        bits |= uint32_t{memory_[value + plane]} << lane;
    }
    return bits;
  }

  void store(const Lanes lanes, uint32_t bit, uint32_t bits) {
    const uint64_t plane = uint64_t{bit} * lanes.operand.bitStride;
    for (uint32_t lane = 0; lane < lanes.count; ++lane)
      if (const int64_t address = lanes.at(lane); address != kNoAddress)
        memory_[address + plane] = bits >> lane & 1;
  }

  const Code &code_;
  SecretBits memory_;
  SecretVector<uint32_t> own_;
  SecretVector<uint32_t> shared_;
};

} // namespace

SecretBits entryBits(const Schedule &schedule, Party party, const SecretBits &input) {
  SecretBits bits = input;
  const Schedule *own = schedule.ownWork(party);
  if (own == nullptr)
    return bits;
  Machine machine(*own);
  machine.write(own->inputAddresses(party), input);
  const std::unique_ptr<BatchStream> batches = own->batches(kMaxBundleRows);
  for (Batch batch; batches->next(batch);)
    machine.run(batch);
  const SecretBits derived = machine.read(own->derivedAddresses(party));
  bits.insert(bits.end(), derived.begin(), derived.end());
  return bits;
}

Outputs simulate(const Schedule &schedule, const SecretBits &alice, const SecretBits &bob,
                 const std::function<void(uint64_t)> &progress, uint64_t batchRows) {
  Machine machine(schedule);
  machine.write(schedule.entryAddresses(Party::Alice), entryBits(schedule, Party::Alice, alice));
  machine.write(schedule.entryAddresses(Party::Bob), entryBits(schedule, Party::Bob, bob));
  const std::unique_ptr<BatchStream> batches = schedule.batches(batchRows);
  uint64_t rows = 0;
  for (Batch batch; batches->next(batch);) {
    machine.run(batch);
    rows += batch.rows;
    if (progress)
      progress(rows * 16);
  }
  return {machine.read(schedule.outputAddresses(Party::Alice)),
          machine.read(schedule.outputAddresses(Party::Bob))};
}

} // namespace wavegate::clear
