wavegate_library(protocol
  SOURCES bursts.cpp handshake.cpp messages.cpp portioned_jobs.cpp probe.cpp record_lists.cpp
    run.cpp stats.cpp
  PUBLIC wavegate_device wavegate_schedule wavegate_transport
  PRIVATE wavegate_clear wavegate_crypto)
