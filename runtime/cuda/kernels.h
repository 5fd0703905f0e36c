// The kernels, as the host sees them. Each takes one of these structs as its only argument.
#pragma once

#include "runtime/schedule/batch.h"

#include <vector_types.h>

namespace wavegate::cuda {

constexpr uint32_t kWarpThreads = 32;

/// One AES table in shared memory: 256 words, once for each thread of a warp.
constexpr uint32_t kAesTableBytes = 256 * sizeof(uint32_t) * kWarpThreads;

/// A Block on the GPU: `x` holds bits 0 to 31.
using Label = uint4;

/// An array in GPU memory that no kernel writes.
template <typename T>
struct List {
  const T *data;
  uint32_t size;
};

struct BatchArguments {
  List<schedule::Op> ops;
  List<schedule::Group> groups;

  List<schedule::Step> steps;
  List<schedule::Job> jobs;
  List<schedule::Operand> operands;
  List<int64_t> listed;
  Label *rows;

  Label salt;
  /// Δ and then the label key. They are behind a pointer, since the driver's copies of an argument
  /// could not be wiped.
  const Label *secrets;
  Label *memory;
  Label *sharedRegisters;
  /// `workerLabels` for each worker of the grid, or null if they follow the AES tables in each
  /// block's shared memory.
  Label *workerRegisters;
  uint32_t workerLabels;
};

/// The kernel that garbles or evaluates a batch, with 2 or 4 AES tables. It needs a cooperative
/// launch. A block's x is the threads of a worker, in whole warps, and its y is the workers.
[[nodiscard]] const void *batchKernel(bool garbles, unsigned aesTables);

struct TransferArguments {
  Label *memory;
  const uint32_t *addresses;
  Label *labels;
  uint32_t count;
};

/// Thread i sets memory[addresses[i]] to labels[i].
[[nodiscard]] const void *scatterKernel();
/// Thread i sets labels[i] to memory[addresses[i]].
[[nodiscard]] const void *gatherKernel();

} // namespace wavegate::cuda
