wavegate_library(crypto
  SOURCES base_ot.cpp delta.cpp iknp.cpp ot.cpp prg.cpp random.cpp transpose.cpp
  PUBLIC wavegate_support
  PRIVATE OpenSSL::Crypto)
