#pragma once

#include <nanobind/nanobind.h>

namespace wavegate::python {

/// Binds `json_of_integers`, which writes an array without making a Python int of each number.
void bindIntegerArrays(nanobind::module_ &module);

} // namespace wavegate::python
