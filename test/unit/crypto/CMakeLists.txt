wavegate_unit_test(crypto
  SOURCES crypto_test.cpp
  LINK wavegate_crypto OpenSSL::Crypto Threads::Threads)

wavegate_unit_test(cpu
  SOURCES cpu_engine_test.cpp kernels_test.cpp
  LINK wavegate_cpu wavegate_crypto OpenSSL::Crypto nlohmann_json::nlohmann_json)

# A weak function in a file built for wide vectors could replace everyone else's copy of it.
if(TARGET wavegate_x86_kernels)
  add_test(NAME Kernels.ExportNoFunctions
    COMMAND ${CMAKE_NM} --defined-only --extern-only $<TARGET_OBJECTS:wavegate_x86_kernels>
    COMMAND_EXPAND_LISTS)
  set_tests_properties(Kernels.ExportNoFunctions PROPERTIES FAIL_REGULAR_EXPRESSION " [TW] _Z")
endif()
