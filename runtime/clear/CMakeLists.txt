wavegate_library(clear SOURCES simulate.cpp PUBLIC wavegate_schedule)
