wavegate_unit_test(clear SOURCES simulate_test.cpp LINK wavegate_clear)
