# What `wavegate bench` measures. It prints nothing.
wavegate_library(bench
  SOURCES gates.cpp transfers.cpp
  PUBLIC wavegate_garble
  PRIVATE wavegate_clear wavegate_ot wavegate_protocol)
