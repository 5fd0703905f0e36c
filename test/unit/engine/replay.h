#pragma once

#include "runtime/schedule/schedule.h"
#include "test/unit/crypto/gate_model.h"

#include <vector>

namespace wavegate::test {

/// Garbles batches in Bob's order, one gate at a time, appending rows in the documented order.
class Replay {
public:
  Replay(const schedule::Workload &work, Block salt, Block delta, Block labelKey)
      : memory(work.memoryLabels), code_(work.code), salt_(salt), delta_(delta),
        labelKey_(labelKey), own_(code_.workerLabels), shared_(code_.sharedLabels) {}

  void run(const schedule::Batch &batch) {
    for (const schedule::Job &job : batch.jobs)
      for (uint32_t first = 0; first < job.lanes; first += job.bundleLanes)
        for (uint32_t group = 0; group < job.groupCount; ++group)
          runGroup(batch, job, code_.groups[job.firstGroup + group], first);
  }

  std::vector<Block> memory;
  std::vector<Block> rows;
  std::vector<uint64_t> gates;
  std::vector<Block> assigned;

private:
  Block labelToStore(const schedule::Job &job, const schedule::Op &op, uint32_t lane,
                     Block computed) {
    if (job.storeMode == schedule::StoreMode::Computed)
      return computed;
    assigned.push_back(modelAes(labelKey_, {job.slot(lane), op.flags >> schedule::kFlagBits}));
    rows.push_back(computed ^ assigned.back());
    return assigned.back();
  }

  /// `right` is not yet inverted.
  Block garbleHalf(schedule::OpKind kind, const schedule::Op &op, Block left, Block right) {
    const bool inverts = (op.flags & schedule::kInvertRight) != 0;
    if (kind == schedule::OpKind::GarblerHalf) {
      const GarbledHalf gate =
          modelGarblerKnows(salt_, delta_, 2 * gates.back(), left, right.colour() != inverts);
      rows.push_back(gate.row);
      return gate.zero;
    }
    // a AND NOT b is a XOR (a AND b).
    const GarbledHalf gate = modelEvaluatorKnows(salt_, delta_, 2 * gates.back() + 1, left, right);
    rows.push_back(gate.row);
    return gate.zero ^ left.times(inverts);
  }

  void runGroup(const schedule::Batch &batch, const schedule::Job &job,
                const schedule::Group &group, uint32_t first) {
    using enum schedule::OpKind;
    std::vector<Block> evaluatorRows;
    for (uint32_t number = 0; number < group.opCount; ++number) {
      const schedule::Op &op = code_.ops[group.firstOp + number];
      const Block leftFlip = delta_.times((op.flags & schedule::kInvertLeft) != 0);
      const Block rightFlip = delta_.times((op.flags & schedule::kInvertRight) != 0);
      for (uint32_t lane = first; lane < std::min(job.lanes, first + job.bundleLanes); ++lane) {
        const auto reg = [&](uint32_t index) -> Block & {
          return job.sharesRegisters != 0 ? shared_.at(index)
                                          : own_.at(index * job.bundleLanes + lane - first);
        };
        if (group.kind == Xor) {
          reg(op.reg) = reg(op.left) ^ reg(op.right);
        } else if (group.kind == And) {
          gates.push_back(job.gate(group, number, lane));
          const GarbledAnd gate = modelGarbleAnd(
              salt_, delta_, gates.back(), reg(op.left) ^ leftFlip, reg(op.right) ^ rightFlip);
          rows.push_back(gate.tg);
          evaluatorRows.push_back(gate.te);
          reg(op.reg) = gate.zero;
        } else if (group.kind == GarblerHalf || group.kind == EvaluatorHalf) {
          gates.push_back(job.gate(group, number, lane));
          reg(op.reg) = garbleHalf(group.kind, op, reg(op.left) ^ leftFlip, reg(op.right));
        } else {
          const schedule::Operand &operand = batch.operands.at(job.firstOperand + op.left);
          const int64_t value = operand.at(lane, batch.listed.data());
          const auto stored = [&]() -> Block & {
            return memory.at(value + uint64_t{op.right} * operand.bitStride);
          };
          if (group.kind == Public)
            reg(op.reg) = delta_.times(value >> op.right & 1);
          else if (group.kind == Load)
            reg(op.reg) = value == schedule::kNoAddress ? Block{} : stored();
          else if (const Block label = labelToStore(job, op, lane, reg(op.reg) ^ leftFlip);
                   value != schedule::kNoAddress)
            stored() = label;
        }
      }
    }
    rows.insert(rows.end(), evaluatorRows.begin(), evaluatorRows.end());
  }

  const schedule::Code &code_;
  Block salt_;
  Block delta_;
  Block labelKey_;
  std::vector<Block> own_;
  std::vector<Block> shared_;
};

} // namespace wavegate::test
