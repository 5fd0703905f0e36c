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

/// The hash is H(X, t) = AES(tweaked(salt, t), σ(X)) ⊕ σ(X).
__device__ __forceinline__ Label sigma(Label label) {
  return {label.z, label.w, label.z ^ label.x, label.w ^ label.y};
}

__device__ __forceinline__ Label tweaked(Label salt, uint64_t tweak) {
  return salt ^ Label { 0, 0, static_cast<uint32_t>(tweak), static_cast<uint32_t>(tweak >> 32) };
}

} // namespace wavegate::device::cuda
