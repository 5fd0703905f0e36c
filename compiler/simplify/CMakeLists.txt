wavegate_library(simplify
  SOURCES algebra.cpp attempt.cpp difference_form.cpp difference_proof.cpp difference_slots.cpp
    extreme_trees.cpp level_code.cpp rebuilding.cpp regroup.cpp routes.cpp saturation.cpp
    saturation_monotone.cpp saturation_settled.cpp thresholds.cpp window.cpp zone.cpp
  PUBLIC wavegate_analysis
  PRIVATE wavegate_circuit)
