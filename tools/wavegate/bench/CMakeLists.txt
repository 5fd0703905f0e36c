# What `wavegate bench` measures. It prints nothing.
wavegate_library(bench
  SOURCES curves.cpp gates.cpp pairings.cpp transfers.cpp
  PUBLIC wavegate_garble
  PRIVATE wavegate_clear wavegate_curves wavegate_ot wavegate_pairings wavegate_protocol)
