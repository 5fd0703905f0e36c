wavegate_library(garble_cpu
  SOURCES engine.cpp kernels_portable.cpp worker.cpp
  PUBLIC wavegate_garble_jobs
  PRIVATE wavegate_crypto)
# The portable kernels' wide vectors never leave their file, so their ABI does not matter.
target_compile_options(wavegate_garble_cpu PRIVATE -Wno-psabi)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  add_library(wavegate_x86_kernels OBJECT
    kernels_aesni.cpp kernels_aesni_avx2.cpp kernels_avx2.cpp kernels_avx512.cpp)
  wavegate_configure(wavegate_x86_kernels)
  set_property(SOURCE kernels_aesni.cpp PROPERTY COMPILE_OPTIONS -mssse3 -maes)
  set_property(SOURCE kernels_aesni_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2 -maes)
  set_property(SOURCE kernels_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2 -maes -mvaes)
  set_property(SOURCE kernels_avx512.cpp PROPERTY COMPILE_OPTIONS -mavx512f -mavx512bw -maes -mvaes)
  target_sources(wavegate_garble_cpu PRIVATE $<TARGET_OBJECTS:wavegate_x86_kernels>)
endif()
