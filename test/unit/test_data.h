#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>

namespace wavegate::test {

/// A file under the folder named by WAVEGATE_TEST_DATA, or nothing if that is not set.
inline std::optional<std::filesystem::path> testData(const std::filesystem::path &relative) {
  const char *root = std::getenv("WAVEGATE_TEST_DATA");
  if (root == nullptr || *root == '\0')
    return std::nullopt;
  return root / relative;
}

} // namespace wavegate::test
