wavegate_library(protocol
  SOURCES handshake.cpp messages.cpp pipeline.cpp run.cpp
  PUBLIC wavegate_schedule wavegate_transport
  PRIVATE wavegate_clear wavegate_crypto)
