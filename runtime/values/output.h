#pragma once

#include "runtime/plan/type.h"
#include "runtime/support/secret.h"

#include <span>
#include <string>

namespace wavegate::values {

/// One party's outputs as compact JSON: null for no fields, the bare value of one, or an object.
/// Integers are bare numbers at any width, so a JSON library that holds them in 64 bits would round
/// them: splice this text in, do not parse it. `bits` must hold exactly the bits of `fields`.
[[nodiscard]] std::string formatJson(const SecretBits &bits, std::span<const plan::Field> fields,
                                     std::span<const int64_t> sizes);

} // namespace wavegate::values
