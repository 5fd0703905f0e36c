wavegate_library(dual SOURCES dual_execution.cpp equality.cpp examiner.cpp PUBLIC wavegate_garble)
target_link_libraries(wavegate_session PUBLIC wavegate_dual)
