#pragma once

#include "runtime/support/secret.h"

#include <string>

namespace wavegate {

[[nodiscard]] inline bool isMarkedUtf16(std::string_view bytes) {
  return bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
}

/// `bytes` with no byte-order mark: valid UTF-16 becomes UTF-8, and anything else is kept.
[[nodiscard]] std::string decodeText(std::string bytes);
[[nodiscard]] SecretText decodeText(SecretText bytes);

} // namespace wavegate
