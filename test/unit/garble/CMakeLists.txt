# What the back ends compute.
wavegate_unit_test(engine
  SOURCES cpu_engine_test.cpp engine_test.cpp kernels_test.cpp pinned_tables_test.cpp
  LINK wavegate_garble OpenSSL::Crypto nlohmann_json::nlohmann_json)

wavegate_unit_test(garble
  SOURCES chunks_test.cpp jobs_test.cpp lane_code_test.cpp start_test.cpp
  LINK wavegate_clear wavegate_garble)

# A weak function in a file built for wide vectors could replace everyone else's copy of it.
if(TARGET wavegate_garble_cpu_x86)
  add_test(NAME Kernels.ExportNoFunctions
    COMMAND ${CMAKE_NM} --defined-only --extern-only $<TARGET_OBJECTS:wavegate_garble_cpu_x86>
      $<TARGET_OBJECTS:wavegate_ot_x86> $<TARGET_OBJECTS:wavegate_curves_x86>
    COMMAND_EXPAND_LISTS)
  set_tests_properties(Kernels.ExportNoFunctions PROPERTIES FAIL_REGULAR_EXPRESSION " [TW] _Z")
endif()
