#pragma once

#include <cstdint>

namespace wavegate::crypto {

/// `value`, with the optimiser kept from learning that it is a single bit, so that a mask made
/// from it cannot be turned back into a branch.
[[nodiscard]] inline uint64_t opaque(uint64_t value) {
  __asm__("" : "+r"(value));
  return value;
}

} // namespace wavegate::crypto
