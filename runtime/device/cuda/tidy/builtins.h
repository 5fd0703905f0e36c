// What nvcc provides to the kernels, declared for clang-tidy, which cannot read the headers of
// recent CUDA toolkits. From the root of the project, with or without a toolkit:
//
//   clang-tidy-22 -p runtime/device/cuda/tidy runtime/garble/cuda/kernels.cu
#pragma once
#pragma clang system_header

#define __CUDACC__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__ __attribute__((noinline))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#include <__clang_cuda_builtin_vars.h>
#include <stdlib.h>
#include <vector_types.h>

// Clang's own <new> for CUDA calls these two.
extern "C" __device__ void *malloc(size_t);
extern "C" __device__ void free(void *);

__device__ void *memcpy(void *, const void *, size_t);
__device__ unsigned min(unsigned, unsigned);
__device__ int __popc(unsigned);
__device__ unsigned __byte_perm(unsigned, unsigned, unsigned);
__device__ unsigned __funnelshift_l(unsigned, unsigned, unsigned);

__device__ unsigned __ldg(const unsigned *);
__device__ uint4 __ldg(const uint4 *);
__device__ uint4 __ldcg(const uint4 *);
__device__ uint4 __ldcs(const uint4 *);
__device__ void __stcg(uint4 *, uint4);
__device__ void __stcs(uint4 *, uint4);

__device__ size_t __cvta_generic_to_global(const void *);
__device__ unsigned __isGlobal(const void *);
__device__ unsigned long long __shfl_sync(unsigned, unsigned long long, int);
__device__ unsigned __shfl_sync(unsigned, unsigned, int, int);
__device__ void __nanosleep(unsigned);
__device__ void __syncwarp();
__device__ void __barrier_sync_count(unsigned, unsigned);
__device__ unsigned __ballot_sync(unsigned, int);
__device__ unsigned __shfl_xor_sync(unsigned, unsigned, int);
