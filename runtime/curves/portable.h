// The arithmetic of this folder compiles for the host and for the GPU, so it keeps to C++17 and
// calls no library.
#pragma once

#ifdef __CUDACC__
#define WAVEGATE_PORTABLE __host__ __device__ __forceinline__
// For what is long and used in several places. It takes values, which stay in registers.
#define WAVEGATE_CALLED __host__ __device__ __noinline__
#else
#define WAVEGATE_PORTABLE inline
#define WAVEGATE_CALLED inline
#endif

// A GPU keeps an array in registers only if every index is a constant.
#ifdef __CUDA_ARCH__
#define WAVEGATE_UNROLLED _Pragma("unroll")
#define WAVEGATE_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define WAVEGATE_UNROLLED
#define WAVEGATE_ROLLED
#else
#define WAVEGATE_UNROLLED _Pragma("GCC unroll 16")
#define WAVEGATE_ROLLED
#endif
