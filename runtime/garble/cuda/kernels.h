// The kernels, as the host sees them. Each takes one of these structs as its only argument.
#pragma once

#include "runtime/device/cuda/types.h"
#include "runtime/garble/lane_code.h"

namespace wavegate::garble::cuda {

using namespace device::cuda;

struct ChunkArguments {
  List<Op> ops;
  List<OpGroup> groups;

  List<Step> steps;
  List<Strip> strips;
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
[[nodiscard]] const void *chunkKernel(bool garbles, unsigned aesTables);

/// What a strip of a wide step has besides its Strip.
struct LaneStrip {
  List<LaneOp> ops;
  uint32_t firstWarp; ///< Warps of earlier strips in the same step.
};

struct WideArguments {
  ChunkArguments chunk;   ///< A worker is a warp, and its registers are in global memory.
  List<LaneStrip> strips; ///< Beside those of the chunk.
  uint32_t firstStrip;
  uint32_t stripCount;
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

} // namespace wavegate::garble::cuda
