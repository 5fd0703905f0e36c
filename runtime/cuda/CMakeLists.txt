wavegate_library(cuda SOURCES absent.cpp PUBLIC wavegate_support)
