wavegate_library(protocol
  SOURCES conduit.cpp exchange.cpp handshake.cpp messages.cpp prepared_run.cpp
    roster.cpp run.cpp series.cpp side.cpp stats.cpp
  PUBLIC wavegate_garble wavegate_ot wavegate_prepared
  PRIVATE wavegate_clear)
