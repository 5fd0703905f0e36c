wavegate_library(emit
  SOURCES extract.cpp hoist.cpp keep.cpp liveness.cpp stages.cpp
  PUBLIC wavegate_circuit)
