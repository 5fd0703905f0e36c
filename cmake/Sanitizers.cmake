if(NOT WAVEGATE_SANITIZE)
  return()
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1")
add_compile_options(-fsanitize=${WAVEGATE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
if(WAVEGATE_FUZZ)
  add_compile_options(-g1 -fsanitize=fuzzer-no-link)
else()
  # These check every use of a pointer, which slows the build, and mostly repeat AddressSanitizer.
  add_compile_options(-fno-sanitize=null,alignment,object-size,vptr)
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${WAVEGATE_SANITIZE})

add_library(wavegate_sanitizer_options OBJECT ${PROJECT_SOURCE_DIR}/test/sanitizer_options.cpp)
