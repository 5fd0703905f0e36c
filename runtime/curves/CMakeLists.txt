set(cuda_sources cuda/absent.cpp)
if(WAVEGATE_HAS_CUDA)
  set(cuda_sources cuda/kernels.cu cuda/multiplier.cpp)
endif()
wavegate_library(curves
  SOURCES cpu/multiplier.cpp multiplier.cpp scalar.cpp ${cuda_sources}
  PUBLIC wavegate_crypto wavegate_device
  PRIVATE wavegate_device_cuda)
wavegate_x86_kernels(curves cpu avx2)
if(TARGET wavegate_curves_x86)
  # The kernel needs no VAES. This tuning has GCC copy whole vectors, which saves a seventh.
  set_property(SOURCE cpu/kernels_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2 -mtune=icelake-server)
endif()
