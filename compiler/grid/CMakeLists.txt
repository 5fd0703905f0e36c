llvm_map_components_to_libnames(llvm_core core)
wavegate_library(grid
  SOURCES ir.cpp public_values.cpp ranges.cpp region.cpp wavefront.cpp wire_ranges.cpp
  PUBLIC wavegate_frontend wavegate_plan wavegate::llvm_headers ${llvm_core}
  PRIVATE wavegate::isl)
