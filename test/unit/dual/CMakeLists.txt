wavegate_unit_test(dual SOURCES cheating_test.cpp guards_test.cpp
  LINK wavegate_clear wavegate_dual wavegate_tampering)
