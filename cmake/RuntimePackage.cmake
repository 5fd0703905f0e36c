# The CMake package: all of runtime/ as one library, Wavegate::runtime, with its headers.

# The object files of the libraries that a folder and those below it define.
function(wavegate_objects_under folder result)
  set(objects "")
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(kind ${target} TYPE)
    if(kind MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      list(APPEND objects $<TARGET_OBJECTS:${target}>)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    wavegate_objects_under(${child} below)
    list(APPEND objects ${below})
  endforeach()
  set(${result} ${objects} PARENT_SCOPE)
endfunction()

wavegate_objects_under(${PROJECT_SOURCE_DIR}/runtime runtime_objects)
add_library(wavegate_runtime STATIC ${runtime_objects})
set_target_properties(wavegate_runtime PROPERTIES LINKER_LANGUAGE CXX)
# Building the command is then enough to install.
add_dependencies(wavegate wavegate_runtime)

install(TARGETS wavegate_runtime ARCHIVE DESTINATION lib/wavegate)
install(DIRECTORY runtime DESTINATION include/wavegate
  FILES_MATCHING PATTERN *.h PATTERN tidy EXCLUDE)
if(WAVEGATE_HAS_CUDA)
  file(REAL_PATH ${CUDA_cudart_static_LIBRARY} cuda_runtime)
  install(FILES ${cuda_runtime} DESTINATION lib/wavegate RENAME libcudart_static.a)
endif()

include(CMakePackageConfigHelpers)
configure_package_config_file(cmake/WavegateConfig.cmake.in package/WavegateConfig.cmake
  INSTALL_DESTINATION lib/cmake/Wavegate NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/WavegateConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/Import.cmake ${PROJECT_BINARY_DIR}/package/WavegateConfig.cmake
  ${PROJECT_BINARY_DIR}/package/WavegateConfigVersion.cmake DESTINATION lib/cmake/Wavegate)

# A test builds the example against an installed copy. This target shows it to clang-tidy.
add_library(wavegate_example OBJECT EXCLUDE_FROM_ALL examples/cpp/run_plan.cpp)
wavegate_configure(wavegate_example)
set_target_properties(wavegate_example PROPERTIES UNITY_BUILD OFF)
target_link_libraries(wavegate_example PRIVATE wavegate_support)
