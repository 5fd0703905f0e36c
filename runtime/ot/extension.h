#pragma once

#include "runtime/ot/cpu/kernels.h"
#include "runtime/ot/expander.h"

#include <functional>

namespace wavegate::ot {

/// Hands out a session's COTs in order, each once, and grows only the trees that a call needs.
class Extension {
public:
  /// The iteration with a given index.
  using Iterations = std::function<Iteration(uint64_t)>;

  /// `expander` may be null.
  Extension(Channel &channel, const SilentKeys &keys, std::unique_ptr<Expander> expander,
            Iterations iterations);

  /// Takes the base of the first iteration or, with no expander, all the COTs that it hands out.
  void start(SecretVector<Block> cots);

  /// One of the two is empty.
  void make(std::span<Products> products, std::span<Block> cots);

private:
  void takeSpare(std::span<Products> &products, std::span<Block> &cots);
  [[nodiscard]] TreeGroup nextGroup(std::span<Products> &products, std::span<Block> &cots);

  Channel &channel_;
  SilentKeys keys_;
  const cpu::Kernels &kernels_ = cpu::kernelsFor(device::cpu::usableInstructionSets().back());
  std::unique_ptr<Expander> expander_;
  Iterations iterations_;

  /// COTs that are made, but were not yet asked for: the rest of the latest tree.
  SecretVector<Block> spare_;
  size_t spareTaken_ = 0;

  uint64_t iteration_ = 0;
  uint32_t nextTree_ = 0; ///< Within the iteration.
  uint64_t treeNumber_ = 0;
  uint64_t columnNumber_ = 0;
  uint64_t cotNumber_ = 0;
};

} // namespace wavegate::ot
