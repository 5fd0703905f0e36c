wavegate_unit_test(ot SOURCES ot_test.cpp LINK wavegate_ot OpenSSL::Crypto Threads::Threads)
