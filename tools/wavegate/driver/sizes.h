#pragma once

#include "runtime/plan/type.h"
#include "runtime/support/error.h"

namespace wavegate::driver {

/// Who gave a value, for messages.
struct Origin {
  std::string name; ///< "-D", "Alice's input".
  Fault fault;      ///< Of a value that does not fit.
};

/// The public constants of a run, each with its origin.
class Sizes {
public:
  /// Fails, naming both origins, if a value differs from an earlier one.
  void add(const plan::SizeValues &values, const Origin &origin);
  /// Fails, naming its origin, if `name` has a value outside 0 to `max`. `limit` says who set that.
  void requireAtMost(const std::string &name, int64_t max, const char *limit) const;

  [[nodiscard]] const plan::SizeValues &values() const { return values_; }

private:
  plan::SizeValues values_;
  std::map<std::string, Origin> origins_;
};

/// "M=4, N=3".
[[nodiscard]] std::string formatValues(const plan::SizeValues &values);

} // namespace wavegate::driver
