# Defines the imported target wavegate::<name> from a header and a library, static if there is one.
# A library that is named by its file is taken as it is.
function(wavegate_import name header library)
  if(TARGET wavegate::${name})
    return()
  endif()
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY NAMES lib${library}.a ${library} NAMES_PER_DIR REQUIRED)
  add_library(wavegate::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(wavegate::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR}
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

# Defines wavegate::hts, with the libraries that a static htslib calls, and lists the files of all
# of them in hts_LIBRARIES. The argument is the target of zlib.
function(wavegate_import_htslib)
  find_path(hts_INCLUDE_DIR htslib/hts.h REQUIRED)
  set(files "")
  foreach(name IN ITEMS hts htscodecs deflate lzma bz2)
    find_library(${name}_LIBRARY NAMES lib${name}.a ${name} NAMES_PER_DIR REQUIRED)
    list(APPEND files ${${name}_LIBRARY})
    if(NOT hts_LIBRARY MATCHES "\\.a$")
      break()
    endif()
  endforeach()
  set(hts_LIBRARIES ${files} CACHE INTERNAL "")
  add_library(wavegate::hts INTERFACE IMPORTED GLOBAL)
  target_include_directories(wavegate::hts INTERFACE ${hts_INCLUDE_DIR})
  # Debian's static builds are not position-independent, so they suit only programs.
  list(TRANSFORM files REPLACE "\\.a$"
    ".$<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,a,so>")
  target_link_libraries(wavegate::hts INTERFACE ${files} ${ARGN} m ${CMAKE_DL_LIBS})
endfunction()
