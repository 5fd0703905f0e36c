#pragma once

#include "runtime/garble/garbled_job.h"
#include "test/unit/garble/gate_model.h"

#include <vector>

namespace wavegate::test {

/// Garbles chunks in the evaluator's order, one gate at a time, appending rows in the documented
/// order.
class Replay {
public:
  Replay(const garble::Workload &work, Block salt, Block delta, Block labelKey)
      : memory(work.memoryLabels), code_(work.code), salt_(salt), delta_(delta),
        labelKey_(labelKey), own_(code_.workerLabels), shared_(code_.sharedLabels) {}

  void run(const garble::Chunk &chunk) {
    for (const garble::Strip &strip : chunk.strips)
      for (uint32_t first = 0; first < strip.lanes; first += strip.bundleLanes)
        for (uint32_t group = 0; group < strip.groupCount; ++group)
          runGroup(chunk, strip, code_.groups[strip.firstGroup + group], first);
  }

  std::vector<Block> memory;
  std::vector<Block> rows;
  std::vector<uint64_t> gates;
  std::vector<Block> assigned;

private:
  Block labelToStore(const garble::Strip &strip, const garble::Op &op, uint32_t lane,
                     Block computed) {
    if (strip.storeMode == garble::StoreMode::Computed)
      return computed;
    assigned.push_back(modelAes(labelKey_, {strip.slot(lane), op.flags >> garble::kFlagBits}));
    rows.push_back(computed ^ assigned.back());
    return assigned.back();
  }

  /// `right` is not yet inverted.
  Block garbleHalf(garble::OpKind kind, const garble::Op &op, Block left, Block right) {
    const bool inverts = (op.flags & garble::kInvertRight) != 0;
    if (kind == garble::OpKind::GarblerHalf) {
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

  void runGroup(const garble::Chunk &chunk, const garble::Strip &strip,
                const garble::OpGroup &group, uint32_t first) {
    using enum garble::OpKind;
    std::vector<Block> evaluatorRows;
    for (uint32_t number = 0; number < group.opCount; ++number) {
      const garble::Op &op = code_.ops[group.firstOp + number];
      const Block leftFlip = delta_.times((op.flags & garble::kInvertLeft) != 0);
      const Block rightFlip = delta_.times((op.flags & garble::kInvertRight) != 0);
      for (uint32_t lane = first; lane < std::min(strip.lanes, first + strip.bundleLanes); ++lane) {
        const auto reg = [&](uint32_t index) -> Block & {
          return strip.sharesRegisters != 0 ? shared_.at(index)
                                            : own_.at(index * strip.bundleLanes + lane - first);
        };
        if (group.kind == Xor) {
          reg(op.reg) = reg(op.left) ^ reg(op.right);
        } else if (group.kind == And) {
          gates.push_back(strip.gate(group, number, lane));
          const GarbledAnd gate = modelGarbleAnd(
              salt_, delta_, gates.back(), reg(op.left) ^ leftFlip, reg(op.right) ^ rightFlip);
          rows.push_back(gate.tg);
          evaluatorRows.push_back(gate.te);
          reg(op.reg) = gate.zero;
        } else if (group.kind == GarblerHalf || group.kind == EvaluatorHalf) {
          gates.push_back(strip.gate(group, number, lane));
          reg(op.reg) = garbleHalf(group.kind, op, reg(op.left) ^ leftFlip, reg(op.right));
        } else {
          const schedule::Operand &operand = chunk.operands.at(strip.firstOperand + op.left);
          const int64_t value = operand.at(lane, chunk.listed.data());
          const auto stored = [&]() -> Block & {
            return memory.at(value + uint64_t{op.right} * operand.bitStride);
          };
          if (group.kind == Public)
            reg(op.reg) = delta_.times(value >> op.right & 1);
          else if (group.kind == Load)
            reg(op.reg) = value == schedule::kNoAddress ? Block{} : stored();
          else if (const Block label = labelToStore(strip, op, lane, reg(op.reg) ^ leftFlip);
                   value != schedule::kNoAddress)
            stored() = label;
        }
      }
    }
    rows.insert(rows.end(), evaluatorRows.begin(), evaluatorRows.end());
  }

  const garble::Code &code_;
  Block salt_;
  Block delta_;
  Block labelKey_;
  std::vector<Block> own_;
  std::vector<Block> shared_;
};

} // namespace wavegate::test
