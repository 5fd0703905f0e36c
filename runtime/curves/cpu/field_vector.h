// Only for files that are compiled for AVX2. Its namespace has no name, so that no function that
// is made for it can take the place of another file's.
#pragma once

#include <immintrin.h>

#include <cstdint>

// An index of a limb is a constant only once the code that takes it is inlined.
#define WAVEGATE_INLINED __attribute__((always_inline))

namespace wavegate::curves::cpu {
namespace {

/// Four integers modulo 2^255 - 19, with the operations of Field25519. A vector has no carry flag
/// and multiplies 32 bits, so each integer has ten limbs of 26 and 25 bits in turn, and each
/// operation leaves a limb less than 2^18 above its width.
class FieldVector {
public:
  static constexpr unsigned kSize = 4;
  using Vector = uint64_t __attribute__((vector_size(8 * kSize)));
  using Mask = Vector;

  /// Of 255 bits, in quarters with the lowest first.
  static FieldVector of(const Vector (&quarters)[4]) {
    FieldVector result;
    forEachLimb([&](unsigned i) WAVEGATE_INLINED {
      const unsigned start = startOf(i);
      Vector bits = quarters[start / 64] >> start % 64;
      if (start % 64 + widthOf(i) > 64)
        bits |= quarters[start / 64 + 1] << (64 - start % 64);
      result.limbs_[i] = bits & onesOf(i);
    });
    return result;
  }
  static FieldVector of(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return of({Vector{} + d, Vector{} + c, Vector{} + b, Vector{} + a});
  }

  static Mask maskFor(uint32_t bit) {
    Mask mask = Vector{} - bit;
    __asm__("" : "+x"(mask));
    return mask;
  }

  /// The numbers below p, in quarters with the lowest first.
  void reduceInto(Vector (&quarters)[4]) const {
    const FieldVector least = reduced();
    quarters[0] = quarters[1] = quarters[2] = quarters[3] = Vector{};
    forEachLimb([&](unsigned i) WAVEGATE_INLINED {
      const unsigned start = startOf(i);
      quarters[start / 64] |= least.limbs_[i] << start % 64;
      if (start % 64 + widthOf(i) > 64)
        quarters[start / 64 + 1] |= least.limbs_[i] >> (64 - start % 64);
    });
  }

  [[nodiscard]] Mask isOdd() const { return -(reduced().limbs_[0] & 1); }

  [[nodiscard]] Mask isZero() const {
    const FieldVector least = reduced();
    Vector any{};
    forEachLimb([&](unsigned i) WAVEGATE_INLINED { any |= least.limbs_[i]; });
    return -((any - 1) >> 63);
  }

  void assignIf(Mask mask, const FieldVector &other) {
    forEachLimb([&](unsigned i)
                    WAVEGATE_INLINED { limbs_[i] ^= (limbs_[i] ^ other.limbs_[i]) & mask; });
  }

  friend FieldVector operator+(const FieldVector &a, const FieldVector &b) {
    return carriedOnce([&](unsigned i) WAVEGATE_INLINED { return a.limbs_[i] + b.limbs_[i]; });
  }

  /// It adds 2p, so that no limb is negative.
  friend FieldVector operator-(const FieldVector &a, const FieldVector &b) {
    return carriedOnce([&](unsigned i) WAVEGATE_INLINED {
      return a.limbs_[i] + 2 * (onesOf(i) - (i == 0 ? 18 : 0)) - b.limbs_[i];
    });
  }

  [[gnu::noinline]] friend FieldVector operator*(const FieldVector &a, const FieldVector &b) {
    return product<false>(a, b);
  }
  [[nodiscard, gnu::noinline]] FieldVector squared() const { return product<true>(*this, *this); }

private:
  static constexpr unsigned kLimbs = 10;

  static constexpr unsigned widthOf(unsigned limb) { return 26 - limb % 2; }
  static constexpr unsigned startOf(unsigned limb) { return (51 * limb + 1) / 2; }
  static constexpr uint64_t onesOf(unsigned limb) { return (uint64_t{1} << widthOf(limb)) - 1; }

  /// Unrolled, whatever the compiler thinks of that.
  template <unsigned First = 0, typename Step>
  WAVEGATE_INLINED static void forEachLimb(const Step &step) {
    step(First);
    if constexpr (First + 1 < kLimbs)
      forEachLimb<First + 1>(step);
  }

  /// Of the low 32 bits of each.
  static Vector times(Vector a, Vector b) {
    return reinterpret_cast<Vector>(
        _mm256_mul_epu32(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
  }
  static Vector times19(Vector a) { return times(a, Vector{} + 19); }

  /// For limbs that are only a few times too large.
  template <typename LimbAt>
  WAVEGATE_INLINED static FieldVector carriedOnce(const LimbAt &limbAt) {
    FieldVector result;
    Vector carry = times19(limbAt(kLimbs - 1) >> widthOf(kLimbs - 1));
    forEachLimb([&](unsigned i) WAVEGATE_INLINED {
      const Vector limb = limbAt(i);
      result.limbs_[i] = (limb & onesOf(i)) + carry;
      carry = limb >> widthOf(i);
    });
    return result;
  }

  WAVEGATE_INLINED void carryFrom(unsigned i) {
    const Vector carry = limbs_[i] >> widthOf(i);
    limbs_[i] &= onesOf(i);
    limbs_[(i + 1) % kLimbs] += i + 1 < kLimbs ? carry : carry + (carry << 1) + (carry << 4);
  }

  /// A product of limbs counts twice if both are of 25 bits, and 19 times if it lies past 2^255.
  template <bool IsSquare>
  WAVEGATE_INLINED static FieldVector product(const FieldVector &a, const FieldVector &b) {
    Vector wrapped[kLimbs];
    forEachLimb([&](unsigned j) WAVEGATE_INLINED { wrapped[j] = times19(b.limbs_[j]); });
    FieldVector sum{};
    forEachLimb([&](unsigned i) WAVEGATE_INLINED {
      forEachLimb([&](unsigned j) WAVEGATE_INLINED {
        if (IsSquare && j < i)
          return;
        const unsigned doublings = (i & j & 1) + (IsSquare && i != j ? 1 : 0);
        Vector &total = sum.limbs_[(i + j) % kLimbs];
        total += times(a.limbs_[i] << doublings, i + j < kLimbs ? b.limbs_[j] : wrapped[j]);
        // Left to itself, GCC takes all the products first, and spills them.
        __asm__ volatile("" : "+x"(total));
      });
    });
    // Two runs of carries go side by side, and each ends in the other's first limbs.
#pragma GCC unroll 6
    for (unsigned i = 0; i <= kLimbs / 2; ++i) {
      sum.carryFrom(i);
      sum.carryFrom((i + kLimbs / 2) % kLimbs);
    }
    return sum;
  }

  [[nodiscard]] FieldVector reduced() const {
    // The value is below 2p. It is p or more if 19 more would pass 2^255.
    Vector excess = Vector{} + 19;
    forEachLimb([&](unsigned i) WAVEGATE_INLINED { excess = (limbs_[i] + excess) >> widthOf(i); });
    FieldVector result = *this;
    result.limbs_[0] += times19(excess);
    for (unsigned i = 0; i + 1 < kLimbs; ++i)
      result.carryFrom(i);
    result.limbs_[kLimbs - 1] &= onesOf(kLimbs - 1);
    return result;
  }

  Vector limbs_[kLimbs];
};

} // namespace
} // namespace wavegate::curves::cpu
