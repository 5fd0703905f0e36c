// For kernels that are templates over an instruction set. Each isa_*.h defines one, in an
// unnamed namespace, and only files that are compiled with its flags may include it.
//
// Such code may call nothing but intrinsics and templates over `Isa`. Any other inline function,
// even std::min or a member of Block, could be emitted with wide instructions, and the linker
// could then hand that copy to the whole program.
//
// An Isa adds to BlockVectors the `round` and the `lastRound` of AES encryption, on each block, and
// `colours`, which gives bit 0 of block i as bit i of a number. Two settings come from measurement:
// kInFlight, the vectors of gates that are interleaved to hide the latency of the key schedule, and
// kUnrollsRounds.
#pragma once

#include <cstdint>

namespace wavegate::device::cpu {

constexpr uint32_t kRoundConstants[] = {1, 2, 4, 8, 16, 32, 64, 128, 27, 54};

/// σ(X) = (Xh ⊕ Xl, Xh), of each block.
template <typename Isa>
[[gnu::always_inline]] inline typename Isa::Vector sigmaOf(typename Isa::Vector x) {
  return Isa::swapHalves(x) ^ (x & Isa::broadcast({0, ~uint64_t{0}}));
}

/// The AES-128 key schedules of two tweaks, a round at a time. One vector holds words 0
/// and 2 of both keys and another words 1 and 3, so that a single lastRound serves both.
template <typename Isa>
class KeyPair {
public:
  using Vector = typename Isa::Vector;

  [[gnu::always_inline]] void start(Vector left, Vector right) {
    left_ = left;
    right_ = right;
    const Vector low = Isa::mixLow32(left_, right_);
    const Vector high = Isa::mixHigh32(left_, right_);
    const Vector even = Isa::mixLow32(low, high);
    odd_ = Isa::mixHigh32(low, high);
    linear_ = even ^ Isa::shiftUp32(even ^ odd_);
  }

  [[gnu::always_inline]] void advance(Vector roundConstant) {
    // RotWord of each key's word 3, twice over, laid out so that ShiftRows puts it in place.
    const Vector rotated =
        Isa::template shuffle<uint8_t, 5, 14, 15, 4, 5, 6, 15, 12, 13, 6, 7, 12, 13, 14, 7, 4>(
            odd_, odd_);
    const Vector even = Isa::lastRound(rotated, linear_ ^ roundConstant);
    linear_ = even ^ Isa::shiftUp32(odd_);
    odd_ = odd_ ^ even;
    left_ = Isa::mixLow32(even, odd_);
    right_ = Isa::mixHigh32(even, odd_);
  }

  [[nodiscard, gnu::always_inline]] Vector left() const { return left_; }
  [[nodiscard, gnu::always_inline]] Vector right() const { return right_; }

private:
  Vector left_;
  Vector right_;
  Vector odd_;
  Vector linear_; ///< The next even words, less the S-box's output and the round constant.
};

} // namespace wavegate::device::cpu
