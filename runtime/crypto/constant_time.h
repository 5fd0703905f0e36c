#pragma once

#include <cstdint>

#ifdef WAVEGATE_VALGRIND_MARKS
#include <valgrind/memcheck.h>
#endif

namespace wavegate::crypto {

/// `value`, with the optimiser kept from learning that it is a single bit, so that a mask made
/// from it cannot be turned back into a branch.
[[nodiscard]] inline uint64_t opaque(uint64_t value) {
  __asm__("" : "+r"(value));
  return value;
}

/// Marks a value that came from secrets or from randomness as one that anybody may know. Only the
/// constant-time test notices: it has valgrind report every branch on the others.
template <typename T>
void makePublic([[maybe_unused]] T &value) {
#ifdef WAVEGATE_VALGRIND_MARKS
  VALGRIND_MAKE_MEM_DEFINED(&value, sizeof value);
#endif
}

} // namespace wavegate::crypto
