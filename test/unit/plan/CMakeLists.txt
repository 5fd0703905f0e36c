wavegate_unit_test(plan SOURCES plan_files_test.cpp plan_test.cpp LINK wavegate_plan_views)
