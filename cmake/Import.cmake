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
