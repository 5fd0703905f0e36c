// Sorts millions of short keys on all cores.
#pragma once

#include "runtime/device/cpu/pages.h"
#include "runtime/device/cpu/thread_pool.h"
#include "runtime/support/secret.h"

#include <compare>

namespace wavegate::sets {

using device::cpu::ThreadPool;

/// Records of one width that lie end to end. They start as zeros.
class Records {
public:
  using Content = device::cpu::Pages::Content;

  Records(size_t count, size_t width, Content content)
      : pages_((count * width + sizeof(Block) - 1) / sizeof(Block), content), count_(count),
        width_(width) {}

  [[nodiscard]] size_t size() const { return count_; }
  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] std::span<std::byte> part(size_t first, size_t count) const {
    return {pages_.as<std::byte>() + first * width_, count * width_};
  }
  [[nodiscard]] std::span<std::byte> all() const { return part(0, count_); }

private:
  device::cpu::Pages pages_;
  size_t count_;
  size_t width_;
};

/// The first 12 bytes of a record, as big-endian numbers, and where that lies.
struct Entry {
  static constexpr size_t kKeyBytes = 12;

  [[nodiscard]] static Entry of(const Records &records, uint32_t index);
  [[nodiscard]] std::pair<uint64_t, uint32_t> key() const { return {high, low}; }

  uint64_t high;
  uint32_t low;
  uint32_t index;
};

/// The entries of some records, by their keys. It is quickest if the first bytes are uniform.
class Order {
public:
  Order(const Records &records, ThreadPool &pool);

  [[nodiscard]] std::span<Entry> entries() const { return {pages_.as<Entry>(), count_}; }
  /// Shows each run of several equal keys to `visit`, on the pool's threads.
  void forEachTie(ThreadPool &pool, const std::function<void(std::span<Entry>)> &visit) const;
  /// Copies the records in this order.
  void gather(const Records &records, const Records &sorted, ThreadPool &pool) const;

private:
  device::cpu::Pages pages_;
  size_t count_;
};

/// For each text, the index of the first that equals it.
[[nodiscard]] SecretVector<uint32_t> findFirsts(std::span<const std::string_view> texts,
                                                ThreadPool &pool);

/// Sorts indices by the bytes of their texts.
void sortByText(std::span<uint32_t> indices, std::span<const std::string_view> texts,
                ThreadPool &pool);

} // namespace wavegate::sets
