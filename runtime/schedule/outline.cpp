#include "runtime/schedule/outline.h"

#include <numeric>

namespace wavegate::schedule {
namespace {

__extension__ using Wide = __int128;

constexpr Wide kLargest = Wide{1} << 62;
/// Elimination can square the number of bounds, and leaving some out only costs empty rows.
constexpr size_t kMaxPairs = 256;

Wide magnitude(Wide number) { return number < 0 ? -number : number; }

} // namespace

Outline::Outline(const plan::Piece &piece, std::span<const plan::Interval> box) {
  std::ranges::copy(box, box_.begin());
  for (const plan::Affine &constraint : piece) {
    Bound bound{.constant = constraint.constant()};
    for (size_t k = 0; k < box.size(); ++k)
      bound.factors[k] = constraint.coefficient(k);
    if (!add(bound))
      plan::failOverflow();
  }
  for (size_t k = box.size() - 1; k > 0; --k)
    eliminate(k);
  box_[0] = values(0, {});
}

bool Outline::add(Bound bound) {
  Wide reach = magnitude(bound.constant);
  int64_t divisor = 0;
  size_t last = 0;
  for (size_t k = 0; k < kMaxCoordinates; ++k) {
    if (bound.factors[k] == 0)
      continue;
    reach += magnitude(bound.factors[k]) *
             std::max({magnitude(box_[k].low), magnitude(box_[k].high), Wide{1}});
    if (reach > kLargest)
      return false;
    divisor = std::gcd(divisor, bound.factors[k]);
    last = k;
  }
  if (divisor > 1) {
    for (int64_t &factor : bound.factors)
      factor /= divisor;
    bound.constant = plan::floorDivide(bound.constant, divisor);
  }
  std::vector<Bound> &bounds = bounds_[last];
  if (const auto parallel = std::ranges::find(bounds, bound.factors, &Bound::factors);
      parallel != bounds.end())
    parallel->constant = std::min(parallel->constant, bound.constant);
  else
    bounds.push_back(bound);
  return true;
}

/// Fourier-Motzkin elimination: each lower bound must lie below each upper one.
void Outline::eliminate(size_t k) {
  size_t pairs = 0;
  for (const Bound &lower : bounds_[k]) {
    for (const Bound &upper : bounds_[k]) {
      if (lower.factors[k] < 0 || upper.factors[k] > 0)
        continue;
      if (++pairs > kMaxPairs)
        return;
      bool fits = true;
      const auto mix = [&](int64_t a, int64_t b) {
        const Wide sum = Wide{b} * lower.factors[k] - Wide{a} * upper.factors[k];
        fits &= magnitude(sum) <= kLargest;
        return static_cast<int64_t>(sum);
      };
      Bound both{.constant = mix(lower.constant, upper.constant)};
      std::ranges::transform(lower.factors, upper.factors, both.factors.begin(), mix);
      if (fits)
        add(both);
    }
  }
}

} // namespace wavegate::schedule
