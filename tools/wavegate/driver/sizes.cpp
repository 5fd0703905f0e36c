#include "tools/wavegate/driver/sizes.h"

namespace wavegate::driver {

void Sizes::add(const plan::SizeValues &values, const Origin &origin) {
  for (const auto &[name, value] : values) {
    const int64_t earlier = values_.emplace(name, value).first->second;
    const Origin &first = origins_.emplace(name, origin).first->second;
    if (earlier != value)
      fail(origin.fault, "the sizes differ: {} has {}={} and {} has {}={}", first.name, name,
           earlier, origin.name, name, value);
  }
}

void Sizes::requireAtMost(const std::string &name, int64_t max, const char *limit) const {
  const auto found = values_.find(name);
  if (found == values_.end() || (found->second >= 0 && found->second <= max))
    return;
  const Origin &origin = origins_.at(name);
  fail(origin.fault, "{} has {}={}, but {} allows 0 to {}", origin.name, name, found->second, limit,
       max);
}

std::string formatValues(const plan::SizeValues &values) {
  std::string text;
  for (const auto &[name, value] : values)
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, value);
  return text;
}

} // namespace wavegate::driver
