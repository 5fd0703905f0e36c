llvm_map_components_to_libnames(llvm_passes scalaropts)
wavegate_library(lowering
  SOURCES body.cpp branches.cpp captures.cpp expressions.cpp grid_builder.cpp grid_reads.cpp
    grids.cpp indices.cpp integers.cpp loop_roles.cpp loops.cpp lower.cpp memory.cpp narrowing.cpp
    object.cpp optimize.cpp outputs.cpp reductions.cpp requirements.cpp rolled_loop.cpp
    statements.cpp step_count.cpp sweep.cpp tree.cpp
  PUBLIC wavegate_grid
  PRIVATE ${llvm_passes})
