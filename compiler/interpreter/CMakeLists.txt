wavegate_library(interpreter
  SOURCES interpreter.cpp numbers.cpp parties.cpp
  PUBLIC wavegate_support
  PRIVATE wavegate_frontend wavegate::gmpxx)
