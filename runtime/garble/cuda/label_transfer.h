#pragma once

#include "runtime/device/cuda/resources.h"
#include "runtime/garble/cuda/kernels.h"
#include "runtime/support/block.h"

#include <span>

namespace wavegate::garble::cuda {

/// Moves labels between the host and scattered addresses of an array on the GPU, a piece at a
/// time. The kernels reach the piece in pinned memory, so no other copy of a label is made.
/// Calls return when they are done. There must be one label for each address, and every address
/// must lie in the array.
class LabelTransfer {
public:
  LabelTransfer();

  void write(const Memory &array, std::span<const uint32_t> addresses,
             std::span<const Block> labels);
  void read(const Memory &array, std::span<const uint32_t> addresses, std::span<Block> labels);

private:
  void runPiece(const void *kernel, const Memory &array, std::span<const uint32_t> addresses);

  Memory addresses_;
  Memory labels_;
  Stream stream_;
};

} // namespace wavegate::garble::cuda
