add_subdirectory(bench)

# The Python package takes the same options.
wavegate_library(options SOURCES arguments.cpp flag_names.cpp options.cpp
  PUBLIC wavegate_session
  PRIVATE CLI11::CLI11)
wavegate_glue_code(wavegate_options)

add_executable(wavegate
  authority.cpp bench.cpp child.cpp compile.cpp completion.cpp console.cpp inspect.cpp interruption.cpp
  intersect.cpp local_pair.cpp main.cpp run.cpp version.cpp)
wavegate_configure(wavegate)
wavegate_glue_code(wavegate)
target_link_libraries(wavegate PRIVATE
  wavegate_bench wavegate_options wavegate_program_source wavegate_report CLI11::CLI11)

# The command looks for the standard library and the bundled programs in ../share/wavegate.
set(library ${PROJECT_BINARY_DIR}/share/wavegate)
file(REMOVE_RECURSE ${library})
file(MAKE_DIRECTORY ${library})
foreach(folder stdlib/bench stdlib/std examples)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${library}/${name} SYMBOLIC)
endforeach()
