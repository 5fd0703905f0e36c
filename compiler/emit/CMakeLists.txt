wavegate_library(emit
  SOURCES alone.cpp copies.cpp draft.cpp extract.cpp hoist.cpp invariants.cpp keep.cpp liveness.cpp
    min_cut.cpp own_cut.cpp owners.cpp parts.cpp prior.cpp rewrite_circuits.cpp shorten_steps.cpp
    stages.cpp
  PUBLIC wavegate_circuit)
