# The libraries that read input files: wavegate::zlib, wavegate::hts, and wavegate::fccp for CSV.

wavegate_import(zlib zlib.h z)
add_library(wavegate::fccp INTERFACE IMPORTED GLOBAL)
if(NOT WAVEGATE_IN_CONDA)
  wavegate_import_htslib(wavegate::zlib)
  find_path(fccp_INCLUDE_DIR libfccp/csv.h REQUIRED)
  target_include_directories(wavegate::fccp INTERFACE ${fccp_INCLUDE_DIR})
  return()
endif()

# A conda environment has GNU's iconv in place of the C library's. Its licence asks for a shared one.
wavegate_import(iconv iconv.h libiconv.so)
target_link_libraries(wavegate_support PRIVATE wavegate::iconv)

# conda-forge has neither htslib nor the CSV parser, so Debian 12's are built from their sources.
include(FetchContent)

function(wavegate_fetch name file sha256)
  # A release moves to the second host when its support ends.
  FetchContent_Declare(${name} URL_HASH SHA256=${sha256} DOWNLOAD_EXTRACT_TIMESTAMP OFF
    URL ${WAVEGATE_SOURCE_MIRROR}/${file})
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

wavegate_fetch(htslib h/htslib/htslib_1.16%2bds.orig.tar.bz2
  2d10941e47cf0c05d1496e73e2beaef39e7584eb326367476b12cad04e7794be)
wavegate_fetch(htscodecs h/htscodecs/htscodecs_1.3.0.orig.tar.gz
  696c0affbfa7e59276e0dfc71dcba2f04b0a6db12998f30f1baf2fc21e9113f4)
wavegate_fetch(fccp f/fast-cpp-csv-parser/fast-cpp-csv-parser_0.0%2bgit20160525%7e9bf299c.orig.tar.xz
  7523d22b56088427851c6c43d05cb55a04de627c82e334b381006b7ed58221e6)

# The headers that their own scripts would write, for a build with no network code or plug-ins.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(CONFIGURE OUTPUT ${generated}/config.h CONTENT [[
#define HAVE_DRAND48 1
#define HAVE_EXTERNAL_LIBHTSCODECS 1
]])
file(CONFIGURE OUTPUT ${generated}/version.h CONTENT [[
#define HTS_VERSION_TEXT "1.16"
#define HTSCODECS_VERSION_TEXT "1.3.0"
]])
file(CONFIGURE OUTPUT ${generated}/config_vars.h CONTENT [[
#define HTS_CC ""
#define HTS_CPPFLAGS ""
#define HTS_CFLAGS ""
#define HTS_LDFLAGS ""
]])
configure_file(${fccp_SOURCE_DIR}/csv.h ${generated}/include/libfccp/csv.h COPYONLY)

file(GLOB sources
  ${htslib_SOURCE_DIR}/*.c ${htslib_SOURCE_DIR}/cram/*.c ${htscodecs_SOURCE_DIR}/htscodecs/*.c)
list(FILTER sources EXCLUDE REGEX "/(bgzip|htsfile|tabix|plugin|hfile_[^/]*|[^/]*pr_[^/]*)\\.c$")
add_library(wavegate_hts STATIC ${sources})
set_target_properties(wavegate_hts PROPERTIES C_STANDARD 99)
target_compile_options(wavegate_hts PRIVATE -w -ffunction-sections -fdata-sections)
target_include_directories(wavegate_hts PRIVATE ${generated} ${htscodecs_SOURCE_DIR})
target_include_directories(wavegate_hts SYSTEM PUBLIC ${htslib_SOURCE_DIR})
target_link_libraries(wavegate_hts PRIVATE wavegate::zlib Threads::Threads m)
add_library(wavegate::hts ALIAS wavegate_hts)
target_include_directories(wavegate::fccp INTERFACE ${generated}/include)
