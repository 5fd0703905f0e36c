// Stands in for CUDA's header of this name; see builtins.h.
#pragma once
#pragma clang system_header

namespace cooperative_groups {

struct grid_group {
  __device__ void sync() const;
};

__device__ grid_group this_grid();

} // namespace cooperative_groups
