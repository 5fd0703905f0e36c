// The kernels, as the host sees them. Each takes one of these structs as its only argument.
#pragma once

#include "runtime/schedule/lane_code.h"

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

/// The kernel that garbles or evaluates `steps`, with 2 or 4 AES tables. It needs a cooperative
/// launch. A block's x is the threads of a worker, in whole warps, and its y is the workers.
[[nodiscard]] const void *batchKernel(bool garbles, unsigned aesTables);

/// What a job of a wide step has besides its schedule::Job.
struct LaneJob {
  List<schedule::LaneOp> ops;
  uint32_t firstWarp; ///< Warps of earlier jobs in the same step.
};

struct WideArguments {
  BatchArguments batch; ///< A worker is a warp, and its registers are in global memory.
  List<LaneJob> jobs;   ///< Beside those of the batch.
  uint32_t firstJob;
  uint32_t jobCount;
  uint32_t warps;
};

/// The kernel that runs one step with a thread for each slot. Its blocks are whole warps wide.
[[nodiscard]] const void *wideKernel(bool garbles, unsigned aesTables);

struct MaskArguments {
  Label *rows;
  uint64_t count;
  Label key;
};

/// Every GPU has room for this many, and the mask is soon done with either number.
constexpr unsigned kMaskAesTables = 2;

/// XORs row n with AES(key, n), for a big-endian n. Blocks of whole warps share the rows out.
[[nodiscard]] const void *maskKernel();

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
