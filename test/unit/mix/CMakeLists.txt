wavegate_unit_test(mix SOURCES memory_test.cpp mixing_test.cpp turns_test.cpp
  LINK wavegate_mix nlohmann_json::nlohmann_json OpenSSL::Crypto)
