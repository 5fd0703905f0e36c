#pragma once

#include "runtime/plan/type.h"
#include "runtime/values/json.h"
#include "runtime/values/place.h"

namespace wavegate::values {

/// Appends the `type.bits` bits of a scalar. Fails if `value` is not one of that type.
void encodeScalar(JsonValue value, const plan::Type &type, const Place &place, SecretBits &bits);

/// Appends the lowest `width` bits of `code`.
inline void appendCode(uint64_t code, uint32_t width, SecretBits &bits) {
  for (uint32_t i = 0; i < width; ++i, code >>= 1)
    bits.push_back(code & 1);
}

/// The first few of `names`, for a message.
[[nodiscard]] std::string listNames(std::span<const std::string> names);

/// Fails, saying what was `expected` and what kind of value stands there.
[[noreturn]] void refuseKind(JsonValue value, std::string_view expected, const Place &place);

} // namespace wavegate::values
