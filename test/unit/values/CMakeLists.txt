wavegate_unit_test(values SOURCES forms_test.cpp json_test.cpp records_test.cpp table_test.cpp text_test.cpp
  LINK wavegate_values wavegate::zlib wavegate::gmp)
