// For kernels that are templates over an instruction set. Each isa_*.h defines one, in an
// unnamed namespace, and only files that are compiled with its flags may include it.
//
// Such code may call nothing but intrinsics and templates over `Isa`. Any other inline function,
// even std::min or a member of Block, could be emitted with wide instructions, and the linker
// could then hand that copy to the whole program.
//
// An Isa has a Vector of kBlocks blocks, with ^ and &. Two settings come from measurement:
// kInFlight, the vectors of gates that are interleaved to hide the latency of the key schedule, and
// kUnrollsRounds. Of its functions, the first three touch only `count` ≤ kBlocks elements.
//   load, store            blocks from and to memory
//   loadNumbers            64-bit numbers, each into both halves of its block
//   broadcast, broadcast32 one block, or one 32-bit word, into all
//   reverse                the blocks in opposite order
//   colours                bit 0 of block i, as bit i of a number
// The rest work within each block:
//   add64, shiftUp32       on each half
//   swapHalves, colourMask (all ones if bit 0 is set)
//   zeroMask               all ones if the first 32-bit word, which is below 2^31, is zero
//   mixLow32, mixHigh32    (a0, b0, a1, b1) and (a2, b2, a3, b3), in 32-bit words
//   shuffleBytes           byte i is the one that byte i of the second operand names
//   round, lastRound       of AES encryption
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
    const Vector rotation = Isa::broadcast({0x0c0f0605040f0e05, 0x04070e0d0c07060d});
    const Vector even = Isa::lastRound(Isa::shuffleBytes(odd_, rotation), linear_ ^ roundConstant);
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
