# The Python package. It stands importable in <build>/python, laid out as the component `python`
# installs it, which is all that a wheel holds.

if(Python3_EXECUTABLE AND NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED HINTS ${nanobind_hint})

set(package ${PROJECT_BINARY_DIR}/python/wavegate)
set(component COMPONENT python EXCLUDE_FROM_ALL)

nanobind_add_module(wavegate_python NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK NB_DOMAIN wavegate
  core/call.cpp core/integer_arrays.cpp core/module.cpp core/pairings.cpp core/requests.cpp
  core/work.cpp)
get_target_property(nanobind_runtime wavegate_python LINK_LIBRARIES)
list(FILTER nanobind_runtime INCLUDE REGEX ^nanobind)
wavegate_configure(wavegate_python)
add_dependencies(wavegate_python wavegate)
target_link_libraries(wavegate_python PRIVATE
  wavegate_options wavegate_pairings wavegate_program_source wavegate_report)
wavegate_glue_code(wavegate_python)
wavegate_glue_code(${nanobind_runtime})
set_target_properties(${nanobind_runtime} PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
# Other modules bring their own LLVM and CUDA, so nothing but the entry point may show.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/core/exports.map)
target_link_options(wavegate_python PRIVATE LINKER:--version-script=${exports},--as-needed)
set_target_properties(wavegate_python PROPERTIES OUTPUT_NAME _core LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
install(TARGETS wavegate_python LIBRARY DESTINATION wavegate ${component})

# Debian's static builds of these suit only programs. The module takes the shared ones, which come
# first on its link line, and the package carries them.
foreach(library IN ITEMS ${ANTLR4_LIBRARY} ${isl_LIBRARY} ${hts_LIBRARIES})
  string(REGEX REPLACE "\\.a$" ".so" shared ${library})
  if(shared STREQUAL library OR NOT EXISTS ${shared})
    continue()
  endif()
  file(REAL_PATH ${shared} shared)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${shared}
    OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" soname "${headers}")
  target_link_options(wavegate_python PRIVATE
    -Wl,--push-state,--no-as-needed,${shared},--pop-state)
  install(FILES ${shared} DESTINATION wavegate/lib RENAME ${CMAKE_MATCH_1} ${component})
endforeach()

# Puts files and folders of the source tree into a folder of the package.
function(wavegate_package_files folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  foreach(source IN LISTS ARGN)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${folder}/${name} SYMBOLIC)
    if(IS_DIRECTORY ${source})
      install(DIRECTORY ${source} DESTINATION wavegate/${folder} ${component})
    else()
      install(FILES ${source} DESTINATION wavegate/${folder} ${component})
    endif()
  endforeach()
endfunction()

file(GLOB modules CONFIGURE_DEPENDS wavegate/*.py wavegate/*.pyi wavegate/py.typed)
file(GLOB library CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/stdlib/*)
wavegate_package_files(. ${modules})
wavegate_package_files(share/wavegate ${library} ${PROJECT_SOURCE_DIR}/examples)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
install(TARGETS wavegate RUNTIME DESTINATION wavegate/bin ${component})
