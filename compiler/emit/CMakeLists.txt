wavegate_library(emit
  SOURCES alone.cpp extract.cpp hoist.cpp invariants.cpp keep.cpp liveness.cpp parts.cpp stages.cpp
  PUBLIC wavegate_circuit)
