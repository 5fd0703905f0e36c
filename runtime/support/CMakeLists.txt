wavegate_library(support SOURCES files.cpp PUBLIC fmt::fmt-header-only wavegate::sodium)
