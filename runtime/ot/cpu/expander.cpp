#include "runtime/ot/cpu/expander.h"

#include "runtime/device/cpu/pages.h"
#include "runtime/device/cpu/thread_pool.h"
#include "runtime/ot/cpu/trees.h"
#include "runtime/support/machine.h"

#include <algorithm>
#include <optional>

namespace wavegate::ot::cpu {
namespace {

using device::cpu::Pages;

/// A thread takes a tree from its root to its products, so the leaves never leave its cache.
class CpuExpander final : public Expander {
public:
  CpuExpander(const SilentKeys &keys, const Kernels &kernels, unsigned threads)
      : keys_(keys), kernels_(kernels), pool_(threads) {}

  void setBase(std::span<const Block> base) override {
    std::ranges::copy(base, baseOfSize(0, base.size()));
  }

  [[nodiscard]] uint32_t mostTrees(bool /*makesProducts*/) const override {
    return kTreesPerMessage;
  }

  void run(std::span<const TreeGroup> groups, Channel &channel) override {
    for (const TreeGroup &group : groups) {
      const uint32_t depth = group.iteration.set.depth;
      levels_.resize(group.levels());
      Block *const leaves = roomIn(leaves_, size_t{pool_.size()} << depth);
      Block *const next = baseOfSize(1 - group.base, group.iteration.kept);
      if (!keys_.isSender)
        receiveLevels(channel, group, levels_.data());
      pool_.run(group.trees, pool_.size(), [&](unsigned thread, uint32_t tree) {
        grow(group, tree, leaves + (thread << depth));
        encode(group, tree << depth, leaves + (thread << depth), next);
      });
      if (keys_.isSender)
        sendLevels(channel, group, levels_.data());
    }
  }

private:
  /// Memory that grows loses its contents.
  static Block *roomIn(std::optional<Pages> &pages, size_t count) {
    if (!pages || pages->blocks().size() < count)
      pages.emplace(count, Pages::Content::Labels);
    return pages->data();
  }

  /// Whole large pages, since nearly every read of the secret would miss the TLB on small ones.
  Block *baseOfSize(unsigned base, size_t count) {
    constexpr size_t kLargePage = (2 << 20) / sizeof(Block);
    return roomIn(bases_[base], (count + kLargePage - 1) / kLargePage * kLargePage);
  }

  void grow(const TreeGroup &group, uint32_t tree, Block *leaves) {
    const ParameterSet &set = group.iteration.set;
    (keys_.isSender ? growSendersTree : growReceiversTree)(
        kernels_, keys_,
        {group.treeNumber + tree, set.depth,
         bases_[group.base]->data() + set.firstBaseOf(group.firstTree + tree),
         &levels_[tree * set.depth], leaves});
  }

  /// Takes the leaves of the group's columns from `first` on to where the group wants them.
  void encode(const TreeGroup &group, size_t first, Block *leaves, Block *nextBase) const {
    const ParameterSet &set = group.iteration.set;
    size_t start = 0;
    // The next `size` columns of the group go to `to`, or else are hashed.
    const auto part = [&](size_t size, Block *to) {
      const size_t from = std::max(start, first);
      const size_t end = std::min(start + size, first + (size_t{1} << set.depth));
      if (from < end) {
        Block *const own = leaves + (from - first);
        kernels_.encode(keys_.matrix, group.columnNumber + from, bases_[group.base]->data(),
                        set.secretBits, own, to != nullptr ? to + (from - start) : own, end - from);
        if (to == nullptr)
          kernels_.hash(keys_.productSalt, keys_.isSender ? &keys_.offset : nullptr,
                        group.cotNumber + (from - start), own,
                        &group.products[(from - start) / kCotsPerWord],
                        (end - from) / kCotsPerWord);
      }
      start += size;
    };
    if (group.kept != 0)
      part(group.kept, nextBase + group.firstColumn());
    part(group.products.size() * kCotsPerWord, nullptr);
    part(group.cots.size(), group.cots.data());
    part(group.spare.size(), group.spare.data());
  }

  SilentKeys keys_;
  const Kernels &kernels_;
  std::optional<Pages> bases_[2];
  std::optional<Pages> leaves_;
  std::vector<Block> levels_;
  device::cpu::ThreadPool pool_;
};

} // namespace

const Kernels &kernelsFor(device::cpu::InstructionSet set) {
  // In the order of InstructionSet.
  static constexpr const Kernels *kAll[] = {
      &kPortableKernels,
#ifdef __x86_64__
      &kAesNiKernels,    &kAesNiKernels, &kVaesAvx2Kernels, &kVaesAvx512Kernels,
#endif
  };
  return *kAll[static_cast<size_t>(set)];
}

std::unique_ptr<Expander> makeExpander(const SilentKeys &keys, device::cpu::InstructionSet set,
                                       unsigned threads) {
  return std::make_unique<CpuExpander>(
      keys, kernelsFor(set), std::min(threads != 0 ? threads : usableCores(), kTreesPerMessage));
}

} // namespace wavegate::ot::cpu
