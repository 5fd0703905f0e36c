wavegate_unit_test(ot SOURCES expander_test.cpp ot_test.cpp silent_ot_test.cpp
  LINK wavegate_device_cuda wavegate_ot OpenSSL::Crypto nlohmann_json::nlohmann_json)
