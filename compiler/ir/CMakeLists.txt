llvm_map_components_to_libnames(llvm_core core)
llvm_map_components_to_libnames(llvm_passes scalaropts)
wavegate_library(ir
  SOURCES builder.cpp clean_up.cpp integers.cpp isl.cpp low_bits.cpp printer.cpp quasi_affine.cpp
    region.cpp relation.cpp source_lines.cpp unit.cpp
  PUBLIC wavegate_frontend wavegate_plan wavegate::llvm_headers ${llvm_core}
  PRIVATE wavegate::isl ${llvm_passes})
