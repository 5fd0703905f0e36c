#pragma once

#include <sodium/utils.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace wavegate {

/// Clears memory before giving it back, so that secrets do not linger on the heap.
template <typename T>
struct WipingAllocator {
  using value_type = T;
  WipingAllocator() = default;
  template <typename U>
  WipingAllocator(const WipingAllocator<U> & /*other*/) {}

  T *allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T *memory, size_t count) {
    sodium_memzero(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  friend bool operator==(WipingAllocator, WipingAllocator) { return true; }
};

template <typename T>
using SecretVector = std::vector<T, WipingAllocator<T>>;

/// A party's inputs or outputs: one element, 0 or 1, for each bit. Fields follow each other in
/// declared order, as do array elements, and each scalar starts with its lowest bit.
using SecretBits = SecretVector<uint8_t>;

} // namespace wavegate
