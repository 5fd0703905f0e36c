wavegate_unit_test(transport SOURCES duplex_test.cpp keys_test.cpp link_test.cpp
  LINK wavegate_transport OpenSSL::SSL)
target_link_options(transport_test PRIVATE -Wl,--wrap=SSL_key_update)
