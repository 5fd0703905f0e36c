// The kernels of the pairings, as the host sees them.
#pragma once

#include "runtime/pairings/composite_order.h"
#include "runtime/pairings/operation.h"
#include "runtime/pairings/prime_order.h"

namespace wavegate::pairings::cuda {

/// Fewer and longer lanes are faster, as long as a product keeps its limbs in registers.
using Composite1024 = CompositeGroup<uint32_t, 1, 34>;
using Composite2048 = CompositeGroup<uint32_t, 2, 34>;
using Composite3072 = CompositeGroup<uint32_t, 4, 26>;
using Composite4096 = CompositeGroup<uint32_t, 4, 34>;

/// All its addresses are of GPU memory.
struct BatchArguments {
  const void *constants;
  Batch batch;
};

/// Group::kLanes neighbouring threads do one operation. There is no barrier and no shared memory.
constexpr uint32_t kBatchThreads = 128;
constexpr uint32_t kBatchBlocksOfAMultiprocessor = 2;
template <typename Group>
[[nodiscard]] const void *batchKernel();

} // namespace wavegate::pairings::cuda
