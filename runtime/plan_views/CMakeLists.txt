# What shows a plan as it is garbled: its figures, and its whole run as one circuit.
wavegate_library(plan_views
  SOURCES figures.cpp figures_json.cpp flatten.cpp
  PUBLIC wavegate_garble_jobs wavegate_plan_files
  PRIVATE nlohmann_json::nlohmann_json)
