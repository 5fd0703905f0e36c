# The linker puts the tests' own functions between the runtime and the system.
wavegate_unit_test(secrets
  SOURCES constant_time_test.cpp hand_over_test.cpp masks_test.cpp parties.cpp randomness_test.cpp
    register_spills.cpp sets_test.cpp taps.cpp traces.cpp wiping_test.cpp
  LINK wavegate_clear wavegate_mix wavegate_plan_views wavegate_sets wavegate_values)
target_link_options(secrets_test PRIVATE -Wl,--wrap=getrandom)
function(wavegate_tap macro symbol)
  set_property(SOURCE taps.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${symbol}")
  target_link_options(secrets_test PRIVATE -Wl,--wrap=${symbol})
endfunction()
set(extent Lm18446744073709551615EE)
wavegate_tap(SILENT_OT
  _ZN8wavegate2ot8SilentOtC1ERNS0_7ChannelEPKNS_6crypto5DeltaERKSt5arrayIhLm32EERKNS1_7OptionsE)
wavegate_tap(MAKE_PRODUCTS _ZN8wavegate2ot8SilentOt12makeProductsESt4spanINS0_8ProductsE${extent})
wavegate_tap(MAKE_COTS _ZN8wavegate2ot8SilentOt8makeCotsESt4spanINS_5BlockE${extent})
wavegate_tap(EXCHANGE
  _ZN8wavegate9transport6Duplex8exchangeESt4spanIKSt4byte${extent}S2_IS3_${extent})
set_property(SOURCE traces.cpp PROPERTY COMPILE_OPTIONS -O2)

if(WAVEGATE_HAS_CUDA)
  target_sources(secrets_test PRIVATE gpu_test.cpp)
  target_link_libraries(secrets_test PRIVATE CUDA::cudart_static)
  foreach(function cudaMalloc cudaHostAlloc cudaFree cudaFreeHost cudaEventSynchronize)
    target_link_options(secrets_test PRIVATE -Wl,--wrap=${function})
  endforeach()
endif()

if(WAVEGATE_SANITIZE)
  target_compile_definitions(secrets_test PRIVATE WAVEGATE_SANITIZED)
else()
  find_program(WAVEGATE_VALGRIND valgrind REQUIRED)
  # A definition, so that what was built before valgrind was installed is built again.
  target_compile_definitions(wavegate_crypto PUBLIC $<BUILD_INTERFACE:WAVEGATE_VALGRIND_MARKS>)
  add_test(NAME valgrind.ConstantTime
    COMMAND ${WAVEGATE_VALGRIND} --quiet --suppressions=${CMAKE_CURRENT_SOURCE_DIR}/valgrind.supp
      $<TARGET_FILE:secrets_test> --gtest_filter=ConstantTime*)
  set_tests_properties(valgrind.ConstantTime PROPERTIES TIMEOUT 900 FAIL_REGULAR_EXPRESSION SKIPPED)
endif()
