# What outlasts a run: preparations, the list of spent ones, failed tests, and a batch's results.
wavegate_library(storage
  SOURCES checkpoint.cpp draft.cpp folder.cpp ledger.cpp lines.cpp preparation.cpp record.cpp
    result_file.cpp state_folder.cpp test_log.cpp
  PUBLIC wavegate_plan wavegate_transport wavegate_values
  PRIVATE wavegate_crypto wavegate_plan_files wavegate::xxhash nlohmann_json::nlohmann_json)
