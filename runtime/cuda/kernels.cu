#include "runtime/cuda/kernels.h"

#include "runtime/cuda/bundle.cuh"

#include <cooperative_groups.h>

namespace wavegate::cuda {

/// The AES tables, then the workers' registers if they fit. Two tables take all that sm_75 has, so
/// there must be no other shared variable.
extern __shared__ Label sharedMemory[];

namespace {

/// The job of `step` that has `bundle`. For a whole warp, which tries 32 jobs at once: up to 1,024
/// jobs take two reads, and one job takes none.
__device__ __forceinline__ uint32_t findJob(const schedule::Job *jobs, const schedule::Step &step,
                                            uint32_t bundle) {
  uint32_t first = step.firstJob;
  for (uint32_t count = step.jobCount; count > 1;) {
    const uint32_t stride = (count + kWarpThreads - 1) / kWarpThreads;
    const uint32_t offset = threadIdx.x % kWarpThreads * stride;
    const bool startsInTime = offset < count && jobs[first + offset].firstBundle <= bundle;
    const uint32_t skipped = (__popc(__ballot_sync(kWholeWarp, startsInTime)) - 1) * stride;
    first += skipped;
    count = min(stride, count - skipped);
  }
  return first;
}

/// Waits for every thread. Their writes are then visible to plain loads on all multiprocessors,
/// which shared registers rely on.
__device__ __forceinline__ void syncGrid() {
  if (gridDim.x == 1)
    __syncthreads();
  else
    cooperative_groups::this_grid().sync();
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

  for (uint32_t index = 0; index < batch.steps.size; ++index) {
    const schedule::Step step = batch.steps.data[index];
    if (index > 0)
      syncGrid();
    for (uint32_t bundle = worker; bundle < step.bundleCount; bundle += gridDim.x * blockDim.y) {
      const schedule::Job job = batch.jobs.data[findJob(batch.jobs.data, step, bundle)];
      Bundle<Garbles, Tables>(batch, aes, delta, job, bundle - job.firstBundle, registers).run();
    }
  }

  // The host can wipe global memory, but not shared memory.
  if (!batch.workerRegisters)
    for (uint32_t at = threadIdx.x; at < batch.workerLabels; at += blockDim.x)
      registers[at] = Label{};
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

} // namespace

const void *batchKernel(bool garbles, unsigned aesTables) {
  return garbles ? batchKernelFor<true>(aesTables) : batchKernelFor<false>(aesTables);
}

const void *scatterKernel() { return reinterpret_cast<const void *>(scatterLabels); }
const void *gatherKernel() { return reinterpret_cast<const void *>(gatherLabels); }

} // namespace wavegate::cuda
