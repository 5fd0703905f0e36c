#pragma once

#include "runtime/plan/affine.h"

#include <llvm/IR/ConstantRange.h>

namespace wavegate::simplify {

/// An end of an interval that is this far out, or its negative, stands for no bound.
constexpr int64_t kUnbounded = int64_t{1} << 60;

/// These widen a result that is too large to keep exactly.
[[nodiscard]] plan::Interval operator+(plan::Interval a, plan::Interval b);
[[nodiscard]] plan::Interval clipped(plan::Interval values);
[[nodiscard]] plan::Interval toInterval(const llvm::ConstantRange &range);
[[nodiscard]] inline plan::Interval operator-(plan::Interval a) { return {-a.high, -a.low}; }
[[nodiscard]] inline bool isSingle(plan::Interval a) { return a.low == a.high; }
/// The greatest distance from zero.
[[nodiscard]] inline int64_t reachOf(plan::Interval a) { return std::max(a.high, -a.low); }

/// What is known of some integers, as a difference-bound matrix: a bound on the difference of each
/// pair. The matrix is kept closed under shortest paths.
class Zone {
public:
  explicit Zone(size_t variables);

  /// Adds that a - b lies in `values`. Returns false, and is of no more use, if it cannot.
  [[nodiscard]] bool confine(size_t a, size_t b, plan::Interval values);
  [[nodiscard]] plan::Interval difference(size_t a, size_t b) const {
    return {-most(b, a), most(a, b)};
  }

private:
  [[nodiscard]] int64_t most(size_t a, size_t b) const { return most_[a * variables_ + b]; }
  bool limit(size_t a, size_t b, int64_t bound);

  size_t variables_;
  std::vector<int64_t> most_; // Each is as tight as the others imply.
};

} // namespace wavegate::simplify
