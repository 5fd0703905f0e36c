set(sources absent.cpp)
if(WAVEGATE_HAS_CUDA)
  set(sources engine.cpp kernels.cu)
endif()
wavegate_library(garble_cuda SOURCES back_end.cpp ${sources}
  PUBLIC wavegate_device_cuda wavegate_garble_jobs
  PRIVATE wavegate_crypto)
