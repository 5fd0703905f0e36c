wavegate_library(schedule
  SOURCES assembly.cpp batches.cpp family.cpp frame.cpp gate_kinds.cpp lane_code.cpp lanes.cpp
    layout.cpp outline.cpp program.cpp round.cpp schedule.cpp stores.cpp survey.cpp tiles.cpp walk.cpp
  PUBLIC wavegate_plan)
