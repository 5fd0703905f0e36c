set(cuda_sources cuda/absent.cpp)
if(WAVEGATE_HAS_CUDA)
  set(cuda_sources cuda/calculator.cpp cuda/kernels.cu)
endif()
wavegate_library(pairings SOURCES bls.cpp calculator.cpp groups.cpp ${cuda_sources}
  PUBLIC wavegate_crypto wavegate_device
  PRIVATE wavegate_device_cuda OpenSSL::Crypto)
# A point is read as the array of its elements.
target_compile_options(wavegate_pairings PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-strict-aliasing>)
