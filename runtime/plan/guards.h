#pragma once

#include "runtime/plan/plan.h"

namespace wavegate::plan {

/// Puts stages in front, so that whatever bits a party gives act as a value of their type: an
/// unused code is the first one, a length stops at its bound, what is missing or past a length is
/// zero, and a text ends at its first filling. No stage may be computed by one party. Fails if such
/// an input has too many dimensions.
void guardInputs(Plan &plan);

} // namespace wavegate::plan
