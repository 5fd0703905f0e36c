wavegate_library(prepared
  SOURCES draft.cpp folder.cpp ledger.cpp preparation.cpp record.cpp
  PUBLIC wavegate_plan
  PRIVATE wavegate_plan_files wavegate::xxhash nlohmann_json::nlohmann_json)
