wavegate_unit_test(share SOURCES and_gates_test.cpp sharing_test.cpp supply_test.cpp
  LINK wavegate_share nlohmann_json::nlohmann_json OpenSSL::Crypto)
