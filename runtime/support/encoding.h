#pragma once

#include "runtime/support/secret.h"

#include <string>

namespace wavegate {

/// `bytes` as UTF-8 with no byte-order mark: UTF-16 is converted, and anything else is kept.
[[nodiscard]] std::string decodeText(std::string bytes);
[[nodiscard]] SecretText decodeText(SecretText bytes);

} // namespace wavegate
