wavegate_library(formats
  SOURCES bristol.cpp circuit_files.cpp circuit_plan.cpp shdl.cpp text_files.cpp truth_table.cpp
  PUBLIC wavegate_plan)
