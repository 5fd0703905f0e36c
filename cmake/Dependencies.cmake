# Everything but OpenSSL and the C and C++ runtimes is linked statically, so that the command can
# be copied to another machine and still takes the system's security fixes for TLS.

# Defines the imported target wavegate::<name> from a header and a library, static if there is one.
function(wavegate_import name header library)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY NAMES lib${library}.a ${library} REQUIRED)
  add_library(wavegate::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(wavegate::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 REQUIRED)
wavegate_import(sodium sodium.h sodium)
wavegate_import(xxhash xxhash.h xxhash)
wavegate_import(gmp gmp.h gmp)
wavegate_import(gmpxx gmpxx.h gmpxx wavegate::gmp)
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
