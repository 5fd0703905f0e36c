llvm_map_components_to_libnames(llvm_passes scalaropts)
wavegate_library(lowering
  SOURCES body.cpp captures.cpp expressions.cpp grids.cpp integers.cpp lower.cpp memory.cpp
          object.cpp optimize.cpp statements.cpp
  PUBLIC wavegate_grid
  PRIVATE ${llvm_passes})
