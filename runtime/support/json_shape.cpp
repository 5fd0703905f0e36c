#include "runtime/support/json_shape.h"

#include <fmt/core.h>

#include <utility>

namespace wavegate {

std::optional<std::string> excessOf(std::string_view json, JsonLimits limits) {
  size_t values = 1;
  size_t depth = 0;
  for (size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (c == '"') {
      const size_t start = std::exchange(at, endOfJsonString(json, at) - 1);
      if (at - start > limits.stringBytes)
        return fmt::format("a string is longer than the limit of {} MiB for JSON",
                           limits.stringBytes >> 20);
    }
    const bool opens = c == '[' || c == '{';
    values += opens || c == ',' || c == ':';
    depth += opens;
    depth -= (c == ']' || c == '}') && depth > 0;
    if (depth > limits.depth)
      return fmt::format("the JSON has more than the limit of {} levels of nesting", limits.depth);
    if (values > limits.values)
      return fmt::format("the JSON has more than the limit of {} values and keys", limits.values);
  }
  return std::nullopt;
}

size_t endOfJsonString(std::string_view json, size_t start) {
  size_t at = start + 1;
  while (at < json.size() && json[at] != '"')
    at += json[at] == '\\' ? 2 : 1;
  return at + 1;
}

} // namespace wavegate
