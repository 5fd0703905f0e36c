wavegate_library(lowering
  SOURCES accumulators.cpp array_flow.cpp branches.cpp calls.cpp captures.cpp chains.cpp copier.cpp
    direction.cpp equation_groups.cpp equations.cpp expressions.cpp fold_grids.cpp free_choices.cpp
    grid_builder.cpp grid_reads.cpp grids.cpp index_terms.cpp indices.cpp live_variables.cpp
    long_arrays.cpp loop_roles.cpp loop_variables.cpp loops.cpp lower.cpp memory.cpp narrowing.cpp
    nest_array.cpp nest_choice.cpp nest_grids.cpp nest_periods.cpp nest_results.cpp nest_shifts.cpp
    nest_trace.cpp nest_wires.cpp object.cpp outputs.cpp probes.cpp projection.cpp
    public_subscripts.cpp reductions.cpp requirements.cpp rolled_loop.cpp secret_subscripts.cpp
    selections.cpp shifted_arrays.cpp shifted_reads.cpp shifted_rows.cpp statements.cpp sweep.cpp
    tree.cpp
  PUBLIC wavegate_analysis
  PRIVATE wavegate_plan_views)
set_property(TARGET wavegate_lowering PROPERTY UNITY_BUILD_BATCH_SIZE 14)
