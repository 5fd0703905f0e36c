#include "compiler/simplify/zone.h"

namespace wavegate::simplify {
namespace {

/// Raising an upper bound is always sound.
int64_t upper(int64_t bound) { return std::clamp(bound, -kUnbounded / 2, kUnbounded); }

int64_t upperSum(int64_t a, int64_t b) {
  return a == kUnbounded || b == kUnbounded ? kUnbounded : upper(a + b);
}

} // namespace

plan::Interval operator+(plan::Interval a, plan::Interval b) {
  return {-upperSum(-a.low, -b.low), upperSum(a.high, b.high)};
}

plan::Interval clipped(plan::Interval values) {
  return {-upper(-std::max(values.low, -kUnbounded)), upper(values.high)};
}

plan::Interval toInterval(const llvm::ConstantRange &range) {
  if (range.isEmptySet() || range.getMinSignedBits() > 64)
    return {-kUnbounded, kUnbounded};
  return clipped({range.getSignedMin().getSExtValue(), range.getSignedMax().getSExtValue()});
}

Zone::Zone(size_t variables) : variables_(variables), most_(variables * variables, kUnbounded) {
  for (size_t a = 0; a < variables; ++a)
    most_[a * variables + a] = 0;
}

bool Zone::confine(size_t a, size_t b, plan::Interval values) {
  return limit(a, b, values.high) && limit(b, a, -values.low);
}

bool Zone::limit(size_t a, size_t b, int64_t bound) {
  if (bound >= most(a, b))
    return true;
  if (upperSum(bound, most(b, a)) < 0)
    return false;
  for (size_t x = 0; x < variables_; ++x) {
    const int64_t toB = upperSum(most(x, a), bound);
    if (toB >= most(x, b))
      continue;
    for (size_t y = 0; y < variables_; ++y)
      most_[x * variables_ + y] = std::min(most(x, y), upperSum(toB, most(b, y)));
  }
  return true;
}

} // namespace wavegate::simplify
