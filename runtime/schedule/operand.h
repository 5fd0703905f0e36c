// Where the lanes of a run read and write, as plain data that can be copied to a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#ifdef __CUDACC__
#define WAVEGATE_HOST_DEVICE __host__ __device__
#else
#define WAVEGATE_HOST_DEVICE
#endif

namespace wavegate::schedule {

/// The operand of a lane that reads or writes outside a store.
constexpr int64_t kNoAddress = -1;

/// For each lane of a run, an address in label memory or a public value.
struct Operand {
  int64_t first;
  int64_t stride;
  uint32_t bitStride; ///< From the address of one bit of a value to that of the next.
  uint32_t isListed;  ///< If set, the lanes' values stand in OperandLists::listed, from `first` on.

  [[nodiscard]] WAVEGATE_HOST_DEVICE int64_t at(uint32_t lane, const int64_t *listed) const {
    return isListed ? listed[first + lane] : first + stride * lane;
  }
};

struct OperandLists {
  std::vector<Operand> operands;
  std::vector<int64_t> listed;
};

} // namespace wavegate::schedule
