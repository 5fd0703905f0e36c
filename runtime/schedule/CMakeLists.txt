wavegate_library(schedule
  SOURCES cuts.cpp formula_lanes.cpp interface.cpp portions.cpp reuse.cpp
    frame.cpp lanes.cpp layout.cpp outline.cpp schedule.cpp stores.cpp survey.cpp walk.cpp
  PUBLIC wavegate_plan)
