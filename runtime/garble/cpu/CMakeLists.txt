wavegate_library(garble_cpu
  SOURCES engine.cpp kernels_portable.cpp worker.cpp
  PUBLIC wavegate_garble_jobs
  PRIVATE wavegate_crypto)

wavegate_x86_kernels(garble_cpu . aesni aesni_avx2 avx2 avx512)
