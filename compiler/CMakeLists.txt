add_subdirectory(frontend)
add_subdirectory(interpreter)
add_subdirectory(ir)
add_subdirectory(analysis)
add_subdirectory(lowering)
add_subdirectory(circuit)
add_subdirectory(simplify)
add_subdirectory(emit)

wavegate_library(compiler SOURCES compile.cpp large_stack.cpp
  PUBLIC wavegate_frontend wavegate_plan
  PRIVATE wavegate_emit wavegate_lowering wavegate_simplify)
