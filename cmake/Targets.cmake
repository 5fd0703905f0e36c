# Gives a target of our own the include root and the warnings.
function(wavegate_configure target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  set(warnings -Wall -Wextra -Wshadow -Wno-missing-field-initializers
    $<$<BOOL:${WAVEGATE_WERROR}>:-Werror>)
  set(nvcc_warnings -Xcompiler=-Wall,-Wextra $<$<BOOL:${WAVEGATE_WERROR}>:--Werror=all-warnings>)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings};-ffunction-sections;-fdata-sections>"
    "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_warnings}>")
  # Binding a symbol on its first call would save the vector registers, labels and all, on the stack.
  target_link_options(${target} PRIVATE -Wl,--gc-sections,-z,now)
  get_target_property(kind ${target} TYPE)
  if(WAVEGATE_SANITIZE AND kind STREQUAL "EXECUTABLE")
    target_link_libraries(${target} PRIVATE wavegate_sanitizer_options)
  endif()
  # Most of a file's build time, and of clang-tidy's, goes into library headers. So a target's
  # files are compiled together, and names in their unnamed namespaces must not clash.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${WAVEGATE_UNITY} UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# wavegate_library(<name> SOURCES ... [PUBLIC ...] [PRIVATE ...]) defines wavegate_<name>.
function(wavegate_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(wavegate_${name} STATIC ${ARG_SOURCES})
  wavegate_configure(wavegate_${name})
  target_link_libraries(wavegate_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# wavegate_x86_kernels(<name> <folder> <set>...) adds each kernels_<set>.cpp to wavegate_<name>,
# compiled for that instruction set. On other processors it does nothing.
function(wavegate_x86_kernels name folder)
  # The portable kernels' wide vectors never leave their file, so their ABI does not matter.
  target_compile_options(wavegate_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-psabi>)
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
    return()
  endif()
  set(aesni -mssse3 -maes)
  set(aesni_avx2 -mavx2 -maes)
  set(avx2 -mavx2 -maes -mvaes)
  set(avx512 -mavx512f -mavx512bw -maes -mvaes)
  add_library(wavegate_${name}_x86 OBJECT)
  wavegate_configure(wavegate_${name}_x86)
  foreach(set IN LISTS ARGN)
    target_sources(wavegate_${name}_x86 PRIVATE ${folder}/kernels_${set}.cpp)
    set_property(SOURCE ${folder}/kernels_${set}.cpp PROPERTY COMPILE_OPTIONS ${${set}})
  endforeach()
  target_sources(wavegate_${name} PRIVATE $<TARGET_OBJECTS:wavegate_${name}_x86>)
endfunction()

# wavegate_unit_test(<name> SOURCES ... LINK ...) defines the GoogleTest program <name>_test.
function(wavegate_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  wavegate_configure(${name}_test)
  # Tests compile twice as fast unoptimised, and their time goes into the libraries.
  target_compile_options(${name}_test PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(${name}_test PRIVATE ${ARG_LINK} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 LABELS ${name}
    ENVIRONMENT XDG_STATE_HOME=${PROJECT_BINARY_DIR}/state)
endfunction()

# Marks a target whose speed matters little. WAVEGATE_QUICK_BUILD optimises it less, to build sooner.
function(wavegate_cold_code target)
  if(WAVEGATE_QUICK_BUILD)
    target_compile_options(${target} PRIVATE -O1)
  endif()
endfunction()

# Marks a target that runs for microseconds. WAVEGATE_QUICK_BUILD does not optimise it at all.
function(wavegate_glue_code target)
  if(WAVEGATE_QUICK_BUILD)
    target_compile_options(${target} PRIVATE -O0)
  endif()
endfunction()
