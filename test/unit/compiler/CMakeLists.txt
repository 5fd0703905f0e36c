add_subdirectory(frontend)

# agreement_test.cpp checks all passes together, on the programs that random/ draws.
wavegate_unit_test(compiler
  SOURCES agreement_test.cpp circuit/arithmetic_test.cpp circuit/products_test.cpp
    circuit/shallow_test.cpp circuit/synthesis_test.cpp dealt_base_keys.cpp ir/relation_test.cpp
    program_source_test.cpp
    random/random_alignment.cpp random/random_chain.cpp random/random_dynamic_program.cpp
    random/random_nest.cpp random/random_program.cpp random/random_shifts.cpp
  LINK wavegate_circuit wavegate_clear wavegate_mix wavegate_program_source
    wavegate_interpreter)
