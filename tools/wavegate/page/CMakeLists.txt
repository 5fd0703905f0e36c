# The page of `inspect --html`.
wavegate_library(page
  SOURCES dependences.cpp grid_map.cpp html.cpp lines.cpp memory.cpp page.cpp parallelism.cpp
    stages.cpp
  PUBLIC wavegate_driver
  PRIVATE wavegate_compiler wavegate_plan_files)
# It would spend seconds in the optimiser and milliseconds at run time.
target_compile_options(wavegate_page PRIVATE -O0)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS style.css)
file(READ style.css style)
file(CONFIGURE OUTPUT generated/page_style.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)
target_include_directories(wavegate_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
