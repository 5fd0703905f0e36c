#pragma once

#include "runtime/support/block.h"

#include <span>

namespace wavegate::device::cpu {

/// Blocks that start as zero, on pages of their own, which cost nothing until they are touched.
class Pages {
public:
  /// Labels and items are secret, and are wiped at the end. Tables and points are not.
  enum class Content { Labels, Tables, Items, Points };

  /// Fails with Fault::Machine if the system refuses that much memory.
  Pages(uint64_t count, Content content);
  Pages(const Pages &) = delete;
  Pages &operator=(const Pages &) = delete;
  ~Pages();

  [[nodiscard]] std::span<Block> blocks() const { return blocks_; }
  template <typename T>
  [[nodiscard]] T *as() const {
    return reinterpret_cast<T *>(blocks_.data());
  }
  [[nodiscard]] Block *data() const { return blocks_.data(); }

private:
  std::span<Block> blocks_;
  Content content_;
};

} // namespace wavegate::device::cpu
