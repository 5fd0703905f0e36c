wavegate_library(circuit
  SOURCES arithmetic.cpp blast.cpp demand.cpp rewrite.cpp small_functions.cpp xag.cpp
  PUBLIC wavegate_grid)
