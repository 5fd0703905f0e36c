// The rule and the Isa of isa.h hold here too.
#pragma once

#include "runtime/device/cpu/isa.h"
#include "runtime/garble/cpu/kernels.h"

namespace wavegate::garble::cpu {

/// The AES states of a vector of gates: for each input, one label or both.
template <typename Isa, size_t Labels>
struct AesStates {
  typename Isa::Vector left[Labels];
  typename Isa::Vector right[Labels];
};

/// What a vector of `count` gates, from gate `at` on, does before and after AES. The hash is
/// H(X, t) = AES(S ⊕ (t, 0), σ(X)) ⊕ σ(X), of Guo, Katz, Wang, Weng and Yu (ePrint 2019/1168).
template <typename Isa>
class GateEnds {
public:
  using Vector = typename Isa::Vector;

  /// `delta` is zero for the evaluator.
  [[gnu::always_inline]] GateEnds(const Block &delta, const AndGates &gates)
      : delta_(Isa::broadcast(delta)), leftFlip_(gates.flags & kInvertLeft ? delta_ : Vector{}),
        rightFlip_(gates.flags & kInvertRight ? delta_ : Vector{}), gates_(gates) {}

  [[gnu::always_inline]] static Vector sigma(Vector x) { return sigmaOf<Isa>(x); }

  [[nodiscard, gnu::always_inline]] Vector sigmaOfDelta() const { return sigma(delta_); }

  [[nodiscard, gnu::always_inline]] Vector left(size_t at, size_t count) const {
    return Isa::load(gates_.left + at, count) ^ leftFlip_;
  }
  [[nodiscard, gnu::always_inline]] Vector right(size_t at, size_t count) const {
    return Isa::load(gates_.right + at, count) ^ rightFlip_;
  }

  /// The garbler's end: σ is linear, so H(X) ⊕ H(X ⊕ Δ) is the two ciphertexts plus σ(Δ).
  [[gnu::always_inline]] void finish(size_t at, size_t count,
                                     const AesStates<Isa, 2> &states) const {
    const Vector a = left(at, count);
    const Vector b = right(at, count);
    const Vector tg =
        states.left[0] ^ states.left[1] ^ sigmaOfDelta() ^ (Isa::colourMask(b) & delta_);
    const Vector te = states.right[0] ^ states.right[1] ^ sigmaOfDelta() ^ a;
    Isa::store(gates_.tg + at, tg, count);
    Isa::store(gates_.te + at, te, count);
    Isa::store(gates_.out + at, output(a, b, states.left[0] ^ states.right[0], tg, te), count);
  }

  [[gnu::always_inline]] void finish(size_t at, size_t count,
                                     const AesStates<Isa, 1> &states) const {
    const Vector out = output(Isa::load(gates_.left + at, count),
                              Isa::load(gates_.right + at, count), states.left[0] ^ states.right[0],
                              Isa::load(gates_.tg + at, count), Isa::load(gates_.te + at, count));
    Isa::store(gates_.out + at, out, count);
  }

  template <size_t Labels>
  [[gnu::always_inline]] void finishHalf(size_t at, size_t count,
                                         const Vector (&ciphertexts)[Labels]) const {
    const bool isEvaluators = gates_.kind == OpKind::EvaluatorHalf;
    const Vector a = left(at, count);
    const Vector b = right(at, count);
    Block *rows = (isEvaluators ? gates_.te : gates_.tg) + at;
    Vector row;
    if constexpr (Labels == 2) {
      row = ciphertexts[0] ^ ciphertexts[1] ^ sigmaOfDelta() ^
            (isEvaluators ? a : Isa::colourMask(b) & delta_);
      Isa::store(rows, row, count);
    } else {
      row = Isa::load(rows, count);
    }
    const Vector out = ciphertexts[0] ^ (isEvaluators ? sigma(b) ^ (Isa::colourMask(b) & (row ^ a))
                                                      : sigma(a) ^ (Isa::colourMask(a) & row));
    const bool addsLeft = isEvaluators && (gates_.flags & kInvertRight) != 0;
    Isa::store(gates_.out + at, addsLeft ? out ^ a : out, count);
  }

private:
  /// The output label for the input labels `a` and `b`, given the XOR of their ciphertexts.
  [[gnu::always_inline]] static Vector output(Vector a, Vector b, Vector ciphertexts, Vector tg,
                                              Vector te) {
    return ciphertexts ^ sigma(a ^ b) ^ (Isa::colourMask(a) & tg) ^ (Isa::colourMask(b) & (te ^ a));
  }

  Vector delta_;
  Vector leftFlip_;
  Vector rightFlip_;
  AndGates gates_;
};

} // namespace wavegate::garble::cpu
