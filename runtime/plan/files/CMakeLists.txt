# A layer of its own, above formats/: a plan's files hold SHDL.
wavegate_library(plan_files
  SOURCES plan_files.cpp plan_reader.cpp plan_writer.cpp
  PUBLIC wavegate_formats
  PRIVATE nlohmann_json::nlohmann_json)
