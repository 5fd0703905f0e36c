wavegate_import(zlib zlib.h z)

wavegate_library(values
  SOURCES input.cpp integer.cpp json.cpp letters.cpp output.cpp record_list.cpp records.cpp
    scalar.cpp source.cpp table.cpp table_cells.cpp table_rows.cpp text.cpp unpack.cpp walk.cpp
  PUBLIC wavegate_plan
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto wavegate::zlib)
