wavegate_unit_test(values SOURCES forms_test.cpp json_test.cpp records_test.cpp table_test.cpp text_test.cpp
  pgs_test.cpp vcf_test.cpp
  LINK wavegate_values wavegate::hts wavegate::zlib wavegate::gmp)
