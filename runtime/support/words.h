// Bit-slicing: one bit for each lane, from the lowest bit of the first word on. No branch or
// address here depends on a value.
#pragma once

#include "runtime/support/secret.h"

#include <bit>

namespace wavegate::words {

using Word = uint64_t;
using Words = SecretVector<Word>;
constexpr uint32_t kWordBits = 64;
static_assert(std::endian::native == std::endian::little);

[[nodiscard]] constexpr uint64_t wordsFor(uint64_t bits) {
  return (bits + kWordBits - 1) / kWordBits;
}

/// Copies `count` bits of `from`, from bit `at` on. The rest of their last word is undefined.
inline void extractBits(Word *__restrict to, const Word *__restrict from, size_t at, size_t count) {
  const unsigned shift = at % kWordBits;
  from += at / kWordBits;
  for (size_t i = 0, words = wordsFor(count); i < words; ++i)
    to[i] = from[i] >> shift | from[i + 1] << 1 << (kWordBits - 1 - shift);
}

[[nodiscard]] inline uint8_t bitOf(const Words &words, size_t place) {
  return words[place / kWordBits] >> place % kWordBits & 1;
}

} // namespace wavegate::words
