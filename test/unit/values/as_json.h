#pragma once

#include "runtime/values/output.h"

namespace wavegate::values {

/// One party's output bits as JSON, or "null" if it has no fields.
inline std::string formatJson(const SecretBits &bits, std::span<const plan::Field> fields,
                              std::span<const int64_t> sizes) {
  return fields.empty() ? "null" : formatJson(decode(PackedBits(bits), fields, sizes));
}

} // namespace wavegate::values
