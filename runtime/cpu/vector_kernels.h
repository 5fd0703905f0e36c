// The kernels, as templates over an instruction set. Each kernels_*.cpp defines one, in an
// unnamed namespace, and is compiled with its own flags.
//
// Code here may call nothing but intrinsics and templates over `Isa`. Any other inline function,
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
// The rest work within each block:
//   add64, shiftUp32       on each half
//   swapHalves, colourMask (all ones if bit 0 is set)
//   mixLow32, mixHigh32    (a0, b0, a1, b1) and (a2, b2, a3, b3), in 32-bit words
//   shuffleBytes           byte i is the one that byte i of the second operand names
//   round, lastRound       of AES encryption
#pragma once

#include "runtime/cpu/kernels.h"

namespace wavegate::cpu {

/// The AES-128 key schedules of a gate's two tweaks, a round at a time. One vector holds words 0
/// and 2 of both keys and another words 1 and 3, so that a single lastRound serves both.
template <typename Isa>
class KeyPair {
public:
  using Vector = typename Isa::Vector;

  /// The keys S ⊕ (2g, 0) and S ⊕ (2g + 1, 0), for the gate numbers g.
  [[gnu::always_inline]] void start(Vector salt, Vector numbers) {
    left_ = salt ^ (Isa::add64(numbers, numbers) & Isa::broadcast({0, ~uint64_t{0}}));
    right_ = left_ ^ Isa::broadcast({0, 1});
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

/// Half gates with the hash H(X, t) = AES(S ⊕ (t, 0), σ(X)) ⊕ σ(X) of Guo, Katz, Wang, Weng and Yu
/// (ePrint 2019/1168). Each block of a vector is one gate.
template <typename Isa>
class HalfGates {
public:
  static void garble(const Block &salt, const Block &delta, const AndGates &gates) {
    HalfGates(salt, delta, gates).template run<true>();
  }
  static void evaluate(const Block &salt, const AndGates &gates) {
    HalfGates(salt, Block{}, gates).template run<false>();
  }

private:
  using Vector = typename Isa::Vector;

  /// The AES states of a vector of gates: for each input, one label or both.
  template <size_t Labels>
  struct States {
    Vector left[Labels];
    Vector right[Labels];
  };

  [[gnu::always_inline]] HalfGates(const Block &salt, const Block &delta, const AndGates &gates)
      : salt_(Isa::broadcast(salt)), delta_(Isa::broadcast(delta)),
        leftFlip_(gates.flags & schedule::kInvertLeft ? delta_ : Vector{}),
        rightFlip_(gates.flags & schedule::kInvertRight ? delta_ : Vector{}), gates_(gates) {}

  [[gnu::always_inline]] static Vector sigma(Vector x) {
    return Isa::swapHalves(x) ^ (x & Isa::broadcast({0, ~uint64_t{0}}));
  }

  template <bool Garbles>
  [[gnu::always_inline]] void run() const {
    constexpr size_t kStride = Isa::kInFlight * Isa::kBlocks;
    size_t at = 0;
    for (; at + kStride <= gates_.count; at += kStride)
      runVectors<Garbles, Isa::kInFlight>(at, Isa::kBlocks);
    for (; at < gates_.count; at += Isa::kBlocks)
      runVectors<Garbles, 1>(at,
                             gates_.count - at < Isa::kBlocks ? gates_.count - at : Isa::kBlocks);
  }

  /// Runs `Vectors` vectors of `count` gates each, from gate `first` on.
  template <bool Garbles, size_t Vectors>
  [[gnu::always_inline]] void runVectors(size_t first, size_t count) const {
    KeyPair<Isa> keys[Vectors];
    States<Garbles ? 2 : 1> states[Vectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; ++v)
      start(first + v * Isa::kBlocks, count, keys[v], states[v]);

    if constexpr (Isa::kUnrollsRounds) {
#pragma GCC unroll 9
      for (size_t round = 0; round < 9; ++round)
        runRound<false>(round, keys, states);
    } else {
#pragma GCC unroll 1
      for (size_t round = 0; round < 9; ++round)
        runRound<false>(round, keys, states);
    }
    runRound<true>(9, keys, states);
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; ++v)
      finish(first + v * Isa::kBlocks, count, states[v]);
  }

  template <size_t Labels>
  [[gnu::always_inline]] void start(size_t at, size_t count, KeyPair<Isa> &keys,
                                    States<Labels> &states) const {
    keys.start(salt_, Isa::add64(Isa::loadNumbers(gates_.numbers + at, count),
                                 Isa::broadcast({gates_.numberOffset, gates_.numberOffset})));
    states.left[0] = sigma(Isa::load(gates_.left + at, count) ^ leftFlip_) ^ keys.left();
    states.right[0] = sigma(Isa::load(gates_.right + at, count) ^ rightFlip_) ^ keys.right();
    if constexpr (Labels == 2) {
      states.left[1] = states.left[0] ^ sigma(delta_);
      states.right[1] = states.right[0] ^ sigma(delta_);
    }
  }

  template <bool IsLast, size_t Labels, size_t Vectors>
  [[gnu::always_inline]] static void runRound(size_t round, KeyPair<Isa> (&keys)[Vectors],
                                              States<Labels> (&states)[Vectors]) {
    static constexpr uint32_t kRoundConstants[] = {1, 2, 4, 8, 16, 32, 64, 128, 27, 54};
    const Vector roundConstant = Isa::broadcast32(kRoundConstants[round]);
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; ++v) {
      keys[v].advance(roundConstant);
#pragma GCC unroll 2
      for (size_t i = 0; i < Labels; ++i) {
        encrypt<IsLast>(states[v].left[i], keys[v].left());
        encrypt<IsLast>(states[v].right[i], keys[v].right());
      }
    }
  }

  template <bool IsLast>
  [[gnu::always_inline]] static void encrypt(Vector &state, Vector key) {
    state = IsLast ? Isa::lastRound(state, key) : Isa::round(state, key);
  }

  /// The garbler's end: σ is linear, so H(X) ⊕ H(X ⊕ Δ) is the two ciphertexts plus σ(Δ).
  [[gnu::always_inline]] void finish(size_t at, size_t count, const States<2> &states) const {
    const Vector a = Isa::load(gates_.left + at, count) ^ leftFlip_;
    const Vector b = Isa::load(gates_.right + at, count) ^ rightFlip_;
    const Vector tg =
        states.left[0] ^ states.left[1] ^ sigma(delta_) ^ (Isa::colourMask(b) & delta_);
    const Vector te = states.right[0] ^ states.right[1] ^ sigma(delta_) ^ a;
    Isa::store(gates_.tg + at, tg, count);
    Isa::store(gates_.te + at, te, count);
    Isa::store(gates_.out + at, output(a, b, states.left[0] ^ states.right[0], tg, te), count);
  }

  [[gnu::always_inline]] void finish(size_t at, size_t count, const States<1> &states) const {
    const Vector out = output(Isa::load(gates_.left + at, count),
                              Isa::load(gates_.right + at, count), states.left[0] ^ states.right[0],
                              Isa::load(gates_.tg + at, count), Isa::load(gates_.te + at, count));
    Isa::store(gates_.out + at, out, count);
  }

  /// The output label for the input labels `a` and `b`, given the XOR of their ciphertexts.
  [[gnu::always_inline]] static Vector output(Vector a, Vector b, Vector ciphertexts, Vector tg,
                                              Vector te) {
    return ciphertexts ^ sigma(a ^ b) ^ (Isa::colourMask(a) & tg) ^ (Isa::colourMask(b) & (te ^ a));
  }

  Vector salt_;
  Vector delta_;
  Vector leftFlip_;
  Vector rightFlip_;
  AndGates gates_;
};

/// The free gates and the moves.
template <typename Isa>
class RowKernels {
public:
  static void xorRows(Block *registers, size_t lanes, const schedule::Op *ops, size_t opCount) {
    // The two common widths get loops of their own, free of inner branches.
    if (lanes == schedule::kMaxBundleLanes)
      xorRowsOf(registers, schedule::kMaxBundleLanes, ops, opCount);
    else if (lanes == 1)
      xorRowsOf(registers, 1, ops, opCount);
    else
      xorRowsOf(registers, lanes, ops, opCount);
  }

  template <bool Reverses>
  static void copy(Block *to, const Block *from, size_t count, const Block &mask) {
    const typename Isa::Vector masks = Isa::broadcast(mask);
    size_t at = 0;
#pragma GCC unroll 4
    for (; at + kBlocks <= count; at += kBlocks) {
      const auto blocks = Reverses ? Isa::reverse(Isa::load(from + count - kBlocks - at, kBlocks))
                                   : Isa::load(from + at, kBlocks);
      Isa::store(to + at, blocks ^ masks, kBlocks);
    }
    for (; at < count; ++at)
      xorBlocks(to[at], from[Reverses ? count - 1 - at : at], mask);
  }

private:
  static constexpr size_t kBlocks = Isa::kBlocks;

  [[gnu::always_inline]] static void xorBlocks(Block &out, const Block &a, const Block &b) {
    using Bits = uint64_t __attribute__((vector_size(16), may_alias));
    reinterpret_cast<Bits &>(out) =
        reinterpret_cast<const Bits &>(a) ^ reinterpret_cast<const Bits &>(b);
  }

  [[gnu::always_inline]] static void xorRowsOf(Block *registers, size_t lanes,
                                               const schedule::Op *ops, size_t opCount) {
    const size_t whole = lanes / kBlocks * kBlocks;
    for (const schedule::Op *op = ops; op != ops + opCount; ++op) {
      Block *out = registers + op->reg * lanes;
      const Block *left = registers + op->left * lanes;
      const Block *right = registers + op->right * lanes;
#pragma GCC unroll 8
      for (size_t at = 0; at < whole; at += kBlocks)
        Isa::store(out + at, Isa::load(left + at, kBlocks) ^ Isa::load(right + at, kBlocks),
                   kBlocks);
      for (size_t at = whole; at < lanes; ++at)
        xorBlocks(out[at], left[at], right[at]);
    }
  }
};

template <typename Isa>
consteval Kernels makeKernels() {
  return {.gatesInFlight = Isa::kInFlight * Isa::kBlocks,
          .garble = HalfGates<Isa>::garble,
          .evaluate = HalfGates<Isa>::evaluate,
          .xorRows = RowKernels<Isa>::xorRows,
          .copy = RowKernels<Isa>::template copy<false>,
          .copyReversed = RowKernels<Isa>::template copy<true>};
}

} // namespace wavegate::cpu
