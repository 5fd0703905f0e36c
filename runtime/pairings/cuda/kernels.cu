#include "runtime/pairings/cuda/kernels.h"

namespace wavegate::pairings::cuda {
namespace {

/// Temporaries lie in a thread's local memory, which outlasts the kernel, and which only a thread
/// can wipe. With 1 for `Words`, -Xptxas=-v shows how deep the operations go.
template <uint32_t Words>
__device__ __noinline__ void wipeStack() {
  [[maybe_unused]] volatile uint32_t stack[Words];
  WAVEGATE_ROLLED
  for (uint32_t i = 0; i < Words; ++i)
    stack[i] = 0;
}

template <typename Group>
__global__ void __launch_bounds__(kBatchThreads, kBatchBlocksOfAMultiprocessor)
    performBatch(const __grid_constant__ BatchArguments arguments) {
  const Batch &batch = arguments.batch;
  const uint32_t thread = blockIdx.x * kBatchThreads + threadIdx.x;
  if (thread / 32 * 32 / Group::kLanes >= batch.count)
    return;
  // A warp stays whole, so its spare threads repeat the last operation.
  const uint32_t index = min(thread / Group::kLanes, batch.count - 1);
  batch.faults[index] = Performer(*static_cast<const Group *>(arguments.constants), batch, index)
                            .perform(batch.operation);
  wipeStack<std::is_same_v<typename Group::Base, typename Group::Twisted> ? 3 << 10 : 6 << 10>();
}

} // namespace

template <typename Group>
const void *batchKernel() {
  return reinterpret_cast<const void *>(performBatch<Group>);
}

template const void *batchKernel<PrimeOrderGroups<Bls12381Parameters, uint32_t>>();
template const void *batchKernel<PrimeOrderGroups<Bn254Parameters, uint32_t>>();
template const void *batchKernel<Composite1024>();
template const void *batchKernel<Composite2048>();
template const void *batchKernel<Composite3072>();
template const void *batchKernel<Composite4096>();

} // namespace wavegate::pairings::cuda
