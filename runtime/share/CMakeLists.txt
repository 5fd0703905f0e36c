wavegate_library(share
  SOURCES and_gates.cpp bundle.cpp code.cpp engine.cpp job_cache.cpp job_groups.cpp load.cpp
    player.cpp sharing.cpp strand.cpp supply.cpp timing.cpp
  PUBLIC wavegate_ot wavegate_protocol)
target_link_libraries(wavegate_session PUBLIC wavegate_share)
# At -O2, GCC does not vectorise a loop whose length it does not know.
target_compile_options(wavegate_share PRIVATE $<$<CONFIG:Release>:-O3>)
