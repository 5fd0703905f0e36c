// How one thread runs a whole slot, where a step has enough slots to give every thread its own.
// There are no barriers, and the warps that are in AES hide the loads of the others.
#pragma once

#include "runtime/garble/cuda/code.cuh"
#include "runtime/garble/cuda/half_gates.cuh"

namespace wavegate::garble::cuda {

template <bool Garbles, unsigned Tables>
class Lane {
  using LaneOp = LaneOp;
  using OpKind = OpKind;

public:
  /// `registers` is the thread's first; the others follow at strides of kWarpThreads.
  __device__ __forceinline__ Lane(const ChunkArguments &chunk, const Aes<Tables> &aes, Label delta,
                                  const Strip &strip, uint32_t lane, Label *registers)
      : chunk_(chunk), aes_(aes), delta_(delta),
        operands_(chunk.operands.data + strip.firstOperand), registers_(registers),
        firstGate_(strip.slot(lane)), lane_(lane) {
    const uint32_t firstLane = lane - lane % strip.bundleLanes;
    rowStride_ = min(strip.bundleLanes, strip.lanes - firstLane);
    rows_ = chunk.rows + strip.firstRow + strip.laneRows() * firstLane + (lane - firstLane);
  }

  __device__ __forceinline__ void run(const List<LaneOp> &ops) const {
    Label last = {};
    uint4 next = readBits(ops, 0);
    for (uint32_t index = 1; index <= ops.size; ++index) {
      const auto op = fromBits<LaneOp>(next);
      next = readBits(ops, min(index, ops.size - 1));
      const uint32_t rows = rowsOf(op.kind());
      // Everything is asked for before any of it is used.
      if (!Garbles && rows != 0) {
        prefetchRow(firstRow(op));
        if (rows == 2)
          prefetchRow(firstRow(op) + rowDistance(op));
      }
      const Label sources[] = {fetchOrLast(op.sources[0], last), fetch(op.sources[1], {}),
                               fetchOrLast(op.sources[2], last), fetch(op.sources[3], {})};
      const Label left = sources[0] ^ sources[1];
      const Label right = sources[2] ^ sources[3];
      if (op.kind() == OpKind::Xor) {
        keep(op.first, left);
        last = right ^ times((op.kindAndFlags & LaneOp::kLeavesOutLeft) == 0, left);
      } else if (rows != 0) {
        last = runAnd(op, left, right);
      } else {
        last = runOperandOp(op, left ^ right);
      }
      keep(op.target, last);
    }
  }

private:
  __device__ __forceinline__ Label fetch(uint32_t source, Label otherwise) const {
    if (source < LaneOp::kLast)
      otherwise = registers_[source * kWarpThreads];
    return otherwise;
  }
  __device__ __forceinline__ Label fetchOrLast(uint32_t source, Label last) const {
    return fetch(source, times(source == LaneOp::kLast, last));
  }
  __device__ __forceinline__ void keep(uint32_t target, Label label) const {
    if (target != LaneOp::kNone)
      registers_[target * kWarpThreads] = label;
  }

  __device__ __forceinline__ Label *firstRow(const LaneOp &op) const {
    return rows_ + op.second * rowStride_;
  }
  __device__ __forceinline__ uint32_t rowDistance(const LaneOp &op) const {
    return (op.lastOfGroup + 1) * rowStride_;
  }
  __device__ __forceinline__ static void prefetchRow(const Label *row) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(row)));
  }

  __device__ __forceinline__ Label invertIf(const LaneOp &op, uint32_t flag, Label label) const {
    return label ^ times((op.kindAndFlags & flag) != 0, delta_);
  }

  __device__ __forceinline__ Label runOperandOp(const LaneOp &op, Label label) const {
    const schedule::Operand operand = operands_[op.first];
    const int64_t value = operand.at(lane_, chunk_.listed.data);
    if (op.kind() == OpKind::Public)
      return times(static_cast<uint32_t>(value >> op.second), delta_);
    if (value == schedule::kNoAddress)
      return {};
    Label *const stored = chunk_.memory + (value + int64_t{op.second} * operand.bitStride);
    if (op.kind() == OpKind::Load)
      return __ldcg(stored);
    __stcg(stored, invertIf(op, kInvertLeft, label));
    return {};
  }

  __device__ __forceinline__ Label runAnd(const LaneOp &op, Label left, Label right) const {
    const bool isEvaluators = op.kind() == OpKind::EvaluatorHalf;
    HalfGate gate = {firstGate_ + op.first, isEvaluators, invertIf(op, kInvertLeft, left),
                     invertIf(op, kInvertRight, right)};
    Label output = times(isEvaluators && (op.kindAndFlags & kInvertRight) != 0, gate.left);
    Label *row = firstRow(op);
    // One copy of AES serves both halves, and stays in the instruction cache.
#pragma unroll 1
    for (const uint32_t end = gate.half + rowsOf(op.kind()); gate.half < end; ++gate.half) {
      if constexpr (Garbles) {
        Label made;
        output = output ^ garbleHalf(aes_, chunk_.salt, delta_, gate, made);
        __stcs(row, made);
      } else {
        output = output ^ evaluateHalf(aes_, chunk_.salt, gate, __ldcs(row));
      }
      row += rowDistance(op);
    }
    return output;
  }

  const ChunkArguments &chunk_;
  Aes<Tables> aes_;
  Label delta_;
  const schedule::Operand *operands_;
  Label *registers_;
  Label *rows_; ///< The slot's first.
  uint64_t firstGate_;
  uint32_t lane_;
  uint32_t rowStride_; ///< The lanes of its bundle.
};

} // namespace wavegate::garble::cuda
