// Stands in for CUDA's header of this name; see builtins.h.
#pragma once
#pragma clang system_header

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
