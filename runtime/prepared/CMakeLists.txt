wavegate_library(prepared
  SOURCES draft.cpp folder.cpp ledger.cpp preparation.cpp record.cpp
  PUBLIC wavegate_plan
  PRIVATE wavegate_formats wavegate::xxhash nlohmann_json::nlohmann_json)
