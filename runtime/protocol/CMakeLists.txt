wavegate_library(protocol
  SOURCES conduit.cpp exchange.cpp handshake.cpp messages.cpp pipeline.cpp prepared_run.cpp
    roster.cpp run.cpp series.cpp side.cpp stats.cpp
  PUBLIC wavegate_prepared wavegate_schedule wavegate_transport
  PRIVATE wavegate_clear wavegate_crypto)
