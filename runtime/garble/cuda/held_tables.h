#pragma once

#include "runtime/device/cuda/gpu.h"
#include "runtime/device/cuda/resources.h"
#include "runtime/garble/cuda/kernels.h"
#include "runtime/garble/engine.h"

namespace wavegate::garble::cuda {

class DeviceTables final : public HeldTables {
public:
  /// Its work goes on `stream`, which must be idle by the time that this is destroyed.
  DeviceTables(const Gpu &gpu, Memory memory, const Stream &stream)
      : gpu_(gpu), memory_(std::move(memory)), stream_(stream) {}

  void write(uint64_t firstRow, std::span<const Block> rows) override;
  void removeMask(const Block &key) override;

  /// The address of `count` rows, which must exist.
  [[nodiscard]] Label *rowsAt(uint64_t firstRow, uint64_t count) const;

private:
  [[nodiscard]] uint64_t rowCount() const { return memory_.bytes() / sizeof(Label); }

  Gpu gpu_;
  Memory memory_;
  const Stream &stream_;
};

} // namespace wavegate::garble::cuda
