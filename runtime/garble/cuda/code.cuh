// Reading a chunk's lists.
#pragma once

#include "runtime/garble/cuda/kernels.h"

namespace wavegate::garble::cuda {

/// One 16-byte load, through the read-only cache.
template <typename T>
__device__ __forceinline__ uint4 readBits(const List<T> &list, uint32_t index) {
  static_assert(sizeof(T) == sizeof(uint4));
  static_assert(alignof(T) == alignof(uint4));
  return __ldg(reinterpret_cast<const uint4 *>(list.data + index));
}

template <typename T>
__device__ __forceinline__ T fromBits(uint4 bits) {
  T value;
  memcpy(&value, &bits, sizeof(T));
  return value;
}

template <typename T>
__device__ __forceinline__ T readCode(const List<T> &list, uint32_t index) {
  return fromBits<T>(readBits(list, index));
}

/// Brings the elements from `first` on into the multiprocessor's cache, one 32-byte sector for each
/// thread of a worker. It takes a real load, whose result the caller must use some time later.
template <typename T>
[[nodiscard]] __device__ __forceinline__ uint32_t touch(const List<T> &list, uint32_t first) {
  const uint32_t index = first + threadIdx.x * (32 / sizeof(T));
  return index < list.size ? __ldg(reinterpret_cast<const uint32_t *>(list.data + index)) : 0;
}

} // namespace wavegate::garble::cuda
