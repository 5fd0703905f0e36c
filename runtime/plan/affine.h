#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavegate::plan {

[[noreturn]] void failOverflow();

/// Arithmetic on sizes and positions. Each fails with an Error where 64 bits do not suffice.
[[nodiscard]] inline int64_t checkedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum))
    failOverflow();
  return sum;
}

[[nodiscard]] inline int64_t checkedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    failOverflow();
  return product;
}

[[nodiscard]] inline int64_t checkedSubtract(int64_t a, int64_t b) {
  return checkedAdd(a, checkedMultiply(b, -1));
}

/// Rounds down.
[[nodiscard]] inline int64_t floorDivide(int64_t a, int64_t positive) {
  return positive == 1 ? a : a / positive - (a % positive < 0);
}

/// The integers from `low` to `high`, both included.
struct Interval {
  int64_t low = 0;
  int64_t high = -1;

  [[nodiscard]] bool empty() const { return low > high; }
  [[nodiscard]] bool contains(int64_t value) const { return low <= value && value <= high; }
  [[nodiscard]] int64_t count() const {
    return empty() ? 0 : checkedAdd(checkedSubtract(high, low), 1);
  }
  /// The least interval that holds both.
  [[nodiscard]] Interval hull(Interval other) const {
    if (empty() || other.empty())
      return empty() ? other : *this;
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  friend bool operator==(const Interval &, const Interval &) = default;
};

/// A constant plus whole multiples of variables. The variables are a plan's sizes, in order, and
/// then, inside a stage, its indices. Operations fail with an Error on overflow.
class Affine {
public:
  Affine(int64_t constant = 0) : constant_(constant) {}
  [[nodiscard]] static Affine variable(size_t number);

  [[nodiscard]] int64_t constant() const { return constant_; }
  [[nodiscard]] int64_t coefficient(size_t variable) const {
    return variable < coefficients_.size() ? coefficients_[variable] : 0;
  }
  /// One more than the number of the last variable that appears.
  [[nodiscard]] size_t variableCount() const { return coefficients_.size(); }
  [[nodiscard]] bool isConstant() const { return coefficients_.empty(); }
  /// The variable's number, if this is one variable and nothing else.
  [[nodiscard]] std::optional<size_t> soleVariable() const;

  [[nodiscard]] int64_t evaluate(std::span<const int64_t> variables) const {
    assert(variables.size() >= coefficients_.size());
    int64_t value = constant_;
    for (size_t i = 0; i < coefficients_.size(); ++i)
      value = checkedAdd(value, checkedMultiply(coefficients_[i], variables[i]));
    return value;
  }
  /// The least and greatest values, when each variable lies in its interval.
  [[nodiscard]] Interval range(std::span<const Interval> variables) const;
  [[nodiscard]] Affine substitute(std::span<const Affine> variables) const;

  /// Text such as "2*i - j + 1", which parse() reads back.
  [[nodiscard]] std::string format(std::span<const std::string> names) const;
  [[nodiscard]] static std::optional<Affine> parse(std::string_view text,
                                                   std::span<const std::string> names);

  friend Affine operator+(Affine a, const Affine &b);
  friend Affine operator*(Affine a, int64_t factor);
  friend Affine operator-(const Affine &a, const Affine &b) { return a + b * -1; }
  friend auto operator<=>(const Affine &, const Affine &) = default;

private:
  void trim();

  int64_t constant_;
  std::vector<int64_t> coefficients_; // Never ends with a zero.
};

} // namespace wavegate::plan
