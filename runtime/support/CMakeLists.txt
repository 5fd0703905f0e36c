wavegate_library(support
  SOURCES diagnostic.cpp encoding.cpp files.cpp hex.cpp json_shape.cpp machine.cpp
    option_names.cpp own_output.cpp packed_bits.cpp secret.cpp units.cpp
  PUBLIC wavegate::sodium
  PRIVATE Iconv::Iconv)

if(fmt_VERSION MATCHES "^9\\.")
  add_library(wavegate_fmt STATIC fmt_library.cpp)
  target_include_directories(wavegate_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(wavegate_support PUBLIC wavegate_fmt)
else()
  target_link_libraries(wavegate_support PUBLIC fmt::fmt-header-only)
endif()
