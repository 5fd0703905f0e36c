# What `wavegate bench` measures. It prints nothing.
wavegate_library(bench
  SOURCES curves.cpp gates.cpp transfers.cpp
  PUBLIC wavegate_garble
  PRIVATE wavegate_clear wavegate_curves wavegate_ot wavegate_protocol)
