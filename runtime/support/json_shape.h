#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace wavegate {

struct JsonLimits {
  size_t values; ///< Keys count too.
  size_t depth;
  size_t stringBytes = std::string_view::npos;
};

/// The limit that a JSON text passes, as a clause. A parser would take seconds and gigabytes to
/// find that out. The text need not be valid.
[[nodiscard]] std::optional<std::string> excessOf(std::string_view json, JsonLimits limits);

/// Past the closing quote of the string that opens at `start`; beyond the text if there is none.
[[nodiscard]] size_t endOfJsonString(std::string_view json, size_t start);

} // namespace wavegate
