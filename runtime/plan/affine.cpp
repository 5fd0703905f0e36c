#include "runtime/plan/affine.h"

#include "runtime/support/error.h"

#include <algorithm>
#include <cassert>
#include <charconv>

namespace wavegate::plan {
namespace {

std::optional<Affine> parseTerm(std::string_view term, std::span<const std::string> names) {
  int64_t factor = 1;
  const auto [end, error] = std::from_chars(term.data(), term.data() + term.size(), factor);
  if (error == std::errc()) {
    term.remove_prefix(end - term.data());
    if (term.empty())
      return factor;
    if (!term.starts_with('*'))
      return std::nullopt;
    term.remove_prefix(1);
  } else if (term.starts_with('-')) {
    factor = -1;
    term.remove_prefix(1);
  }
  const auto name = std::ranges::find(names, term);
  if (name == names.end())
    return std::nullopt;
  return Affine::variable(name - names.begin()) * factor;
}

} // namespace

void failOverflow() {
  fail(Fault::Input, "a size or position is too large: it does not fit in 64 bits");
}

Affine Affine::variable(size_t number) {
  Affine result;
  result.coefficients_.resize(number + 1);
  result.coefficients_.back() = 1;
  return result;
}

std::optional<size_t> Affine::soleVariable() const {
  if (isConstant() || *this != variable(variableCount() - 1))
    return std::nullopt;
  return variableCount() - 1;
}

Interval Affine::range(std::span<const Interval> variables) const {
  assert(variables.size() >= coefficients_.size());
  Interval result{constant_, constant_};
  for (size_t i = 0; i < coefficients_.size(); ++i) {
    const int64_t atLow = checkedMultiply(coefficients_[i], variables[i].low);
    const int64_t atHigh = checkedMultiply(coefficients_[i], variables[i].high);
    result = {checkedAdd(result.low, std::min(atLow, atHigh)),
              checkedAdd(result.high, std::max(atLow, atHigh))};
  }
  return result;
}

Affine Affine::substitute(std::span<const Affine> variables) const {
  assert(variables.size() >= coefficients_.size());
  Affine result = constant_;
  for (size_t i = 0; i < coefficients_.size(); ++i)
    result = result + variables[i] * coefficients_[i];
  return result;
}

std::string Affine::format(std::span<const std::string> names) const {
  std::string text;
  const auto append = [&](int64_t factor, std::string_view name) {
    std::string term = std::to_string(factor);
    if (!name.empty() && (factor == 1 || factor == -1))
      term.pop_back();
    else if (!name.empty())
      term += '*';
    term += name;
    if (text.empty())
      text = term;
    else if (factor < 0 && factor != INT64_MIN)
      text += fmt::format(" - {}", term.substr(1));
    else
      text += fmt::format(" + {}", term);
  };
  for (size_t i = 0; i < coefficients_.size(); ++i)
    if (coefficients_[i] != 0)
      append(coefficients_[i], names[i]);
  if (constant_ != 0 || text.empty())
    append(constant_, "");
  return text;
}

std::optional<Affine> Affine::parse(std::string_view text, std::span<const std::string> names) {
  Affine sum;
  for (int64_t sign = 1;;) {
    const size_t end = std::min(text.find(' '), text.size());
    const std::optional<Affine> term = parseTerm(text.substr(0, end), names);
    if (!term)
      return std::nullopt;
    sum = sum + *term * sign;
    text.remove_prefix(end);
    if (text.empty())
      return sum;
    if (!text.starts_with(" + ") && !text.starts_with(" - "))
      return std::nullopt;
    sign = text[1] == '+' ? 1 : -1;
    text.remove_prefix(3);
  }
}

Affine operator+(Affine a, const Affine &b) {
  a.constant_ = checkedAdd(a.constant_, b.constant_);
  a.coefficients_.resize(std::max(a.variableCount(), b.variableCount()));
  for (size_t i = 0; i < b.variableCount(); ++i)
    a.coefficients_[i] = checkedAdd(a.coefficients_[i], b.coefficients_[i]);
  a.trim();
  return a;
}

Affine operator*(Affine a, int64_t factor) {
  a.constant_ = checkedMultiply(a.constant_, factor);
  for (int64_t &coefficient : a.coefficients_)
    coefficient = checkedMultiply(coefficient, factor);
  a.trim();
  return a;
}

void Affine::trim() {
  while (!coefficients_.empty() && coefficients_.back() == 0)
    coefficients_.pop_back();
}

} // namespace wavegate::plan
