# The licence notices of the libraries whose code is in the packages and in the wheel.

set(missing_notices "")
set(notices_folder share/doc/wavegate/notices)

# wavegate_notice(<name> <file> [WHEEL_ONLY])
macro(wavegate_notice name file)
  if(EXISTS "${file}")
    file(REAL_PATH "${file}" notice)
    if(NOT "${ARGN}" STREQUAL WHEEL_ONLY)
      install(FILES ${notice} DESTINATION ${notices_folder} RENAME ${name}.txt)
    endif()
    install(FILES ${notice} DESTINATION wavegate/${notices_folder} RENAME ${name}.txt
      COMPONENT python EXCLUDE_FROM_ALL)
  else()
    list(APPEND missing_notices "${file}")
  endif()
endmacro()

# The system's notices say nothing about the libraries of a conda environment.
if(WAVEGATE_IN_CONDA)
  return()
endif()

foreach(package libantlr4-runtime-dev libbz2-dev libcli11-dev libdeflate-dev libfccp-dev libfmt-dev
    libgmp-dev libhts-dev libhtscodecs-dev libisl-dev liblzma-dev libsodium-dev
    libxxhash-dev llvm-19-dev nlohmann-json3-dev zlib1g-dev)
  string(REGEX REPLACE "^lib|(1g|-19)?-dev$" "" name ${package})
  wavegate_notice(${name} /usr/share/doc/${package}/copyright)
endforeach()
# GMP is a shared library, but its headers hold code, and its licence asks for these texts.
wavegate_notice(LGPL-3 /usr/share/common-licenses/LGPL-3)
wavegate_notice(GPL-3 /usr/share/common-licenses/GPL-3)
if(WAVEGATE_HAS_CUDA)
  cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit)
  file(GLOB candidates ${toolkit}/EULA.txt ${toolkit}/*/nvidia_cuda_runtime*/licenses/License.txt
    /usr/share/doc/cuda-cudart-${CUDAToolkit_VERSION_MAJOR}-*/copyright
    /usr/share/doc/nvidia-cuda-dev/copyright)
  list(APPEND candidates ${toolkit}/EULA.txt)
  list(GET candidates 0 agreement)
  wavegate_notice(cuda-runtime ${agreement})
endif()
if(WAVEGATE_PYTHON)
  file(GLOB licence ${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE)
  wavegate_notice(nanobind "${licence}" WHEEL_ONLY)
  # This library's licence stands only at the top of its headers.
  wavegate_notice(robin-map ${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h WHEEL_ONLY)
endif()
