wavegate_unit_test(plan
  SOURCES circuit_files_test.cpp lane_code_test.cpp plan_files_test.cpp plan_test.cpp schedule_test.cpp
  LINK wavegate_clear wavegate_formats wavegate_values nlohmann_json::nlohmann_json)
