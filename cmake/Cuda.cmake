# Enables the CUDA language, and picks the architectures unless the user has.

include(${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake)

# CMake 3.25.1 cannot ask nvcc for C++20, so the headers that kernels include keep to C++17.
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)

if(CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  enable_language(CUDA)
else()
  # CMake compiles its own checks for every architecture named, so name just one until then.
  set(CMAKE_CUDA_ARCHITECTURES 75)
  enable_language(CUDA)
  wavegate_cuda_architectures(CMAKE_CUDA_ARCHITECTURES)
endif()
message(STATUS "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")

find_package(CUDAToolkit REQUIRED)
