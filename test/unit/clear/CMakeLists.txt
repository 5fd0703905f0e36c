wavegate_unit_test(clear SOURCES bit_memory_test.cpp simulate_test.cpp LINK wavegate_clear)
