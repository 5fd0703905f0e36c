# Libraries are linked statically where they can be, so that the command can be copied to another
# machine. The exceptions are on every Linux system: the C and C++ runtimes; OpenSSL, so that TLS
# takes the system's security fixes; and GMP, whose licence asks that users can replace it.

include(${CMAKE_CURRENT_LIST_DIR}/Import.cmake)

# A conda environment's compiler has a C library of its own, which the system's libraries do not fit.
set(conda_prefix "$ENV{CONDA_PREFIX}")
cmake_path(IS_PREFIX conda_prefix "${CMAKE_CXX_COMPILER}" NORMALIZE is_conda_compiler)
if(conda_prefix AND is_conda_compiler)
  set(WAVEGATE_IN_CONDA ON)
  list(APPEND CMAKE_PREFIX_PATH ${conda_prefix})
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # fmt::join moved to this header.
  target_compile_options(fmt::fmt-header-only INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include fmt/ranges.h>")
endif()
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 REQUIRED)
wavegate_import(sodium sodium.h sodium)
wavegate_import(xxhash xxhash.h xxhash)
wavegate_import(zlib zlib.h z)
wavegate_import_htslib(wavegate::zlib)
find_path(fccp_INCLUDE_DIR libfccp/csv.h REQUIRED)
add_library(wavegate::fccp INTERFACE IMPORTED GLOBAL)
target_include_directories(wavegate::fccp INTERFACE ${fccp_INCLUDE_DIR})
# A conda environment has GNU's iconv in place of the C library's.
find_package(Iconv REQUIRED)
if(gmp_LIBRARY MATCHES "\\.a$")
  unset(gmp_LIBRARY CACHE)
endif()
wavegate_import(gmp gmp.h libgmp.so)
# The C++ classes need a library of their own only for streams.
add_library(wavegate::gmpxx ALIAS wavegate::gmp)
wavegate_import(isl isl/set.h isl wavegate::gmp)

find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
add_library(wavegate::llvm_headers INTERFACE IMPORTED GLOBAL)
set_target_properties(wavegate::llvm_headers PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${LLVM_INCLUDE_DIRS}")

set(WAVEGATE_HAS_CUDA OFF)
if(NOT WAVEGATE_CUDA STREQUAL "OFF")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(WAVEGATE_HAS_CUDA ON)
  elseif(WAVEGATE_CUDA STREQUAL "ON")
    message(FATAL_ERROR "WAVEGATE_CUDA is ON, but nvcc was not found")
  endif()
endif()
message(STATUS "CUDA back end: ${WAVEGATE_HAS_CUDA}")
if(WAVEGATE_HAS_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()
