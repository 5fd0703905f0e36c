wavegate_library(device
  SOURCES choice.cpp cpu/instruction_set.cpp cpu/pages.cpp cpu/software_aes.cpp cpu/thread_pool.cpp
  PUBLIC wavegate_support Threads::Threads)

if(WAVEGATE_HAS_CUDA)
  wavegate_library(device_cuda SOURCES cuda/gpu.cpp cuda/resources.cpp
    PUBLIC wavegate_support CUDA::cudart_static)
else()
  wavegate_library(device_cuda SOURCES cuda/absent.cpp PUBLIC wavegate_support)
endif()
