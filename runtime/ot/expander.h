// What a device does for silent OT: it grows trees, adds the code word to their leaves, and hashes.
//
// The trees are half-trees (ePrint 2022/1431), with a tweak for each level. The sender's message
// has a block for each level: the XOR of its lower half, masked by a COT of the base. From it the
// receiver learns every leaf but one, the hole, where the two sides differ by the offset.
#pragma once

#include "runtime/ot/base_ot.h"
#include "runtime/ot/iterations.h"

namespace wavegate::ot {

struct SilentKeys {
  // Both sides have these three.
  Block treeSalt;
  Block productSalt;
  Block matrix;
  // The sender's secrets, which are zero for the receiver.
  Block offset;
  Block root;
  bool isSender;

  ~SilentKeys() { sodium_memzero(this, sizeof *this); }
};

/// No message covers more trees. A group's messages start at its first tree.
constexpr uint32_t kTreesPerMessage = 256;

/// Neighbouring trees of one iteration, and where their columns go.
struct TreeGroup {
  Iteration iteration;
  /// Which of the expander's two bases it reads. The columns that it keeps go to the other.
  unsigned base;
  uint32_t firstTree;
  uint32_t trees;

  // These count through the session, so that no tweak, root or column of the matrix repeats.
  uint64_t treeNumber;
  uint64_t columnNumber;
  uint64_t cotNumber; ///< Of the first column that is not kept.

  // The columns go to these four in order. Only sets whose trees fill words can make products.
  uint32_t kept;
  std::span<Products> products;
  std::span<Block> cots;
  std::span<Block> spare;

  [[nodiscard]] uint32_t firstColumn() const { return firstTree << iteration.set.depth; }
  [[nodiscard]] uint32_t columns() const { return trees << iteration.set.depth; }
  [[nodiscard]] uint32_t levels() const { return trees * iteration.set.depth; }
};

/// Send or receive the first group.levels() blocks of `levels`.
void sendLevels(Channel &channel, const TreeGroup &group, const Block *levels);
void receiveLevels(Channel &channel, const TreeGroup &group, Block *levels);

/// A device at work for one party. It wipes what it holds.
class Expander {
public:
  virtual ~Expander() = default;

  /// Fills base 0, before the first group.
  virtual void setBase(std::span<const Block> base) = 0;

  /// In a group: a multiple of kTreesPerMessage.
  [[nodiscard]] virtual uint32_t mostTrees(bool makesProducts) const = 0;

  /// Does the groups, and sends or receives their messages in order.
  virtual void run(std::span<const TreeGroup> groups, Channel &channel) = 0;
};

} // namespace wavegate::ot
