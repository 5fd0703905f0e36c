wavegate_unit_test(membership SOURCES bls_test.cpp handshake_test.cpp
  LINK wavegate_pairings wavegate_transport nlohmann_json::nlohmann_json)
