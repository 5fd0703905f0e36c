wavegate_library(values
  SOURCES cells.cpp
    formats.cpp fraction.cpp header.cpp input.cpp integer.cpp json.cpp key.cpp letters.cpp
    output.cpp record_list.cpp records.cpp rows.cpp sink.cpp source.cpp table.cpp text.cpp
    unpack.cpp
    item_sequences.cpp item_tables.cpp item_variants.cpp items.cpp
    columns.cpp hts_stream.cpp pgs.cpp sites.cpp vcf.cpp vcf_file.cpp
  PUBLIC wavegate_plan
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto wavegate::fccp wavegate::hts wavegate::zlib)
