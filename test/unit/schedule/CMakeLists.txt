wavegate_unit_test(schedule SOURCES formula_lanes_test.cpp schedule_test.cpp
  LINK wavegate_clear wavegate_garble)
