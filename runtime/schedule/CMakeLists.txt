wavegate_library(schedule
  SOURCES batches.cpp frame.cpp gate_kinds.cpp lane_code.cpp lanes.cpp layout.cpp outline.cpp
    program.cpp schedule.cpp stores.cpp survey.cpp tiles.cpp walk.cpp
  PUBLIC wavegate_plan)
