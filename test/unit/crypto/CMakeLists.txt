wavegate_unit_test(crypto SOURCES crypto_test.cpp LINK wavegate_crypto OpenSSL::Crypto)
