set(cuda_sources cuda/absent.cpp)
if(WAVEGATE_HAS_CUDA)
  set(cuda_sources cuda/expander.cpp cuda/kernels.cu)
endif()
wavegate_library(ot
  SOURCES base_ot.cpp cot.cpp cpu/expander.cpp cpu/kernels_portable.cpp cpu/trees.cpp expander.cpp
    extension.cpp fold.cpp iknp.cpp iterations.cpp silent_ot.cpp transpose.cpp ${cuda_sources}
  PUBLIC wavegate_crypto wavegate_device
  PRIVATE wavegate_device_cuda)
# Alone in its object file, so that a test can link its own in its place.
set_property(SOURCE base_ot.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
wavegate_x86_kernels(ot cpu aesni avx2 avx512)
