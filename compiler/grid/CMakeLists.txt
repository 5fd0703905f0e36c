llvm_map_components_to_libnames(llvm_core core)
wavegate_library(grid
  SOURCES bounds.cpp class_ranges.cpp forms.cpp ir.cpp loop_advice.cpp public_values.cpp ranges.cpp
    region.cpp relations.cpp schedule_search.cpp search.cpp source_lines.cpp wavefronts.cpp
    widths.cpp wire_ranges.cpp wraps.cpp
  PUBLIC wavegate_frontend wavegate_plan wavegate::llvm_headers ${llvm_core}
  PRIVATE wavegate::gmpxx wavegate::isl)
