wavegate_library(circuit
  SOURCES arithmetic.cpp blast.cpp chains.cpp demand.cpp gate_limit.cpp haste.cpp lookahead.cpp
    netlist.cpp netlists.cpp pair_tables.cpp products.cpp rewrite.cpp shortcuts.cpp
    small_functions.cpp small_slots.cpp speculation.cpp synthesis.cpp xag.cpp
  PUBLIC wavegate_analysis)
