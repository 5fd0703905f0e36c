// The loops of silent OT that depend on the instruction set. No branch or address in them depends
// on a secret.
#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/ot/products.h"
#include "runtime/support/block.h"

#include <cstddef>

namespace wavegate::ot::cpu {

/// A level of a tree: `count` nodes, a power of two, with room for as many again.
struct Level {
  Block *nodes;
  size_t count;
};

struct LevelSums {
  Block lowerHalf;  ///< The XOR of its hashes.
  Block hashOfZero; ///< What both children of a node of zero become.
};

struct Kernels {
  /// to[i] = AES(key, first + i).
  void (*encryptCounters)(const Block &key, uint64_t first, Block *to, size_t count);

  /// Replaces each node X by its hash Y under `key`, and puts X ⊕ Y into the upper half. Of both,
  /// it stores only the bits of `mask`.
  void (*split)(const Block &key, Level level, const Block &mask, LevelSums &sums);

  /// XORs children[0] and children[1] into the two children of a secret node.
  void (*amend)(Level level, uint64_t node, const Block *children);

  /// to[i] = leaves[i] ⊕ the ten entries of the secret that column firstColumn + i of the matrix
  /// names. `count` is a multiple of 16, and `to` may be `leaves`.
  void (*encode)(const Block &matrix, uint64_t firstColumn, const Block *secret,
                 uint32_t secretBits, const Block *leaves, Block *to, size_t count);

  /// Hashes 64 COTs for each of `words`, with tweaks from `first` on. The receiver has no offset.
  void (*hash)(const Block &salt, const Block *offset, uint64_t first, const Block *cots,
               Products *to, size_t words);
};

/// `set` must be usable here.
[[nodiscard]] const Kernels &kernelsFor(device::cpu::InstructionSet set);

/// For kernelsFor() alone: the processor may lack any but the first.
extern const Kernels kPortableKernels;
extern const Kernels kAesNiKernels;
extern const Kernels kVaesAvx2Kernels;
extern const Kernels kVaesAvx512Kernels;

} // namespace wavegate::ot::cpu
