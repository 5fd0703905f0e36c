wavegate_library(emit
  SOURCES alone.cpp draft.cpp extract.cpp hoist.cpp invariants.cpp keep.cpp liveness.cpp
    parts.cpp prior.cpp rewrite_circuits.cpp shorten_steps.cpp stages.cpp
  PUBLIC wavegate_circuit)
