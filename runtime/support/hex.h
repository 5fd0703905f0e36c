#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace wavegate {

/// In lower case. Not for secrets.
[[nodiscard]] std::string hexOf(std::span<const std::byte> bytes);

/// In hexadecimal.
[[nodiscard]] std::string sha256(std::span<const std::byte> bytes);

} // namespace wavegate
