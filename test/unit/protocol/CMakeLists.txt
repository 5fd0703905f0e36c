wavegate_unit_test(protocol
  SOURCES handshake_test.cpp job_groups_test.cpp messages_test.cpp probe_test.cpp run_test.cpp
  LINK wavegate_garble)
