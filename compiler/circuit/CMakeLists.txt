wavegate_library(circuit SOURCES arithmetic.cpp blast.cpp demand.cpp xag.cpp PUBLIC wavegate_grid)
