wavegate_library(analysis
  SOURCES arrivals.cpp bounds.cpp class_ranges.cpp forms.cpp loop_advice.cpp public_values.cpp
    ranges.cpp relations.cpp schedule_search.cpp search.cpp wavefronts.cpp widths.cpp
    wire_ranges.cpp wraps.cpp
  PUBLIC wavegate_ir
  PRIVATE wavegate::gmpxx)
