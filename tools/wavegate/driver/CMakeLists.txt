# What every front door needs to take a source and inputs to a result. It prints nothing.
wavegate_library(driver
  SOURCES description.cpp failure.cpp grid_tables.cpp job.cpp
    linked.cpp options.cpp participant.cpp party.cpp ready_party.cpp
    report.cpp results.cpp route.cpp simulation.cpp sizes.cpp source.cpp task.cpp
  PUBLIC wavegate_protocol wavegate_schedule wavegate_values
  PRIVATE wavegate_compiler wavegate_frontend wavegate_clear
    wavegate_plan_files wavegate_interpreter wavegate::gmpxx wavegate::llvm_headers
    nlohmann_json::nlohmann_json)
set_property(TARGET wavegate_driver PROPERTY UNITY_BUILD_BATCH_SIZE 32)
set_property(SOURCE participant.cpp PROPERTY
  COMPILE_DEFINITIONS WAVEGATE_VERSION="${PROJECT_VERSION}")
# It would spend seconds in the optimiser and microseconds at run time.
set_property(SOURCE description.cpp PROPERTY COMPILE_OPTIONS -O0)
