wavegate_unit_test(share SOURCES and_gates_test.cpp sharing_test.cpp supply_test.cpp
  LINK wavegate_device_cuda wavegate_share nlohmann_json::nlohmann_json OpenSSL::Crypto)
