#include "compiler/ir/isl.h"

#include "compiler/ir/relation.h"
#include "runtime/support/error.h"

#include <isl/options.h>
#include <isl/space.h>

#include <cerrno>

namespace wavegate::grid::isl {

isl_ctx *context() {
  thread_local Owned<isl_ctx, isl_ctx_free> owned;
  if (!owned) {
    owned.reset(isl_ctx_alloc());
    if (!owned)
      throw std::bad_alloc();
    // Its own messages would come before ours.
    isl_options_set_on_error(owned.get(), ISL_ON_ERROR_CONTINUE);
  }
  return owned.get();
}

void failInIsl() {
  if (isl_ctx_get_max_operations(context()) != 0)
    throw TooIntricate();
  if (errno == ENOMEM)
    throw std::bad_alloc();
  throw std::logic_error("an operation on an integer set failed");
}

int64_t takeInteger(isl_val *taken) {
  const Owned<isl_val, isl_val_free> value(checked(taken));
  if (isl_val_is_int(value.get()) != isl_bool_true)
    throw std::logic_error("an integer set is empty or unbounded");
  if (isl_val_cmp_si(value.get(), INT64_MAX) > 0 || isl_val_cmp_si(value.get(), -INT64_MAX) < 0)
    fail(Fault::Input, "a position in a grid is too large: it does not fit in 64 bits");
  return isl_val_get_num_si(value.get());
}

isl_aff *toIsl(const plan::Affine &expression, size_t variables) {
  isl_aff *result = isl_aff_zero_on_domain_space(isl_space_set_alloc(context(), 0, variables));
  result = isl_aff_set_constant_val(result, isl_val_int_from_si(context(), expression.constant()));
  for (size_t i = 0; i < expression.variableCount(); ++i)
    result = isl_aff_set_coefficient_val(result, isl_dim_in, i,
                                         isl_val_int_from_si(context(), expression.coefficient(i)));
  return checked(result);
}

} // namespace wavegate::grid::isl
