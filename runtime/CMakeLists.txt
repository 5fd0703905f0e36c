# Each folder is a library. A protocol adds itself to the session, which therefore comes first.
add_subdirectory(session)
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM folders REPLACE /CMakeLists.txt "")
list(REMOVE_ITEM folders session)
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
