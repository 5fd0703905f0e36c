// Moves shares between words, bytes and messages. No branch or address here depends on a value.
#pragma once

#include "runtime/support/words.h"

#include <cstring>

namespace wavegate::share {

using words::bitOf;
using words::extractBits;
using words::kWordBits;
using words::Word;
using words::Words;
using words::wordsFor;

/// Makes room for `bits`, and for the word after them, which the functions below may touch.
inline void growFor(Words &words, size_t bits) {
  if (words.size() < wordsFor(bits) + 2)
    words.resize(std::max(wordsFor(bits) + 2, words.size() * 3 / 2));
}

/// Copies `count` bits, at least one, XORed with `flip`, to `to` from bit `at` on. What follows
/// them is undefined.
inline void appendBits(Word *__restrict to, size_t at, const Word *__restrict from, size_t count,
                       Word flip) {
  const unsigned shift = at % kWordBits;
  const auto carryOf = [&](Word word) { return (word ^ flip) >> 1 >> (kWordBits - 1 - shift); };
  const size_t words = wordsFor(count);
  to += at / kWordBits;
  to[0] = (to[0] & ~(~Word{0} << shift)) | (from[0] ^ flip) << shift;
  for (size_t i = 1; i < words; ++i)
    to[i] = (from[i] ^ flip) << shift | carryOf(from[i - 1]);
  to[words] = carryOf(from[words - 1]);
}

/// Zeroes the rest of the word that holds the last of `count` bits.
inline void clearTail(Word *words, size_t count) {
  if (count % kWordBits != 0)
    words[count / kWordBits] &= ~(~Word{0} << count % kWordBits);
}

/// From 64 bytes for each word, each of which is 0 or 1.
inline void packBytes(Word *__restrict to, const uint8_t *__restrict from, size_t words) {
  auto *const packed = reinterpret_cast<uint8_t *>(to);
  for (size_t i = 0; i < words * sizeof(Word); ++i) {
    Word eight = 0;
    std::memcpy(&eight, from + 8 * i, 8);
    packed[i] = eight * 0x0102040810204080 >> 56;
  }
}

/// To 64 bytes for each word, which is XORed with `flip` first.
inline void unpackBytes(uint8_t *__restrict to, const Word *__restrict from, size_t words,
                        Word flip) {
  constexpr Word kOnes = 0x0101010101010101;
  const auto *const packed = reinterpret_cast<const uint8_t *>(from);
  for (size_t i = 0; i < words * sizeof(Word); ++i) {
    const Word spread = static_cast<uint8_t>(packed[i] ^ flip) * kOnes & 0x8040201008040201;
    const Word eight = (spread + 0x7f * kOnes) >> 7 & kOnes;
    std::memcpy(to + 8 * i, &eight, 8);
  }
}

[[nodiscard]] inline Words packed(SecretBits bits) {
  Words words(wordsFor(bits.size()));
  bits.resize(words.size() * kWordBits);
  packBytes(words.data(), bits.data(), words.size());
  return words;
}

} // namespace wavegate::share
