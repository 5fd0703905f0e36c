wavegate_library(plan SOURCES affine.cpp circuit.cpp formula.cpp plan.cpp type.cpp verify.cpp
  PUBLIC wavegate_support)
