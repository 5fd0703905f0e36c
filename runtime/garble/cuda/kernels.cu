#include "runtime/garble/cuda/kernels.h"

#include "runtime/garble/cuda/bundle.cuh"
#include "runtime/garble/cuda/lane.cuh"

#include <cooperative_groups.h>

namespace wavegate::garble::cuda {

/// The AES tables, then the workers' registers if they fit. Two tables take all that sm_75 has, so
/// there must be no other shared variable.
extern __shared__ Label sharedMemory[];

namespace {

/// Of `count` strips from `first` on, the last whose `start` is no later than `item`. For a whole
/// warp, which tries 32 strips at once: up to 1,024 strips take two reads, and one strip takes
/// none.
template <typename Strip>
__device__ __forceinline__ uint32_t findStrip(const Strip *strips, uint32_t Strip::*start,
                                              uint32_t first, uint32_t count, uint32_t item) {
  while (count > 1) {
    const uint32_t stride = (count + kWarpThreads - 1) / kWarpThreads;
    const uint32_t offset = threadIdx.x % kWarpThreads * stride;
    const bool startsInTime = offset < count && strips[first + offset].*start <= item;
    const uint32_t skipped = (__popc(__ballot_sync(kWholeWarp, startsInTime)) - 1) * stride;
    first += skipped;
    count = min(stride, count - skipped);
  }
  return first;
}

/// Waits for every thread, and does `meanwhile` in that time. Their writes are then visible to
/// plain loads on all multiprocessors, which shared registers rely on.
template <typename Action>
__device__ __forceinline__ void syncGrid(const Action &meanwhile) {
  if (gridDim.x == 1) {
    meanwhile();
    __syncthreads();
    return;
  }
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
#if CUDART_VERSION >= 12020
  auto token = grid.barrier_arrive();
  meanwhile();
  grid.barrier_wait(static_cast<decltype(token) &&>(token));
#else
  meanwhile();
  grid.sync();
#endif
}

/// Runs the steps of a chunk, with a barrier across the grid before each. Workers are numbered
/// across blocks first, so that a narrow step gives each multiprocessor one bundle.
template <bool Garbles, unsigned Tables>
__global__ void __launch_bounds__(kMaxBlockThreads, 1) runChunk(const ChunkArguments chunk) {
  const Aes<Tables> aes(sharedMemory);
  const Label delta = Garbles ? chunk.secrets[0] : Label{};
  aes.fillTables();
  __syncthreads();

  const uint32_t worker = threadIdx.y * gridDim.x + blockIdx.x;
  Label *const registers =
      chunk.workerRegisters
          ? chunk.workerRegisters + uint64_t{worker} * chunk.workerLabels
          : sharedMemory + Aes<Tables>::kSharedLabels + threadIdx.y * chunk.workerLabels;

  Step next = chunk.steps.data[0];
  for (uint32_t index = 0; index < chunk.steps.size; ++index) {
    const Step step = next;
    Strip strip;
    const auto fetchStrip = [&](uint32_t bundle) {
      if (bundle < step.bundleCount)
        strip = chunk.strips.data[findStrip(chunk.strips.data, &Strip::firstBundle, step.firstStrip,
                                            step.stripCount, bundle)];
    };
    const auto readAhead = [&] {
      next = chunk.steps.data[min(index + 1, chunk.steps.size - 1)];
      fetchStrip(worker);
    };
    if (index > 0)
      syncGrid(readAhead);
    else
      readAhead();
    for (uint32_t bundle = worker; bundle < step.bundleCount;) {
      Bundle<Garbles, Tables>(chunk, aes, delta, strip, bundle - strip.firstBundle, registers)
          .run();
      fetchStrip(bundle += gridDim.x * blockDim.y);
    }
  }

  // The host can wipe global memory, but not shared memory.
  if (!chunk.workerRegisters)
    for (uint32_t at = threadIdx.x; at < chunk.workerLabels; at += blockDim.x)
      registers[at] = Label{};
}

/// Pins a global address that a whole warp shares. The assembler would otherwise work it out
/// afresh for each use, which doubles the cost of an XOR.
__device__ __forceinline__ Label *withoutHistory(Label *address) {
  const unsigned long long bits = __shfl_sync(
      kWholeWarp, reinterpret_cast<unsigned long long>(address), threadIdx.x % kWarpThreads);
  memcpy(static_cast<void *>(&address), &bits, sizeof bits);
  __builtin_assume(__isGlobal(address));
  return address;
}

/// Warps are numbered across blocks first, so that the last few spread over all multiprocessors.
template <bool Garbles, unsigned Tables>
__global__ void __launch_bounds__(Garbles ? kGarblerLaneThreads : kEvaluatorLaneThreads, 1)
    runWideStep(const WideArguments step) {
  const ChunkArguments &chunk = step.chunk;
  const Aes<Tables> aes(sharedMemory);
  const Label delta = Garbles ? chunk.secrets[0] : Label{};
  aes.fillTables();
  __syncthreads();

  const uint32_t worker = threadIdx.x / kWarpThreads * gridDim.x + blockIdx.x;
  const uint32_t thread = threadIdx.x % kWarpThreads;
  Label *const registers =
      withoutHistory(chunk.workerRegisters + uint64_t{worker} * chunk.workerLabels + thread);
  for (uint32_t warp = worker; warp < step.warps; warp += gridDim.x * blockDim.x / kWarpThreads) {
    const uint32_t index =
        findStrip(step.strips.data, &LaneStrip::firstWarp, step.firstStrip, step.stripCount, warp);
    const LaneStrip code = step.strips.data[index];
    const Strip &strip = chunk.strips.data[index];
    if (const uint32_t lane = (warp - code.firstWarp) * kWarpThreads + thread; lane < strip.lanes)
      Lane<Garbles, Tables>(chunk, aes, delta, strip, lane, registers).run(code.ops);
  }
}

__global__ void __launch_bounds__(kMaxBlockThreads, 1) maskRows(const MaskArguments mask) {
  // The rows of one thread share the work of the key schedule.
  constexpr int kRows = 4;
  const Aes<kMaskAesTables> aes(sharedMemory);
  aes.fillTables();
  __syncthreads();
  const uint64_t threads = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t first = blockIdx.x * blockDim.x + threadIdx.x; first < mask.count;
       first += kRows * threads) {
    Label pads[kRows];
#pragma unroll
    for (int i = 0; i < kRows; ++i) {
      const uint64_t row = first + i * threads;
      pads[i] = {0, 0, __byte_perm(row >> 32, 0, 0x0123), __byte_perm(row, 0, 0x0123)};
    }
    aes.encrypt(mask.key, pads);
#pragma unroll
    for (int i = 0; i < kRows; ++i)
      if (const uint64_t row = first + i * threads; row < mask.count)
        __stcs(mask.rows + row, __ldcs(mask.rows + row) ^ pads[i]);
  }
}

__global__ void scatterLabels(const TransferArguments transfer) {
  const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < transfer.count)
    transfer.memory[transfer.addresses[index]] = transfer.labels[index];
}

__global__ void gatherLabels(const TransferArguments transfer) {
  const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < transfer.count)
    transfer.labels[index] = transfer.memory[transfer.addresses[index]];
}

template <bool Garbles>
const void *chunkKernelFor(unsigned aesTables) {
  return reinterpret_cast<const void *>(aesTables == 4 ? runChunk<Garbles, 4>
                                                       : runChunk<Garbles, 2>);
}

template <bool Garbles>
const void *wideKernelFor(unsigned aesTables) {
  return reinterpret_cast<const void *>(aesTables == 4 ? runWideStep<Garbles, 4>
                                                       : runWideStep<Garbles, 2>);
}

} // namespace

const void *chunkKernel(bool garbles, unsigned aesTables) {
  return garbles ? chunkKernelFor<true>(aesTables) : chunkKernelFor<false>(aesTables);
}

const void *wideKernel(bool garbles, unsigned aesTables) {
  return garbles ? wideKernelFor<true>(aesTables) : wideKernelFor<false>(aesTables);
}

const void *maskKernel() { return reinterpret_cast<const void *>(maskRows); }
const void *scatterKernel() { return reinterpret_cast<const void *>(scatterLabels); }
const void *gatherKernel() { return reinterpret_cast<const void *>(gatherLabels); }

} // namespace wavegate::garble::cuda
