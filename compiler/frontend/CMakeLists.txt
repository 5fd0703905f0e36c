llvm_map_components_to_libnames(llvm_support support)
wavegate_library(frontend
  SOURCES
    array_reductions.cpp check_calls.cpp check_decimals.cpp check_expressions.cpp check_floats.cpp
    check_program.cpp check_reductions.cpp check_statements.cpp check_types.cpp circuit_import.cpp
    constants.cpp depth.cpp diagnostics.cpp each_entries.cpp exact.cpp imports.cpp letter_flow.cpp
    out_of_memory.cpp outline.cpp parser.cpp reporter.cpp requirements.cpp returns.cpp scope.cpp
    score_matrix.cpp shape_traps.cpp traps.cpp tree_builder.cpp types.cpp wraps.cpp
  PUBLIC wavegate_plan wavegate::llvm_headers ${llvm_support}
  PRIVATE wavegate_formats wavegate_lang wavegate::gmp)
# The front end's time goes into ANTLR's runtime.
wavegate_cold_code(wavegate_frontend)
