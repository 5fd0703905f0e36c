wavegate_library(membership SOURCES authority.cpp credential.cpp introduction.cpp signed_file.cpp
  PUBLIC wavegate_support
  PRIVATE wavegate_crypto wavegate_pairings)
