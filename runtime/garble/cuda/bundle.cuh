// How a worker runs one bundle.
//
// The work of a group is a list of items: item op·lanes + lane is one op on one lane. Threads take
// items in turn, so many lanes and many ops fill a worker equally well. An AND item takes two
// threads, 16 apart in one warp, one for each half, unless it has only one. Register r of a lane is
// at r·lanes + lane.
#pragma once

#include "runtime/garble/cuda/code.cuh"
#include "runtime/garble/cuda/half_gates.cuh"
#include "runtime/garble/cuda/tuning.h"

namespace wavegate::garble::cuda {

/// Waits for the threads of the caller's worker. Barrier 0 is the whole block's.
__device__ __forceinline__ void syncWorker() {
  static_assert(kMaxBlockWorkers < 16, "a block has 16 barriers");
  __barrier_sync_count(1 + threadIdx.y, blockDim.x);
}

template <bool Garbles, unsigned Tables>
class Bundle {
  using OpGroup = OpGroup;
  using Op = Op;
  using OpKind = OpKind;

public:
  /// Bundle `index` of `strip`. `delta` is zero for the evaluator.
  __device__ __forceinline__ Bundle(const ChunkArguments &chunk, const Aes<Tables> &aes,
                                    Label delta, const Strip &strip, uint32_t index,
                                    Label *workerRegisters)
      : chunk_(chunk), aes_(aes), delta_(delta), strip_(strip),
        firstLane_(index * strip.bundleLanes),
        lanes_(min(strip.bundleLanes, strip.lanes - firstLane_)),
        reciprocal_(((1U << kReciprocalBits) + lanes_ - 1) / lanes_),
        registers_(strip.sharesRegisters ? chunk.sharedRegisters : workerRegisters) {}

  /// For all threads of the worker. They meet at its barrier after each group, the last included.
  __device__ __forceinline__ void run() const {
    if (strip_.groupCount == 0)
      return;
    const uint32_t last = strip_.firstGroup + strip_.groupCount - 1;
    OpGroup group = readCode(chunk_.groups, strip_.firstGroup);
    OpGroup next = readCode(chunk_.groups, min(strip_.firstGroup + 1, last));
    // The barrier between steps has emptied the cache.
    const uint32_t touched[] = {touch(chunk_.groups, strip_.firstGroup),
                                touch(chunk_.operands, strip_.firstOperand),
                                touch(chunk_.ops, group.firstOp)};

    // Code is read ahead, so that after a barrier a thread waits for labels alone.
    Op op = readOp(group, firstItem(group));
    for (uint32_t index = strip_.firstGroup; index <= last; ++index) {
      const Op nextOp = readOp(next, firstItem(next));
      const OpGroup afterNext = readCode(chunk_.groups, min(index + 2, last));
      runGroup(group, op);
      syncWorker();
      group = next;
      next = afterNext;
      op = nextOp;
    }
    keep(touched[0] ^ touched[1] ^ touched[2]);
  }

private:
  static constexpr uint32_t kHalfWarp = kWarpThreads / 2;

  // Multiplying by the reciprocal divides exactly, and within 32 bits, up to a pass beyond the
  // last item.
  static constexpr uint32_t kReciprocalBits = 20;
  static_assert((kMaxGroupOps * kMaxBundleLanes + kMaxBlockThreads) * kMaxBundleLanes <
                (1U << kReciprocalBits));
  static_assert(kMaxGroupOps + kMaxBlockThreads < (1U << (31 - kReciprocalBits)));

  /// Uses a public value, in a way that the assembler cannot remove.
  __device__ __forceinline__ static void keep(uint32_t value) {
    if (value == 1)
      __nanosleep(0);
  }

  __device__ __forceinline__ uint32_t opOf(uint32_t item) const {
    return (item * reciprocal_) >> kReciprocalBits;
  }
  __device__ __forceinline__ uint32_t laneOf(uint32_t item) const {
    return item - opOf(item) * lanes_;
  }
  __device__ __forceinline__ Label &reg(uint32_t number, uint32_t lane) const {
    return registers_[number * lanes_ + lane];
  }

  __device__ __forceinline__ static uint32_t firstAndItem() {
    return threadIdx.x / kWarpThreads * kHalfWarp + threadIdx.x % kHalfWarp;
  }
  __device__ __forceinline__ static uint32_t firstItem(const OpGroup &group) {
    return group.kind == OpKind::And ? firstAndItem() : threadIdx.x;
  }

  __device__ __forceinline__ Op readOp(const OpGroup &group, uint32_t item) const {
    return opOf(item) < group.opCount ? readCode(chunk_.ops, group.firstOp + opOf(item)) : Op{};
  }

  __device__ __forceinline__ Label invertIf(uint32_t flag, Label label) const {
    return label ^ times(flag != 0, delta_);
  }

  /// `op` is that of the thread's first item.
  __device__ __forceinline__ void runGroup(const OpGroup &group, Op op) const {
    const uint32_t items = group.opCount * lanes_;
    if (rowsOf(group.kind) != 0) {
      const uint32_t shift = group.kind == OpKind::And;
      // A warp stays whole for the exchange of parts, even if only its first item exists.
      for (uint32_t item = firstItem(group); (item & -(kWarpThreads >> shift)) < items;) {
        runAnd(group, op, item, item < items);
        item += blockDim.x >> shift;
        op = readOp(group, item);
      }
      return;
    }
    for (uint32_t item = threadIdx.x; item < items;) {
      const Op nextOp = readOp(group, item + blockDim.x);
      const uint32_t lane = laneOf(item);
      if (group.kind == OpKind::Xor)
        reg(op.reg, lane) = Label{reg(op.left, lane)} ^ Label { reg(op.right, lane) };
      else
        runOperandOp(group, op, lane);
      item += blockDim.x;
      op = nextOp;
    }
  }

  /// Label memory passes between multiprocessors, so it is kept out of their own caches.
  __device__ __forceinline__ void runOperandOp(const OpGroup &group, const Op &op,
                                               uint32_t lane) const {
    const schedule::Operand operand = chunk_.operands.data[strip_.firstOperand + op.left];
    const int64_t value = operand.at(firstLane_ + lane, chunk_.listed.data);
    const int64_t address = value + int64_t{op.right} * operand.bitStride;
    if (group.kind == OpKind::Public)
      reg(op.reg, lane) = times(static_cast<uint32_t>(value >> op.right), delta_);
    else if (group.kind == OpKind::Load)
      reg(op.reg, lane) = value == schedule::kNoAddress ? Label{} : __ldcg(chunk_.memory + address);
    else if (Label label; prepareStore(group, op, lane, label) && value != schedule::kNoAddress)
      __stcg(chunk_.memory + address, label);
  }

  /// Sets the label to store and returns true, unless there is only a correction to send.
  __device__ __forceinline__ bool prepareStore(const OpGroup &group, const Op &op, uint32_t lane,
                                               Label &label) const {
    const bool assigns = strip_.storeMode == StoreMode::Assigns;
    label = assigns ? Label{} : invertIf(op.flags & kInvertLeft, reg(op.reg, lane));
    if (strip_.storeMode == StoreMode::Computed)
      return true;
    const uint32_t output = op.flags >> kFlagBits;
    const uint64_t rowIndex = strip_.row(group, firstLane_, lanes_) + (output * lanes_ + lane);
    if constexpr (Garbles) {
      const uint64_t slot = strip_.slot(firstLane_ + lane);
      Label name[1] = {{static_cast<uint32_t>(slot), static_cast<uint32_t>(slot >> 32), output, 0}};
      aes_.encrypt(chunk_.secrets[1], name);
      label = label ^ name[0];
      if (!assigns)
        __stcs(chunk_.rows + rowIndex, label);
      return assigns;
    } else {
      label = label ^ __ldcs(chunk_.rows + rowIndex);
      return true;
    }
  }

  /// For a whole warp. A thread whose item does not exist touches no label and no row.
  __device__ __forceinline__ void runAnd(const OpGroup &group, const Op &op, uint32_t item,
                                         bool exists) const {
    const uint32_t lane = laneOf(item);
    const bool isWhole = group.kind == OpKind::And;
    const bool isSecond = isWhole && (threadIdx.x & kHalfWarp) != 0;
    HalfGate gate = {strip_.gate(group, opOf(item), firstLane_ + lane),
                     isSecond || group.kind == OpKind::EvaluatorHalf};
    const uint64_t rowIndex =
        strip_.row(group, firstLane_, lanes_) + (isSecond * group.opCount * lanes_ + item);
    Label row = {};
    if (exists) {
      if constexpr (!Garbles)
        row = __ldcs(chunk_.rows + rowIndex);
      gate.left = invertIf(op.flags & kInvertLeft, reg(op.left, lane));
      gate.right = invertIf(op.flags & kInvertRight, reg(op.right, lane));
    }
    // The output may replace an input, which the other half must have read by then.
    __syncwarp();

    Label part;
    if constexpr (Garbles) {
      part = garbleHalf(aes_, chunk_.salt, delta_, gate, row);
      if (exists)
        __stcs(chunk_.rows + rowIndex, row);
    } else {
      part = evaluateHalf(aes_, chunk_.salt, gate, row);
    }
    if (isWhole)
      part = part ^ fromOtherHalf(part);
    else if (gate.half != 0 && (op.flags & kInvertRight) != 0)
      part = part ^ gate.left;
    if (exists && !isSecond)
      reg(op.reg, lane) = part;
  }

  __device__ __forceinline__ static Label fromOtherHalf(Label label) {
    return {__shfl_xor_sync(kWholeWarp, label.x, kHalfWarp),
            __shfl_xor_sync(kWholeWarp, label.y, kHalfWarp),
            __shfl_xor_sync(kWholeWarp, label.z, kHalfWarp),
            __shfl_xor_sync(kWholeWarp, label.w, kHalfWarp)};
  }

  const ChunkArguments &chunk_;
  Aes<Tables> aes_;
  Label delta_;
  Strip strip_;
  uint32_t firstLane_;
  uint32_t lanes_;
  uint32_t reciprocal_; ///< Of lanes_, rounded up.
  Label *registers_;    ///< In shared or global memory.
};

} // namespace wavegate::garble::cuda
