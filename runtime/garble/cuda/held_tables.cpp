#include "runtime/garble/cuda/held_tables.h"

#include "runtime/garble/cuda/tuning.h"

#include <bit>

namespace wavegate::garble::cuda {

void DeviceTables::write(uint64_t firstRow, std::span<const Block> rows) {
  selectGpu();
  stream_.copy(rowsAt(firstRow, rows.size()), rows.data(), rows.size_bytes(),
               cudaMemcpyHostToDevice);
  stream_.wait();
}

void DeviceTables::removeMask(const Block &key) {
  selectGpu();
  MaskArguments arguments = {memory_.as<Label>(), rowCount(), std::bit_cast<Label>(key)};
  stream_.launch(maskKernel(), gpu_.multiprocessors, kMaxBlockThreads, &arguments,
                 kMaskAesTables * kAesTableBytes);
}

Label *DeviceTables::rowsAt(uint64_t firstRow, uint64_t count) const {
  if (firstRow > rowCount() || count > rowCount() - firstRow)
    throw std::logic_error("rows lie outside the held tables");
  return memory_.as<Label>() + firstRow;
}

} // namespace wavegate::garble::cuda
