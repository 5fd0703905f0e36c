wavegate_library(formats
  SOURCES figures.cpp notation.cpp plan_files.cpp plan_reader.cpp plan_writer.cpp shdl.cpp
    truth_table.cpp
  PUBLIC wavegate_schedule
  PRIVATE nlohmann_json::nlohmann_json)
