wavegate_library(clear SOURCES bit_memory.cpp scalar_mover.cpp simulate.cpp step_runner.cpp
  PUBLIC wavegate_schedule PRIVATE wavegate_device)
# At -O2, GCC does not unroll the loops over a block's words.
target_compile_options(wavegate_clear PRIVATE $<$<CONFIG:Release>:-O3>)
