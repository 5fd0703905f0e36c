// Half gates (Zahur, Rosulek, Evans 2015), with the re-keyed hash of Guo, Katz, Wang, Weng and
// Yu (2020). The two halves of an AND have different keys and share no work, so each is work for
// one thread. The gate's label is the XOR of their parts.
#pragma once

#include "runtime/device/cuda/aes.cuh"
#include "runtime/garble/cuda/kernels.h"

namespace wavegate::garble::cuda {

/// Half 0 is the garbler's: it hashes the left input and has row TG. Half 1 is the evaluator's:
/// it hashes the right input and has row TE.
struct HalfGate {
  uint64_t gate;
  uint32_t half;
  Label left;
  Label right;

  [[nodiscard]] __device__ __forceinline__ uint64_t tweak() const { return 2 * gate + half; }
  [[nodiscard]] __device__ __forceinline__ Label hashed() const { return half ? right : left; }

  /// This half's part of the output label, from its row and the hash of hashed().
  [[nodiscard]] __device__ __forceinline__ Label part(Label hash, Label row) const {
    return hash ^ timesColour(hashed(), row ^ times(half, left));
  }
};

/// Replaces each label X by AES(salt ⊕ (tweak, 0), σ(X)) ⊕ σ(X).
template <unsigned Tables, int Count>
__device__ __forceinline__ void hashLabels(const Aes<Tables> &aes, Label salt, uint64_t tweak,
                                           Label (&labels)[Count]) {
  Label blocks[Count];
#pragma unroll
  for (int i = 0; i < Count; ++i)
    labels[i] = blocks[i] = sigma(labels[i]);
  aes.encrypt(tweaked(salt, tweak), blocks);
#pragma unroll
  for (int i = 0; i < Count; ++i)
    labels[i] = labels[i] ^ blocks[i];
}

/// From the inputs' labels for 0, sets `row` and returns a part of the output's label for 0.
template <unsigned Tables>
__device__ __forceinline__ Label garbleHalf(const Aes<Tables> &aes, Label salt, Label delta,
                                            const HalfGate &gate, Label &row) {
  Label hashes[2] = {gate.hashed(), gate.hashed() ^ delta};
  hashLabels(aes, salt, gate.tweak(), hashes);
  row = hashes[0] ^ hashes[1] ^ (gate.half ? gate.left : timesColour(gate.right, delta));
  return gate.part(hashes[0], row);
}

/// Returns a part of the output's label.
template <unsigned Tables>
__device__ __forceinline__ Label evaluateHalf(const Aes<Tables> &aes, Label salt,
                                              const HalfGate &gate, Label row) {
  Label hashes[1] = {gate.hashed()};
  hashLabels(aes, salt, gate.tweak(), hashes);
  return gate.part(hashes[0], row);
}

} // namespace wavegate::garble::cuda
