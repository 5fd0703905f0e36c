#pragma once

#include "runtime/device/cuda/types.h"

namespace wavegate::device::cuda {

__device__ __forceinline__ Label operator^(Label a, Label b) {
  return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w};
}

/// `label` if the lowest bit of `bit` is 1 and zero if it is 0, without a branch.
__device__ __forceinline__ Label times(uint32_t bit, Label label) {
  const uint32_t mask = 0 - (bit & 1);
  return {label.x & mask, label.y & mask, label.z & mask, label.w & mask};
}

/// `label` if the point-and-permute bit of `selector` is 1 and zero if it is 0, without a branch.
__device__ __forceinline__ Label timesColour(Label selector, Label label) {
  return times(selector.x, label);
}

} // namespace wavegate::device::cuda
