wavegate_library(sets
  SOURCES intersection.cpp order.cpp terms.cpp
  PUBLIC wavegate_curves wavegate_protocol wavegate_values
  PRIVATE wavegate::xxhash)
target_link_libraries(wavegate_session PUBLIC wavegate_sets)
