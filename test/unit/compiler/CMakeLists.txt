wavegate_unit_test(compiler
  SOURCES agreement_test.cpp arithmetic_test.cpp random_alignment.cpp random_dynamic_program.cpp
    random_program.cpp synthesis_test.cpp
  LINK wavegate_circuit wavegate_clear wavegate_compiler wavegate_garble
    wavegate_interpreter)
