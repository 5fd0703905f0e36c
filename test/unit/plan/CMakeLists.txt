wavegate_unit_test(plan
  SOURCES plan_files_test.cpp plan_test.cpp schedule_test.cpp
  LINK wavegate_clear wavegate_formats)
