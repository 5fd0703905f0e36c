# The folders of the back ends, in the order of preference.
set(back_ends cuda cpu)

# What a job's tables are, without any engine to make them.
wavegate_library(garble_jobs
  SOURCES class_code.cpp division.cpp garbled_job.cpp job_cache.cpp job_group.cpp lane_code.cpp packer.cpp
  PUBLIC wavegate_device wavegate_schedule)

wavegate_library(garble
  SOURCES evaluator.cpp garbler.cpp garbling.cpp pipeline.cpp players.cpp
    start.cpp table_channels.cpp ${CMAKE_CURRENT_BINARY_DIR}/generated/back_ends.cpp
  PUBLIC wavegate_garble_jobs wavegate_ot wavegate_protocol wavegate_storage)
target_link_libraries(wavegate_session PUBLIC wavegate_garble)

foreach(name IN LISTS back_ends)
  add_subdirectory(${name})
  target_link_libraries(wavegate_garble PUBLIC wavegate_garble_${name})
  string(APPEND includes "#include \"runtime/garble/${name}/engine.h\"\n")
  string(APPEND entries "${name}::backEnd(), ")
endforeach()
configure_file(back_ends.cpp.in generated/back_ends.cpp @ONLY)
