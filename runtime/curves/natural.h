// Natural numbers of a fixed length. Nothing here branches on a value or looks one up.
#pragma once

#include "runtime/curves/carries.h"

namespace wavegate::curves {

/// The lowest limb comes first, so its bytes are the number in little-endian order.
template <typename Limb, unsigned Count>
struct Natural {
  static constexpr unsigned kLimbBits = 8 * sizeof(Limb);

  WAVEGATE_PORTABLE Limb &operator[](unsigned index) { return limbs[index]; }
  WAVEGATE_PORTABLE const Limb &operator[](unsigned index) const { return limbs[index]; }

  /// The limbs from `first` on.
  template <unsigned Length>
  [[nodiscard]] WAVEGATE_PORTABLE Natural<Limb, Length> part(unsigned first) const {
    Natural<Limb, Length> result{};
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Length; ++i)
      result[i] = first + i < Count ? limbs[first + i] : 0;
    return result;
  }

  /// Returns the carry, 0 or 1.
  WAVEGATE_PORTABLE Limb add(const Natural &other) {
    Carries<Limb> carries;
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Count; ++i)
      limbs[i] = carries.add(limbs[i], other[i]);
    return carries.add(0, 0);
  }

  /// Returns a mask, which is set if `other` was greater.
  WAVEGATE_PORTABLE Limb subtract(const Natural &other) {
    Carries<Limb> carries;
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Count; ++i)
      limbs[i] = carries.subtract(limbs[i], other[i]);
    return maskOf<Limb>(carries.subtract(0, 0) & 1);
  }

  WAVEGATE_PORTABLE void assignIf(Limb mask, const Natural &other) {
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Count; ++i)
      limbs[i] ^= (limbs[i] ^ other[i]) & mask;
  }

  WAVEGATE_PORTABLE void subtractUnlessBelow(const Natural &modulus) {
    Natural less = *this;
    const Limb isBelow = less.subtract(modulus);
    assignIf(~isBelow, less);
  }

  /// A mask.
  [[nodiscard]] WAVEGATE_PORTABLE Limb equals(const Natural &other) const {
    Limb differences = 0;
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Count; ++i)
      differences |= limbs[i] ^ other[i];
    return ~maskOf<Limb>((differences | (0 - differences)) >> (kLimbBits - 1));
  }

  /// Adds `factor` times the limbs `first`, `first` + 2 and so on of `row`, from this number's limb
  /// `at` up. Those products do not overlap, so one run of carries takes them all. The limb above
  /// them must hold nothing but such carries.
  template <unsigned Length>
  WAVEGATE_PORTABLE void addAlternate(unsigned at, const Natural<Limb, Length> &row, unsigned first,
                                      Limb factor, Carries<Limb> carries = {}) {
    WAVEGATE_UNROLLED
    for (unsigned i = 0; i < Length; i += 2) {
      if (first + i < Length) {
        carries.addProduct(limbs[at], limbs[at + 1], row[first + i], factor);
        at += 2;
      }
    }
    if (first < Length && at < Count)
      limbs[at] = carries.add(limbs[at], 0);
  }

  Limb limbs[Count];
};

/// The products of limbs that start at even places are summed apart from those at odd places.
template <typename Limb, unsigned Count>
WAVEGATE_PORTABLE Natural<Limb, 2 * Count> wideProduct(const Natural<Limb, Count> &a,
                                                       const Natural<Limb, Count> &b) {
  static_assert(Count % 2 == 0);
  Natural<Limb, 2 * Count> sums[2] = {};
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < Count; ++i) {
    sums[i % 2].addAlternate(i, a, 0, b[i]);
    sums[1 - i % 2].addAlternate(i + 1, a, 1, b[i]);
  }
  sums[0].add(sums[1]);
  return sums[0];
}

/// Each product of two different limbs is taken once, and doubled.
template <typename Limb, unsigned Count>
WAVEGATE_PORTABLE Natural<Limb, 2 * Count> wideSquare(const Natural<Limb, Count> &a) {
  static_assert(Count % 2 == 0);
  Natural<Limb, 2 * Count> sum{};
  Natural<Limb, 2 * Count> odd{};
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i + 1 < Count; ++i) {
    odd.addAlternate(2 * i + 1, a, i + 1, a[i]);
    sum.addAlternate(2 * i + 2, a, i + 2, a[i]);
  }
  sum.add(odd);
  sum.add(sum);
  Carries<Limb> carries;
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < Count; ++i)
    carries.addProduct(sum[2 * i], sum[2 * i + 1], a[i], a[i]);
  return sum;
}

/// -1/odd, modulo the base of the limbs.
template <typename Limb>
WAVEGATE_PORTABLE constexpr Limb negatedInverseOf(Limb odd) {
  Limb result = 1;
  // Each of Newton's steps doubles the bits that are right.
  for (unsigned bits = 1; bits < 8 * sizeof(Limb); bits *= 2)
    result *= 2 + odd * result;
  return result;
}

/// Of the 32-bit words from `first` on. Those from `end` on count as zero.
template <typename Limb, unsigned Count>
WAVEGATE_PORTABLE Natural<Limb, Count> naturalOfWords(const uint32_t *words, uint32_t first,
                                                      uint32_t end) {
  constexpr unsigned kWordsOfALimb = sizeof(Limb) / 4;
  Natural<Limb, Count> number{};
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < Count * kWordsOfALimb; ++i)
    if (first + i < end)
      number[i / kWordsOfALimb] |= static_cast<Limb>(words[first + i]) << i % kWordsOfALimb * 32;
  return number;
}

/// The reverse of that.
template <typename Limb, unsigned Count>
WAVEGATE_PORTABLE void writeWords(const Natural<Limb, Count> &number, uint32_t *words,
                                  uint32_t first, uint32_t end) {
  constexpr unsigned kWordsOfALimb = sizeof(Limb) / 4;
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < Count * kWordsOfALimb; ++i)
    if (first + i < end)
      words[first + i] = static_cast<uint32_t>(number[i / kWordsOfALimb] >> i % kWordsOfALimb * 32);
}

template <typename Limb>
using Natural256 = Natural<Limb, 32 / sizeof(Limb)>;

/// From its four quarters, with the highest first.
template <typename Limb>
WAVEGATE_PORTABLE Natural256<Limb> natural256(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  const uint64_t quarters[] = {d, c, b, a};
  Natural256<Limb> number{};
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < 32 / sizeof(Limb); ++i)
    number[i] = static_cast<Limb>(quarters[i * sizeof(Limb) / 8] >> (i * sizeof(Limb) % 8 * 8));
  return number;
}

/// Of 32 bytes in little-endian order, which `byteAt` gives.
template <typename Limb, typename ByteAt>
WAVEGATE_PORTABLE Natural256<Limb> natural256(const ByteAt &byteAt) {
  Natural256<Limb> number{};
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < 32 / sizeof(Limb); ++i) {
    WAVEGATE_UNROLLED
    for (unsigned k = 0; k < sizeof(Limb); ++k)
      number[i] |= static_cast<Limb>(byteAt(i * sizeof(Limb) + k)) << 8 * k;
  }
  return number;
}

/// `words[index]`, for a public index, in a way that lets a GPU keep the words in registers.
template <typename Word, unsigned Count>
WAVEGATE_PORTABLE Word pick(const Word (&words)[Count], unsigned index) {
  Word found = 0;
  WAVEGATE_UNROLLED
  for (unsigned i = 0; i < Count; ++i)
    found |= i == index ? words[i] : 0;
  return found;
}

template <typename Limb, unsigned Count>
WAVEGATE_PORTABLE uint8_t byteOf(const Natural<Limb, Count> &number, unsigned index) {
  return static_cast<uint8_t>(pick(number.limbs, index / sizeof(Limb)) >> index % sizeof(Limb) * 8);
}

} // namespace wavegate::curves
