// What the wrappers of isl's sets and maps share.
#pragma once

#include "compiler/ir/region.h"

#include <isl/aff.h>
#include <isl/val.h>

#include <memory>

namespace wavegate::grid::isl {

template <typename T, auto Free>
using Owned = std::unique_ptr<T, std::integral_constant<decltype(Free), Free>>;

/// This thread's.
isl_ctx *context();
[[noreturn]] void failInIsl();

/// A count or a truth value.
inline int checked(int result) {
  if (result < 0)
    failInIsl();
  return result;
}

template <typename T>
T *checked(T *result) {
  if (result == nullptr)
    failInIsl();
  return result;
}

int64_t takeInteger(isl_val *taken);
isl_aff *toIsl(const plan::Affine &expression, size_t variables);

/// A formula on the points of `domain`, or null if it is not quasi-affine.
isl_pw_aff *toIsl(const plan::Formula &formula, const Region &domain);
/// These take their argument.
plan::Formula takeFormula(isl_aff *expression);
plan::Formula takeCondition(isl_set *points);

} // namespace wavegate::grid::isl

namespace wavegate::grid {

struct RawSets {
  static isl_set *copyOf(const Region &region) { return region.copy(); }
  static size_t variablesOf(const Region &region) { return region.variables_; }
  static Region take(isl_set *set, size_t variables) { return {set, variables}; }
};

} // namespace wavegate::grid
