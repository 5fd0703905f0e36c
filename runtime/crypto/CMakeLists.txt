wavegate_library(crypto SOURCES delta.cpp prg.cpp random.cpp
  PUBLIC wavegate_support
  PRIVATE OpenSSL::Crypto)
