add_library(wavegate_cpu_kernels OBJECT kernels_portable.cpp)
wavegate_configure(wavegate_cpu_kernels)

wavegate_library(cpu
  SOURCES engine.cpp instruction_set.cpp pages.cpp software_aes.cpp thread_pool.cpp worker.cpp
    $<TARGET_OBJECTS:wavegate_cpu_kernels>
  PUBLIC wavegate_support
  PRIVATE wavegate_crypto $<TARGET_NAME_IF_EXISTS:wavegate_schedule> Threads::Threads)
target_sources(wavegate_cpu PRIVATE scheduled_engine.cpp)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_sources(wavegate_cpu_kernels PRIVATE kernels_aesni.cpp kernels_avx2.cpp kernels_avx512.cpp)
  set_property(SOURCE kernels_aesni.cpp PROPERTY COMPILE_OPTIONS -mssse3 -maes)
  set_property(SOURCE kernels_avx2.cpp PROPERTY COMPILE_OPTIONS -mavx2 -maes -mvaes)
  set_property(SOURCE kernels_avx512.cpp PROPERTY COMPILE_OPTIONS -mavx512f -mavx512bw -maes -mvaes)
  target_compile_definitions(wavegate_cpu PRIVATE WAVEGATE_X86_KERNELS)
endif()
