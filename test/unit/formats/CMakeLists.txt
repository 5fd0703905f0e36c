wavegate_unit_test(formats SOURCES circuit_files_test.cpp
  LINK wavegate_clear wavegate_plan_views wavegate_values nlohmann_json::nlohmann_json)
