#pragma once

#include "runtime/support/secret.h"

#include <string>

namespace wavegate::values {

/// What a file holds: gzip is inflated, UTF-16 becomes UTF-8, and a byte-order mark goes. Fails,
/// naming the file, for damage and for other compressions and encodings, which would otherwise
/// pass for plain text.
[[nodiscard]] SecretText unpack(SecretText bytes, const std::string &name);

} // namespace wavegate::values
