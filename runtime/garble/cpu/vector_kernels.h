// The kernels, as templates over an instruction set. Each kernels_*.cpp defines one, in an
// unnamed namespace, and is compiled with its own flags.
//
// Code here may call nothing but intrinsics and templates over `Isa`. Any other inline function,
// even std::min or a member of Block, could be emitted with wide instructions, and the linker
// could then hand that copy to the whole program.
//
// An Isa adds to BlockVectors the `round` and the `lastRound` of AES encryption, on each block. Two
// settings come from measurement: kInFlight, the vectors of gates that are interleaved to hide the
// latency of the key schedule, and kUnrollsRounds.
#pragma once

#include "runtime/garble/cpu/block_vectors.h"
#include "runtime/garble/cpu/gate_ends.h"
#include "runtime/garble/cpu/row_kernels.h"

namespace wavegate::garble::cpu {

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

/// Each block of a vector is one gate.
template <typename Isa>
class HalfGates {
public:
  static void garble(const Block &salt, const Block &delta, const AndGates &gates) {
    if (gates.kind != OpKind::And)
      return halves<true>(salt, delta, gates);
    HalfGates(salt, delta, gates).template run<true>();
  }
  static void evaluate(const Block &salt, const AndGates &gates) {
    if (gates.kind != OpKind::And)
      return halves<false>(salt, Block{}, gates);
    HalfGates(salt, Block{}, gates).template run<false>();
  }

private:
  using Vector = typename Isa::Vector;
  template <size_t Labels>
  using States = AesStates<Isa, Labels>;

  [[gnu::always_inline]] HalfGates(const Block &salt, const Block &delta, const AndGates &gates)
      : salt_(Isa::broadcast(salt)), ends_(delta, gates), gates_(gates) {}

  template <bool Garbles>
  [[gnu::noinline]] static void halves(const Block &salt, const Block &delta,
                                       const AndGates &gates) {
    HalfGates(salt, delta, gates).template runHalves<Garbles>();
  }

  template <bool Garbles>
  [[gnu::always_inline]] void run() const {
    constexpr size_t kStride = Isa::kInFlight * Isa::kBlocks;
    size_t at = 0;
    for (; at + kStride <= gates_.count; at += kStride)
      runVectors<Garbles, Isa::kInFlight>(at, Isa::kBlocks);
    for (; at < gates_.count; at += Isa::kBlocks)
      runVectors<Garbles, 1>(at, vectorFrom(at));
  }

  [[nodiscard, gnu::always_inline]] size_t vectorFrom(size_t at) const {
    return gates_.count - at < Isa::kBlocks ? gates_.count - at : Isa::kBlocks;
  }

  /// S ⊕ (2g, 0), for the gate numbers g.
  [[nodiscard, gnu::always_inline]] Vector evenKeys(size_t at, size_t count) const {
    const Vector numbers = Isa::add64(Isa::loadNumbers(gates_.numbers + at, count),
                                      Isa::broadcast({gates_.numberOffset, gates_.numberOffset}));
    return salt_ ^ (Isa::add64(numbers, numbers) & Isa::broadcast({0, ~uint64_t{0}}));
  }

  /// Runs `Vectors` vectors of `count` gates each, from gate `first` on.
  template <bool Garbles, size_t Vectors>
  [[gnu::always_inline]] void runVectors(size_t first, size_t count) const {
    KeyPair<Isa> keys[Vectors];
    States<Garbles ? 2 : 1> states[Vectors];
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; ++v)
      start(first + v * Isa::kBlocks, count, keys[v], states[v]);
    runRounds(keys, states);
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; ++v)
      ends_.finish(first + v * Isa::kBlocks, count, states[v]);
  }

  [[nodiscard, gnu::always_inline]] Vector hashedByHalves(size_t at) const {
    return gates_.kind == OpKind::EvaluatorHalf ? ends_.right(at, vectorFrom(at))
                                                : ends_.left(at, vectorFrom(at));
  }

  /// A half gate has one tweak, so two vectors of them share a KeyPair. An odd one pairs with
  /// itself.
  template <bool Garbles>
  [[gnu::always_inline]] void runHalves() const {
    const bool isEvaluators = gates_.kind == OpKind::EvaluatorHalf;
    const Vector half = Isa::broadcast({0, isEvaluators});
    for (size_t at = 0; at < gates_.count; at += 2 * Isa::kBlocks) {
      const size_t other = at + Isa::kBlocks < gates_.count ? at + Isa::kBlocks : at;
      KeyPair<Isa> keys[1];
      States<Garbles ? 2 : 1> states[1];
      keys[0].start(evenKeys(at, vectorFrom(at)) ^ half, evenKeys(other, vectorFrom(other)) ^ half);
      whiten(hashedByHalves(at), hashedByHalves(other), keys[0], states[0]);
      runRounds(keys, states);
      ends_.finishHalf(at, vectorFrom(at), states[0].left);
      if (other != at)
        ends_.finishHalf(other, vectorFrom(other), states[0].right);
    }
  }

  template <size_t Labels, size_t Vectors>
  [[gnu::always_inline]] static void runRounds(KeyPair<Isa> (&keys)[Vectors],
                                               States<Labels> (&states)[Vectors]) {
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
  }

  template <size_t Labels>
  [[gnu::always_inline]] void start(size_t at, size_t count, KeyPair<Isa> &keys,
                                    States<Labels> &states) const {
    const Vector even = evenKeys(at, count);
    keys.start(even, even ^ Isa::broadcast({0, 1}));
    whiten(ends_.left(at, count), ends_.right(at, count), keys, states);
  }

  template <size_t Labels>
  [[gnu::always_inline]] void whiten(Vector left, Vector right, const KeyPair<Isa> &keys,
                                     States<Labels> &states) const {
    states.left[0] = GateEnds<Isa>::sigma(left) ^ keys.left();
    states.right[0] = GateEnds<Isa>::sigma(right) ^ keys.right();
    if constexpr (Labels == 2) {
      states.left[1] = states.left[0] ^ ends_.sigmaOfDelta();
      states.right[1] = states.right[0] ^ ends_.sigmaOfDelta();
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

  Vector salt_;
  GateEnds<Isa> ends_;
  AndGates gates_;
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

} // namespace wavegate::garble::cpu
