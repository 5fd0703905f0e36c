# A layer of its own, above formats/ and garble/: a plan's files hold SHDL and the size of tables.
wavegate_library(plan_files
  SOURCES figures.cpp flatten.cpp plan_files.cpp plan_reader.cpp plan_writer.cpp
  PUBLIC wavegate_formats wavegate_garble_jobs
  PRIVATE nlohmann_json::nlohmann_json)
