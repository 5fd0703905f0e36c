#pragma once

#include "runtime/device/cuda/resources.h"
#include "runtime/garble/cuda/kernels.h"
#include "runtime/garble/cuda/tuning.h"
#include "runtime/support/block.h"

#include <algorithm>
#include <cassert>
#include <span>

namespace wavegate::garble::cuda {

static_assert(sizeof(Label) == sizeof(Block));

/// Moves labels between the host and scattered addresses of an array on the GPU, a piece at a
/// time. The kernels reach the piece in pinned memory, so no other copy of a label is made.
/// Calls return when they are done. There must be one label for each address, and every address
/// must lie in the array.
class LabelTransfer {
public:
  LabelTransfer()
      : addresses_(Memory::pinned(kTransferLabels * sizeof(uint32_t), Contents::Public)),
        labels_(Memory::pinned(kTransferLabels * sizeof(Block), Contents::Secret)) {}

  void write(const Memory &array, std::span<const uint32_t> addresses,
             std::span<const Block> labels) {
    assert(addresses.size() == labels.size());
    for (size_t first = 0; first < addresses.size(); first += kTransferLabels) {
      const size_t count = std::min<size_t>(kTransferLabels, addresses.size() - first);
      std::copy_n(&labels[first], count, labels_.as<Block>());
      runPiece(scatterKernel(), array, addresses.subspan(first, count));
    }
  }

  void read(const Memory &array, std::span<const uint32_t> addresses, std::span<Block> labels) {
    assert(addresses.size() == labels.size());
    for (size_t first = 0; first < addresses.size(); first += kTransferLabels) {
      const size_t count = std::min<size_t>(kTransferLabels, addresses.size() - first);
      runPiece(gatherKernel(), array, addresses.subspan(first, count));
      std::copy_n(labels_.as<Block>(), count, &labels[first]);
    }
  }

private:
  void runPiece(const void *kernel, const Memory &array, std::span<const uint32_t> addresses) {
    assert(*std::max_element(addresses.begin(), addresses.end()) < array.bytes() / sizeof(Label));
    std::copy(addresses.begin(), addresses.end(), addresses_.as<uint32_t>());
    TransferArguments arguments = {array.as<Label>(), addresses_.as<uint32_t>(),
                                   labels_.as<Label>(), static_cast<uint32_t>(addresses.size())};
    const uint32_t blocks = (arguments.count + kTransferBlockThreads - 1) / kTransferBlockThreads;
    stream_.launch(kernel, blocks, kTransferBlockThreads, &arguments);
    stream_.wait();
  }

  Memory addresses_;
  Memory labels_;
  Stream stream_;
};

} // namespace wavegate::garble::cuda
