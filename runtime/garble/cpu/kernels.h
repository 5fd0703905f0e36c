// The loops that depend on the instruction set. No branch or address in them depends on a label.
#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/garble/chunk.h"
#include "runtime/support/block.h"

#include <cstddef>

namespace wavegate::garble::cpu {

using namespace device::cpu;

/// Independent AND gates, as arrays of `count` elements. `out` may be `left` or `right` exactly;
/// no other arrays overlap.
struct AndGates {
  const Block *left;
  const Block *right;
  Block *out;
  /// The garbler writes the table rows, and the evaluator reads them. Half gates have just one.
  Block *tg;
  Block *te;
  const uint64_t *numbers; ///< Gate i has the number numbers[i] + numberOffset, below 2^63.
  uint64_t numberOffset;
  size_t count;
  uint32_t flags; ///< kInvertLeft and kInvertRight, for every gate.
  OpKind kind = OpKind::And;
};

struct Kernels {
  /// Counts that are a multiple of this keep the AES units full.
  size_t gatesInFlight;

  /// Half gates (Zahur, Rosulek and Evans, ePrint 2014/756), from labels for 0 to labels for 0.
  void (*garble)(const Block &salt, const Block &delta, const AndGates &gates);
  void (*evaluate)(const Block &salt, const AndGates &gates);

  /// Runs XOR ops on registers that are rows of `lanes` labels.
  void (*xorRows)(Block *registers, size_t lanes, const Op *ops, size_t opCount);
  /// to[i] = from[i] ⊕ mask, for arrays that do not overlap.
  void (*copy)(Block *to, const Block *from, size_t count, const Block &mask);
  /// to[i] = from[count − 1 − i] ⊕ mask, for arrays that do not overlap.
  void (*copyReversed)(Block *to, const Block *from, size_t count, const Block &mask);
};

/// Fails with Fault::Machine if `set` is not usable here.
[[nodiscard]] const Kernels &kernelsFor(InstructionSet set);

/// For kernelsFor() alone: the processor may lack any but the first.
extern const Kernels kPortableKernels;
extern const Kernels kAesNiKernels;
extern const Kernels kAesNiAvx2Kernels;
extern const Kernels kVaesAvx2Kernels;
extern const Kernels kVaesAvx512Kernels;

} // namespace wavegate::garble::cpu
