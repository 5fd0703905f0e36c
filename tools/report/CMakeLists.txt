# Text, JSON and the page of `inspect --html`, for the command and for Python. It prints nothing.
wavegate_library(report
  SOURCES inspection.cpp intersection.cpp outcome.cpp
    page/dependences.cpp page/grid_map.cpp page/html.cpp page/lines.cpp page/page.cpp
    page/stages.cpp
  PUBLIC wavegate_plan_views wavegate_program_source wavegate_session
  PRIVATE wavegate_garble wavegate::llvm_headers nlohmann_json::nlohmann_json)
set_property(TARGET wavegate_report PROPERTY UNITY_BUILD_BATCH_SIZE 32)
wavegate_glue_code(wavegate_report)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/style.css)
file(READ page/style.css style)
file(CONFIGURE OUTPUT generated/page_style.inc CONTENT "R\"css(@style@)css\"\n" @ONLY)
target_include_directories(wavegate_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
