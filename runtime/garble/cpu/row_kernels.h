// The rule and the Isa of isa.h hold here too.
#pragma once

#include "runtime/garble/cpu/kernels.h"

namespace wavegate::garble::cpu {

/// The free gates and the moves.
template <typename Isa>
class RowKernels {
public:
  static void xorRows(Block *registers, size_t lanes, const Op *ops, size_t opCount) {
    // The two common widths get loops of their own, free of inner branches.
    if (lanes == kMaxBundleLanes)
      xorRowsOf(registers, kMaxBundleLanes, ops, opCount);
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

  [[gnu::always_inline]] static void xorRowsOf(Block *registers, size_t lanes, const Op *ops,
                                               size_t opCount) {
    const size_t whole = lanes / kBlocks * kBlocks;
    for (const Op *op = ops; op != ops + opCount; ++op) {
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

} // namespace wavegate::garble::cpu
