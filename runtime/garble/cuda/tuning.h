// Numbers that change the back end's speed, and never its results.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavegate::garble::cuda {

/// The AES tables leave room for one block on a multiprocessor. At this size a thread has 96
/// registers, which hold two AES states and the prefetched code; at 768 it has 80, and spills.
constexpr uint32_t kMaxBlockThreads = 640;

/// Shared memory serves one warp's table look-up a cycle, so a few warps in AES keep it busy.
/// Further warps gain little on wide groups, and every one of them decodes the narrow groups too.
constexpr uint32_t kMaxWorkerWarps = 8;

/// Workers fill each other's waits at barriers. This many have two warps each, which even a group
/// of one AND keeps busy if it has 32 lanes.
constexpr uint32_t kMaxBlockWorkers = 10;

/// If shared memory holds the registers of this many workers, a block runs no more than it holds.
constexpr uint32_t kEnoughBlockWorkers = 4;

/// With registers in global memory, more workers than this crowd each other out of the caches.
constexpr uint32_t kMaxGlobalBlockWorkers = 4;

/// From this many warps of slots a multiprocessor, a step runs with a thread for each slot.
constexpr uint32_t kWideStepWarps = 8;
/// The threads of its blocks: as many as the evaluator's or the garbler's registers allow.
constexpr uint32_t kEvaluatorLaneThreads = 1024;
constexpr uint32_t kGarblerLaneThreads = 640;
/// Fewer would take long to fill the AES tables.
constexpr uint32_t kLeastLaneWarps = 8;
/// Of one thread then. On a GPU of 132 multiprocessors, each takes up to 2.2 MB.
constexpr uint16_t kMaxLaneRegisters = 2048;

/// Circuits with very many registers get fewer workers, instead of more global memory than this.
constexpr uint64_t kMaxRegisterBytes = uint64_t{512} << 20;

/// One chunk is copied while the next is computed. The link is slower than both, so it gets all
/// the other buffers.
constexpr size_t kLookahead = 1;

/// From these tables on, twice the buffers repay the time to pin them: they keep the link fed while
/// the thread that starts chunks waits for a core.
constexpr uint64_t kLongRunBytes = uint64_t{32} << 30;

/// Labels that one launch moves to or from the host: enough to hide the cost of the launch, and
/// quick to pin.
constexpr uint32_t kTransferLabels = 1 << 16;
constexpr uint32_t kTransferBlockThreads = 256;

} // namespace wavegate::garble::cuda
