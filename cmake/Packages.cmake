# The tarball and the .deb, with the licence notices of the libraries whose code is in them.

set(missing_notices "")
macro(wavegate_notice name file)
  if(EXISTS "${file}")
    file(REAL_PATH "${file}" notice)
    install(FILES ${notice} DESTINATION share/doc/wavegate/notices RENAME ${name}.txt)
  else()
    list(APPEND missing_notices "${file}")
  endif()
endmacro()

# The system's notices say nothing about the libraries of a conda environment.
if(WAVEGATE_IN_CONDA)
  return()
endif()

foreach(package libantlr4-runtime-dev libcli11-dev libfmt-dev libgmp-dev libisl-dev libsodium-dev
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
if(missing_notices)
  message(STATUS "No packages can be made without these licence notices: ${missing_notices}")
  return()
endif()
install(FILES LICENSE DESTINATION share/doc/wavegate RENAME copyright)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME wavegate)
set(CPACK_PACKAGE_VENDOR Wavegate)
set(CPACK_PACKAGE_CONTACT "The Wavegate project" CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION "A compiler for Fairplay's SFDL with grids for dynamic programming,
and a runtime that garbles and evaluates its plans on a GPU or on CPU
cores, over TLS.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME wavegate-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
# The Python module has a component of its own, for the wheel.
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};Unspecified;/")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For programs that use the runtime.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libsodium-dev, libssl-dev, libxxhash-dev, zlib1g-dev")
include(CPack)
