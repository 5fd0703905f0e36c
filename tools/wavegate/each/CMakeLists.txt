# A batch: one program on each pair of the parties' records. It prints nothing.
wavegate_library(each
  SOURCES agenda.cpp checkpoint.cpp journal.cpp lines.cpp party.cpp records.cpp simulation.cpp
    tokens.cpp
  PUBLIC wavegate_driver
  PRIVATE wavegate_clear wavegate_crypto wavegate_plan_files wavegate::xxhash OpenSSL::Crypto)
# Its time goes into the libraries below it, and -O1 builds much sooner.
target_compile_options(wavegate_each PRIVATE $<$<CONFIG:Release>:-O1>)
