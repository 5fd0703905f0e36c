wavegate_unit_test(protocol SOURCES protocol_test.cpp series_test.cpp
  LINK wavegate_protocol)
