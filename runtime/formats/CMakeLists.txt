wavegate_library(formats
  SOURCES bristol.cpp circuit_files.cpp circuit_plan.cpp figures.cpp flatten.cpp notation.cpp
    plan_files.cpp plan_reader.cpp plan_writer.cpp shdl.cpp text_files.cpp truth_table.cpp
    type_notes.cpp
  PUBLIC wavegate_schedule
  PRIVATE nlohmann_json::nlohmann_json)
