// What the arithmetic on limbs needs of a processor.
#pragma once

#include "runtime/curves/portable.h"

#include <cstdint>
#include <type_traits>

namespace wavegate::curves {

/// All ones if `bit` is 1, and zero if it is 0. The optimiser cannot see that, so it cannot turn a
/// selection by the mask into a branch.
template <typename Limb>
WAVEGATE_PORTABLE Limb maskOf(Limb bit) {
  Limb mask = 0 - bit;
  __asm__("" : "+r"(mask));
  return mask;
}

/// A run of additions, or else of subtractions, in which each passes its carry to the next. A GPU
/// has one flag for that, so two runs must never be interleaved, and none may span a call or a
/// loop that stays rolled. A limb has 32 bits there, and 32 or 64 on the host.
template <typename Limb>
class Carries {
public:
#ifdef __CUDA_ARCH__
  // NOLINTBEGIN(bugprone-branch-clone): the check does not read assembly.
  WAVEGATE_PORTABLE Limb add(Limb a, Limb b) {
    if (start())
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    else
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
  }

  WAVEGATE_PORTABLE Limb subtract(Limb a, Limb b) {
    if (start())
      asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    else
      asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    return a;
  }

  /// The assembler makes one wide instruction of the two halves.
  WAVEGATE_PORTABLE void addProduct(Limb &low, Limb &high, Limb a, Limb b) {
    if (start())
      asm volatile("mad.lo.cc.u32 %0, %2, %3, %0;\n\tmadc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+&r"(low), "+r"(high)
                   : "r"(a), "r"(b));
    else
      asm volatile("madc.lo.cc.u32 %0, %2, %3, %0;\n\tmadc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+&r"(low), "+r"(high)
                   : "r"(a), "r"(b));
  }
  // NOLINTEND(bugprone-branch-clone)

private:
  WAVEGATE_PORTABLE bool start() {
    const bool isFirst = isFirst_;
    isFirst_ = false;
    return isFirst;
  }

  bool isFirst_ = true;
#else
  WAVEGATE_PORTABLE Limb add(Limb a, Limb b) { return keepCarry(Wide{a} + b + carry_); }

  WAVEGATE_PORTABLE Limb subtract(Limb a, Limb b) { return keepCarry(Wide{a} - b - carry_); }

  WAVEGATE_PORTABLE void addProduct(Limb &low, Limb &high, Limb a, Limb b) {
    const Wide product = Wide{a} * b;
    low = add(low, static_cast<Limb>(product));
    high = add(high, static_cast<Limb>(product >> kBits));
  }

private:
  static constexpr unsigned kBits = 8 * sizeof(Limb);
  using Wide = std::conditional_t<kBits == 32, uint64_t, __uint128_t>;

  WAVEGATE_PORTABLE Limb keepCarry(Wide result) {
    carry_ = static_cast<uint8_t>(result >> kBits & 1);
    return static_cast<Limb>(result);
  }

  uint8_t carry_ = 0;
#endif
};

} // namespace wavegate::curves
