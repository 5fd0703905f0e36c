add_subdirectory(driver)
add_subdirectory(each)
add_subdirectory(bench)
add_subdirectory(page)

add_executable(wavegate
  arguments.cpp batch_output.cpp bench.cpp child.cpp compile.cpp console.cpp failure.cpp flag_names.cpp
  inspect.cpp interruption.cpp keygen.cpp local_pair.cpp main.cpp observer.cpp output_file.cpp progress.cpp results.cpp
  run_as.cpp run_each.cpp run_local.cpp simulate.cpp version.cpp)
wavegate_configure(wavegate)
target_link_libraries(wavegate PRIVATE
  wavegate_bench wavegate_clear wavegate_each wavegate_plan_files CLI11::CLI11
  $<TARGET_NAME_IF_EXISTS:wavegate_page>)
set_property(TARGET wavegate PROPERTY UNITY_BUILD_BATCH_SIZE 32)
# It would spend seconds in the optimiser and microseconds at run time.
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS -O0)

# The command looks for the standard library in ../share/wavegate.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/stdlib ${PROJECT_BINARY_DIR}/share/wavegate SYMBOLIC)
