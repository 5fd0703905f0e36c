#include "runtime/garble/cuda/label_transfer.h"

#include "runtime/garble/cuda/tuning.h"

#include <algorithm>
#include <cassert>

namespace wavegate::garble::cuda {

static_assert(sizeof(Label) == sizeof(Block));

LabelTransfer::LabelTransfer()
    : addresses_(Memory::pinned(kTransferLabels * sizeof(uint32_t), Contents::Public)),
      labels_(Memory::pinned(kTransferLabels * sizeof(Block), Contents::Secret)) {}

void LabelTransfer::write(const Memory &array, std::span<const uint32_t> addresses,
                          std::span<const Block> labels) {
  assert(addresses.size() == labels.size());
  for (size_t first = 0; first < addresses.size(); first += kTransferLabels) {
    const size_t count = std::min<size_t>(kTransferLabels, addresses.size() - first);
    std::copy_n(&labels[first], count, labels_.as<Block>());
    runPiece(scatterKernel(), array, addresses.subspan(first, count));
  }
}

void LabelTransfer::read(const Memory &array, std::span<const uint32_t> addresses,
                         std::span<Block> labels) {
  assert(addresses.size() == labels.size());
  for (size_t first = 0; first < addresses.size(); first += kTransferLabels) {
    const size_t count = std::min<size_t>(kTransferLabels, addresses.size() - first);
    runPiece(gatherKernel(), array, addresses.subspan(first, count));
    std::copy_n(labels_.as<Block>(), count, &labels[first]);
  }
}

void LabelTransfer::runPiece(const void *kernel, const Memory &array,
                             std::span<const uint32_t> addresses) {
  assert(*std::max_element(addresses.begin(), addresses.end()) < array.bytes() / sizeof(Label));
  std::copy(addresses.begin(), addresses.end(), addresses_.as<uint32_t>());
  TransferArguments arguments = {array.as<Label>(), addresses_.as<uint32_t>(), labels_.as<Label>(),
                                 static_cast<uint32_t>(addresses.size())};
  const uint32_t blocks = (arguments.count + kTransferBlockThreads - 1) / kTransferBlockThreads;
  stream_.launch(kernel, blocks, kTransferBlockThreads, &arguments);
  stream_.wait();
}

} // namespace wavegate::garble::cuda
