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
wavegate_library(program_source SOURCES bundled.cpp grid_values.cpp program_source.cpp
  PUBLIC wavegate_compiler wavegate_session
  PRIVATE wavegate_formats wavegate_interpreter wavegate::gmpxx wavegate::llvm_headers)
