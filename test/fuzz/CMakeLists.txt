wavegate_library(fuzz_targets SOURCES circuits.cpp inputs.cpp members.cpp peer.cpp programs.cpp sets.cpp
    silent.cpp stored.cpp targets.cpp
  PRIVATE wavegate_clear wavegate_program_source wavegate_formats wavegate_plan_views
    wavegate_interpreter wavegate_pairings)
target_compile_definitions(wavegate_fuzz_targets PUBLIC WAVEGATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(wavegate_fuzz_targets PRIVATE -O0)

wavegate_unit_test(fuzz SOURCES replay_test.cpp LINK wavegate_fuzz_targets wavegate_compiler)

# Without libFuzzer it is still compiled, so that the checks see it.
add_library(wavegate_fuzz_main OBJECT main.cpp)
wavegate_configure(wavegate_fuzz_main)
target_link_libraries(wavegate_fuzz_main PUBLIC wavegate_fuzz_targets wavegate_support)
if(WAVEGATE_FUZZ)
  add_executable(fuzzer)
  wavegate_configure(fuzzer)
  target_link_libraries(fuzzer PRIVATE wavegate_fuzz_main)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
