wavegate_library(plan
  SOURCES affine.cpp circuit.cpp cost.cpp formula.cpp guards.cpp knowledge.cpp link_speed.cpp
    notation.cpp plan.cpp type.cpp verify.cpp
  PUBLIC wavegate_support)

add_subdirectory(files)
