// Containers for secrets. They wipe their memory, and no stream or formatter takes them.
#pragma once

#include <fmt/core.h>
#include <sodium/utils.h>

#include <cstdint>
#include <memory>
#include <string_view>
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

/// The bytes of an input file or a key file. Room that was never used is never touched, so it
/// costs no memory to reserve a file's limit.
class SecretText {
public:
  SecretText() = default;
  explicit SecretText(std::string_view text) { append(text); }
  SecretText(SecretText &&other) noexcept { swap(other); }
  SecretText &operator=(SecretText &&other) noexcept;
  ~SecretText();

  void reserve(size_t capacity);
  void append(std::string_view text);
  /// Drops the first `count` bytes.
  void removePrefix(size_t count);

  /// For a parser. Whatever it copies from here must be wiped too.
  [[nodiscard]] std::string_view expose() const { return {bytes_.get() + start_, end_ - start_}; }

private:
  void swap(SecretText &other) noexcept;

  std::unique_ptr<char[]> bytes_;
  size_t start_ = 0;
  size_t end_ = 0;
  size_t capacity_ = 0;
};

/// When it is destroyed, clears the vector registers and the stack below its owner's frame, where
/// the functions that the owner called may have left labels or keys.
class StackWiper {
public:
  StackWiper() = default;
  StackWiper(const StackWiper &) = delete;
  StackWiper &operator=(const StackWiper &) = delete;
  ~StackWiper();
};

} // namespace wavegate

// <fmt/ranges.h> would print any vector.
FMT_BEGIN_NAMESPACE
template <typename T, typename Char>
struct is_range; // NOLINT(readability-identifier-naming)
template <typename T, typename Char>
struct is_range<wavegate::SecretVector<T>, Char> : std::false_type {};
FMT_END_NAMESPACE
