#include "runtime/session/sizes.h"

#include "runtime/support/option_names.h"

namespace wavegate::session {

void Sizes::add(const plan::SizeValues &values, const Origin &origin) {
  for (const auto &[name, value] : values) {
    const int64_t earlier = values_.emplace(name, value).first->second;
    const Origin &first = origins_.emplace(name, origin).first->second;
    if (earlier != value)
      fail(origin.fault, "the sizes differ: {} has {}={} and {} has {}={}", first.name, name,
           earlier, origin.name, name, value);
  }
}

void Sizes::add(const Sizes &other) {
  for (const auto &size : other.values_)
    add({size}, other.origins_.at(size.first));
}

void Sizes::requireAtMost(const std::string &name, int64_t max, std::string_view limit) const {
  const auto found = values_.find(name);
  if (found == values_.end() || (found->second >= 0 && found->second <= max))
    return;
  const Origin &origin = origins_.at(name);
  fail(origin.fault, "{} has {}={}, but {} allows 0 to {}", origin.name, name, found->second, limit,
       max);
}

std::vector<int64_t> bindSizes(const plan::Plan &plan, const Sizes &sizes, UnsetSize unset) {
  std::vector<int64_t> values;
  for (const plan::Size &size : plan.sizes) {
    const auto found = sizes.values().find(size.name);
    if (found == sizes.values().end() && unset == UnsetSize::Fails)
      fail(Fault::Usage, "nothing sets the size {}; give {}", size.name,
           option("defines", size.name + "=VALUE"));
    values.push_back(found == sizes.values().end() ? size.max : found->second);
  }
  return values;
}

plan::SizeValues publicValues(const plan::Plan &plan, std::span<const int64_t> sizes) {
  plan::SizeValues values = plan.constants;
  for (size_t i = 0; i < sizes.size(); ++i)
    values[plan.sizes[i].name] = sizes[i];
  return values;
}

std::string formatValues(const plan::SizeValues &values) {
  std::string text;
  for (const auto &[name, value] : values)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

} // namespace wavegate::session
