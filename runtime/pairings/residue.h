// Numbers modulo a prime of a thousand bits or more. On a GPU, neighbouring threads may share one:
// each is a lane with some of its limbs, and all threads of a warp must make the same calls.
#pragma once

#include "runtime/curves/natural.h"

namespace wavegate::pairings {

/// The prime q, with 4q below R = 2^(the bits of all lanes).
template <typename Limb, unsigned Lanes, unsigned Limbs>
struct WideModulus {
  static_assert(Limbs % 2 == 0);
  using Part = curves::Natural<Limb, Limbs>;
  using Carries = curves::Carries<Limb>;

  static WAVEGATE_PORTABLE unsigned lane() {
#ifdef __CUDA_ARCH__
    return threadIdx.x % Lanes;
#else
    return 0;
#endif
  }

  /// The value that another lane gives. Lanes are counted round and round.
  static WAVEGATE_PORTABLE Limb from([[maybe_unused]] unsigned source, Limb value) {
#ifdef __CUDA_ARCH__
    if constexpr (Lanes > 1)
      value = __shfl_sync(~0U, value, static_cast<int>(source % Lanes), Lanes);
#endif
    return value;
  }

  /// Passes each lane's carry up. The number must fit.
  static WAVEGATE_PORTABLE void carryUp(Part &a, Limb carry) {
    WAVEGATE_ROLLED
    for (unsigned target = 1; target < Lanes; ++target) {
      const Limb incoming = from(target - 1, carry);
      carry += a.add({{lane() == target ? incoming : 0}});
    }
  }

  /// Returns a mask, which is set if `b` was greater.
  static WAVEGATE_PORTABLE Limb subtract(Part &a, const Part &b) {
    Limb borrow = a.subtract(b);
    WAVEGATE_ROLLED
    for (unsigned target = 1; target < Lanes; ++target) {
      const Limb incoming = from(target - 1, borrow) & 1;
      borrow |= a.subtract({{lane() == target ? incoming : 0}});
    }
    return from(Lanes - 1, borrow);
  }

  /// For a number below 2q.
  WAVEGATE_PORTABLE void reduce(Part &a) const {
    Part less = a;
    const Limb isBelow = subtract(less, prime[lane()]);
    a.assignIf(~isBelow, less);
  }

  /// Montgomery's product, a limb of `b` at a time. As in curves::Modulus, the products that start
  /// at even limbs are summed apart from the others, which `odd` holds one limb lower.
  [[nodiscard]] WAVEGATE_CALLED Part product(const Part &left, const Part &b) const {
    const Part a = left;
    const Part q = prime[lane()];
    curves::Natural<Limb, Limbs + 2> even{};
    curves::Natural<Limb, Limbs + 2> odd{};
    Limb pending = 0; // It belongs to the lowest limb.
    const auto step = [&](Limb factor) {
      Carries carries;
      even[0] = carries.add(even[0], pending);
      odd.addAlternate(0, a, 1, factor, carries);
      even.addAlternate(0, a, 0, factor);
      const Limb multiple = from(0, even[0] * negatedInverse);
      odd.addAlternate(0, q, 1, multiple);
      even.addAlternate(0, q, 0, multiple);
      // All moves down a limb. The top lane gets the lowest limb of all, which is zero.
      const Limb incoming = from(lane() + 1, even[0]);
      pending = even[1];
      const auto lower = even.template part<Limbs + 2>(2);
      even = odd;
      odd = lower;
      Carries above;
      odd[Limbs - 2] = above.add(odd[Limbs - 2], incoming);
      odd[Limbs - 1] = above.add(0, 0);
    };
    WAVEGATE_ROLLED
    for (unsigned i = 0; i < Lanes * Limbs; i += 2) {
      step(from(i / Limbs, b[i % Limbs]));
      step(from(i / Limbs, b[i % Limbs + 1]));
    }
    Carries carries;
    even[0] = carries.add(even[0], pending);
    WAVEGATE_UNROLLED
    for (unsigned i = 1; i <= Limbs; ++i)
      even[i] = carries.add(even[i], odd[i - 1]);
    Part result = even.template part<Limbs>(0);
    carryUp(result, even[Limbs]);
    reduce(result);
    return result;
  }

  [[nodiscard]] WAVEGATE_CALLED Part sum(Part a, const Part &b) const {
    const Limb carry = a.add(b);
    carryUp(a, carry);
    reduce(a);
    return a;
  }

  [[nodiscard]] WAVEGATE_CALLED Part difference(Part a, const Part &b) const {
    Part correction{};
    correction.assignIf(subtract(a, b), prime[lane()]);
    const Limb carry = a.add(correction);
    carryUp(a, carry);
    return a;
  }

  Part prime[Lanes];
  Limb negatedInverse;
};

/// A lane's part of an element, in Montgomery's form.
template <typename Modulus>
struct Residue {
  using Part = typename Modulus::Part;

  [[nodiscard]] WAVEGATE_PORTABLE Residue zero() const { return {{}, modulus}; }
  WAVEGATE_PORTABLE Residue operator+(const Residue &b) const {
    return {modulus->sum(part, b.part), modulus};
  }
  WAVEGATE_PORTABLE Residue operator-(const Residue &b) const {
    return {modulus->difference(part, b.part), modulus};
  }
  WAVEGATE_PORTABLE Residue operator-() const { return zero() - *this; }
  WAVEGATE_PORTABLE Residue operator*(const Residue &b) const {
    return {modulus->product(part, b.part), modulus};
  }
  [[nodiscard]] WAVEGATE_PORTABLE Residue squared() const { return *this * *this; }
  [[nodiscard]] WAVEGATE_CALLED uint32_t isZero() const {
    Part negated{};
    return ~Modulus::subtract(negated, part) & 1;
  }
  WAVEGATE_CALLED void assignIf(uint32_t condition, const Residue &other) {
    part.assignIf(curves::maskOf<decltype(modulus->negatedInverse)>(condition), other.part);
  }

  Part part;
  const Modulus *modulus;
};

} // namespace wavegate::pairings
