wavegate_library(clear SOURCES bit_memory.cpp scalar_mover.cpp simulate.cpp PUBLIC wavegate_schedule)
# At -O2, GCC does not unroll the loops over a block's words.
target_compile_options(wavegate_clear PRIVATE $<$<CONFIG:Release>:-O3>)
