wavegate_unit_test(frontend
  SOURCES language_test.cpp program_test.cpp running.cpp
  LINK wavegate_frontend wavegate_interpreter wavegate_values nlohmann_json::nlohmann_json)
