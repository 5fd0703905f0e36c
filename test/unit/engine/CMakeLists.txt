wavegate_unit_test(engine
  SOURCES engine_test.cpp
  LINK wavegate_cpu wavegate_crypto wavegate_cuda wavegate_schedule OpenSSL::Crypto)
