add_subdirectory(bench)

# The Python package takes the same options.
wavegate_library(options SOURCES arguments.cpp flag_names.cpp options.cpp
  PUBLIC wavegate_session
  PRIVATE CLI11::CLI11)
wavegate_glue_code(wavegate_options)

add_executable(wavegate
  bench.cpp child.cpp compile.cpp completion.cpp console.cpp inspect.cpp interruption.cpp
  local_pair.cpp main.cpp run.cpp version.cpp)
wavegate_configure(wavegate)
wavegate_glue_code(wavegate)
target_link_libraries(wavegate PRIVATE
  wavegate_bench wavegate_options wavegate_program_source wavegate_report CLI11::CLI11)

# The command looks for the standard library in ../share/wavegate.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib ${PROJECT_BINARY_DIR}/share/wavegate SYMBOLIC)
