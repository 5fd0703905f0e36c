if(NOT WAVEGATE_HAS_CUDA)
  wavegate_library(cuda SOURCES absent.cpp PUBLIC wavegate_support)
  return()
endif()

wavegate_library(cuda
  SOURCES engine.cpp gpu.cpp held_tables.cpp kernels.cu label_transfer.cpp launch_shape.cpp
    resources.cpp wide_steps.cpp
  PUBLIC wavegate_support
  PRIVATE wavegate_crypto wavegate_schedule CUDA::cudart_static)

set(nvcc_warnings -Xcompiler=-Wall,-Wextra $<$<BOOL:${WAVEGATE_WERROR}>:--Werror=all-warnings>)
target_compile_options(wavegate_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_warnings}>")
