wavegate_library(crypto
  SOURCES base_ot.cpp delta.cpp iknp.cpp label_cipher.cpp ot.cpp prg.cpp random.cpp transpose.cpp
  PUBLIC wavegate_support
  PRIVATE OpenSSL::Crypto)
