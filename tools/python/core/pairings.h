#pragma once

#include <nanobind/nanobind.h>

namespace wavegate::python {

/// What wavegate.curves needs.
void bindPairings(nanobind::module_ &module);

} // namespace wavegate::python
