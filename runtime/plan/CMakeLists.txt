wavegate_library(plan SOURCES affine.cpp type.cpp PUBLIC wavegate_support)
