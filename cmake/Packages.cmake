# The tarball and the .deb.

if(WAVEGATE_IN_CONDA)
  return()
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
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libbz2-dev, libfmt-dev, libhts-dev, libhtscodecs-dev, libsodium-dev, libssl-dev, libxxhash-dev, zlib1g-dev")
include(CPack)
