// The kernels of silent OT, as the host sees them. Both work on one TreeGroup.
#pragma once

#include "runtime/device/cuda/types.h"
#include "runtime/ot/iterations.h"

namespace wavegate::ot::cuda {

using namespace device::cuda;

/// The two leaves of a receiver's tree that it cannot get by hashing. Their places are secret, so
/// they are kept apart, and every reader of a leaf selects by masks.
struct MissingLeaves {
  Label hole;
  Label sibling;
  uint32_t place; ///< Of the hole.
};

struct GroupArguments {
  ParameterSet set;
  uint32_t trees;
  uint32_t keptWords;
  uint32_t hashedWords;
  uint64_t treeNumber;
  uint64_t columnNumber;
  uint64_t cotNumber;

  Label treeSalt;
  Label productSalt;
  RoundKeys matrix;
  /// The sender's offset and root key. The driver's copies of an argument could not be wiped.
  const Label *secrets;

  const Label *base;
  const Label *baseOfTrees; ///< From the group's first tree on.
  Label *levels;
  /// The leaves. Those columns that are neither kept nor hashed then take their place.
  Label *columns;
  MissingLeaves *missing;
  Label *kept;
  Products *products;
};

/// A warp grows one tree. Trees are numbered across blocks first.
constexpr uint32_t kTreeThreads = 256;
[[nodiscard]] const void *treeKernel(bool isSender, unsigned aesTables);

/// Turns leaves into columns. The warps share the words out.
constexpr uint32_t kColumnThreads = 1024;
[[nodiscard]] const void *columnKernel(bool isSender, unsigned aesTables);

/// By table look-ups on the host, so not for a secret.
[[nodiscard]] RoundKeys expandPublicKey(Label key);

} // namespace wavegate::ot::cuda
