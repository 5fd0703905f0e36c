wavegate_library(lowering
  SOURCES branches.cpp captures.cpp direction.cpp expressions.cpp grid_builder.cpp grid_reads.cpp
    grids.cpp indices.cpp loop_roles.cpp loops.cpp lower.cpp memory.cpp narrowing.cpp object.cpp
    outputs.cpp probes.cpp projection.cpp reductions.cpp requirements.cpp rolled_loop.cpp
    index_terms.cpp shifted_arrays.cpp shifted_rows.cpp statements.cpp sweep.cpp tree.cpp
  PUBLIC wavegate_analysis
  PRIVATE wavegate_plan_views)
set_property(TARGET wavegate_lowering PROPERTY UNITY_BUILD_BATCH_SIZE 32)
