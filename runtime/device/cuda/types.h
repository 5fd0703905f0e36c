// What the host and any kernel agree on.
#pragma once

#include <vector_types.h>

#include <cstdint>

namespace wavegate::device::cuda {

constexpr uint32_t kWarpThreads = 32;
constexpr uint32_t kWholeWarp = 0xffffffff;

/// One AES table in shared memory: 256 words, once for each thread of a warp.
constexpr uint32_t kAesTableBytes = 256 * sizeof(uint32_t) * kWarpThreads;

/// A Block on the GPU: `x` holds bits 0 to 31.
using Label = uint4;

/// The schedule of an AES-128 key.
struct RoundKeys {
  Label ofRound[11];
};

/// An array in GPU memory that no kernel writes.
template <typename T>
struct List {
  const T *data;
  uint32_t size;
};

} // namespace wavegate::device::cuda
