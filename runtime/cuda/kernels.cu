#include "runtime/cuda/kernels.h"

#include "runtime/cuda/bundle.cuh"
#include "runtime/cuda/lane.cuh"

#include <cooperative_groups.h>

namespace wavegate::cuda {

/// The AES tables, then the workers' registers if they fit. Two tables take all that sm_75 has, so
/// there must be no other shared variable.
extern __shared__ Label sharedMemory[];

namespace {

/// Of `count` jobs from `first` on, the last whose `start` is no later than `item`. For a whole
/// warp, which tries 32 jobs at once: up to 1,024 jobs take two reads, and one job takes none.
template <typename Job>
__device__ __forceinline__ uint32_t findJob(const Job *jobs, uint32_t Job::*start, uint32_t first,
                                            uint32_t count, uint32_t item) {
  while (count > 1) {
    const uint32_t stride = (count + kWarpThreads - 1) / kWarpThreads;
    const uint32_t offset = threadIdx.x % kWarpThreads * stride;
    const bool startsInTime = offset < count && jobs[first + offset].*start <= item;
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

/// Runs the steps of a batch, with a barrier across the grid before each. Workers are numbered
/// across blocks first, so that a narrow step gives each multiprocessor one bundle.
template <bool Garbles, unsigned Tables>
__global__ void __launch_bounds__(kMaxBlockThreads, 1) runBatch(const BatchArguments batch) {
  const Aes<Tables> aes(sharedMemory);
  const Label delta = Garbles ? batch.secrets[0] : Label{};
  aes.fillTables();
  __syncthreads();

  const uint32_t worker = threadIdx.y * gridDim.x + blockIdx.x;
  Label *const registers =
      batch.workerRegisters
          ? batch.workerRegisters + uint64_t{worker} * batch.workerLabels
          : sharedMemory + Aes<Tables>::kSharedLabels + threadIdx.y * batch.workerLabels;

  schedule::Step next = batch.steps.data[0];
  for (uint32_t index = 0; index < batch.steps.size; ++index) {
    const schedule::Step step = next;
    schedule::Job job;
    const auto fetchJob = [&](uint32_t bundle) {
      if (bundle < step.bundleCount)
        job = batch.jobs.data[findJob(batch.jobs.data, &schedule::Job::firstBundle, step.firstJob,
                                      step.jobCount, bundle)];
    };
    const auto readAhead = [&] {
      next = batch.steps.data[min(index + 1, batch.steps.size - 1)];
      fetchJob(worker);
    };
    if (index > 0)
      syncGrid(readAhead);
    else
      readAhead();
    for (uint32_t bundle = worker; bundle < step.bundleCount;) {
      Bundle<Garbles, Tables>(batch, aes, delta, job, bundle - job.firstBundle, registers).run();
      fetchJob(bundle += gridDim.x * blockDim.y);
    }
  }

  // The host can wipe global memory, but not shared memory.
  if (!batch.workerRegisters)
    for (uint32_t at = threadIdx.x; at < batch.workerLabels; at += blockDim.x)
      registers[at] = Label{};
}

/// The same address in global memory, for a whole warp. The assembler would otherwise work it out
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
  const BatchArguments &batch = step.batch;
  const Aes<Tables> aes(sharedMemory);
  const Label delta = Garbles ? batch.secrets[0] : Label{};
  aes.fillTables();
  __syncthreads();

  const uint32_t worker = threadIdx.x / kWarpThreads * gridDim.x + blockIdx.x;
  const uint32_t thread = threadIdx.x % kWarpThreads;
  Label *const registers =
      withoutHistory(batch.workerRegisters + uint64_t{worker} * batch.workerLabels + thread);
  for (uint32_t warp = worker; warp < step.warps; warp += gridDim.x * blockDim.x / kWarpThreads) {
    const uint32_t index =
        findJob(step.jobs.data, &LaneJob::firstWarp, step.firstJob, step.jobCount, warp);
    const LaneJob code = step.jobs.data[index];
    const schedule::Job &job = batch.jobs.data[index];
    if (const uint32_t lane = (warp - code.firstWarp) * kWarpThreads + thread; lane < job.lanes)
      Lane<Garbles, Tables>(batch, aes, delta, job, lane, registers).run(code.ops);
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
const void *batchKernelFor(unsigned aesTables) {
  return reinterpret_cast<const void *>(aesTables == 4 ? runBatch<Garbles, 4>
                                                       : runBatch<Garbles, 2>);
}

template <bool Garbles>
const void *wideKernelFor(unsigned aesTables) {
  return reinterpret_cast<const void *>(aesTables == 4 ? runWideStep<Garbles, 4>
                                                       : runWideStep<Garbles, 2>);
}

} // namespace

const void *batchKernel(bool garbles, unsigned aesTables) {
  return garbles ? batchKernelFor<true>(aesTables) : batchKernelFor<false>(aesTables);
}

const void *wideKernel(bool garbles, unsigned aesTables) {
  return garbles ? wideKernelFor<true>(aesTables) : wideKernelFor<false>(aesTables);
}

const void *maskKernel() { return reinterpret_cast<const void *>(maskRows); }
const void *scatterKernel() { return reinterpret_cast<const void *>(scatterLabels); }
const void *gatherKernel() { return reinterpret_cast<const void *>(gatherLabels); }

} // namespace wavegate::cuda
