wavegate_library(schedule
  SOURCES batches.cpp frame.cpp layout.cpp program.cpp runs.cpp schedule.cpp
  PUBLIC wavegate_plan)
