#pragma once

#include "runtime/plan/plan.h"
#include "runtime/support/error.h"

namespace wavegate::session {

/// Who gave a value, for messages.
struct Origin {
  std::string name; ///< Such as "the plan" or "Alice's input".
  Fault fault;      ///< Of a value that does not fit.
};

/// The public constants of a run, each with its origin.
class Sizes {
public:
  /// Fails, naming both origins, if a value differs from an earlier one.
  void add(const plan::SizeValues &values, const Origin &origin);
  void add(const Sizes &other);
  /// Fails, naming its origin, if `name` has a value outside 0 to `max`. `limit` says who set that.
  void requireAtMost(const std::string &name, int64_t max, std::string_view limit) const;

  [[nodiscard]] const plan::SizeValues &values() const { return values_; }

private:
  plan::SizeValues values_;
  std::map<std::string, Origin> origins_;
};

/// What to do about a symbolic size that nothing has set.
enum class UnsetSize { Fails, TakesMaximum };

/// The value of each of a plan's symbolic sizes, in order.
[[nodiscard]] std::vector<int64_t> bindSizes(const plan::Plan &plan, const Sizes &sizes,
                                             UnsetSize unset = UnsetSize::Fails);
/// Those values by name, and the constants that the plan was compiled for.
[[nodiscard]] plan::SizeValues publicValues(const plan::Plan &plan, std::span<const int64_t> sizes);

/// "M=4, N=3".
[[nodiscard]] std::string formatValues(const plan::SizeValues &values);

} // namespace wavegate::session
