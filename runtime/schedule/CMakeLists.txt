wavegate_library(schedule
  SOURCES batches.cpp frame.cpp lanes.cpp layout.cpp outline.cpp program.cpp schedule.cpp stores.cpp
    survey.cpp tiles.cpp walk.cpp
  PUBLIC wavegate_plan)
