#pragma once

#include "runtime/support/words.h"

#include <span>

namespace wavegate {

/// SecretBits in an eighth of the memory, for a whole input or output. No branch or address depends
/// on a value.
class PackedBits {
public:
  PackedBits() = default;
  explicit PackedBits(std::span<const uint8_t> bits) {
    resize(bits.size());
    write(0, bits);
  }

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] uint8_t operator[](uint64_t place) const { return words::bitOf(words_, place); }
  /// Copies the bits from `first` on.
  void read(uint64_t first, std::span<uint8_t> bits) const;
  /// `count` bits, from 1 to 64. The rest of the word is undefined.
  [[nodiscard]] uint64_t read(uint64_t first, unsigned count) const;
  [[nodiscard]] SecretBits unpacked() const;

  void reserve(uint64_t count) { words_.reserve(words::wordsFor(count)); }
  /// It can only grow, by zeros.
  void resize(uint64_t count) {
    words_.resize(words::wordsFor(count));
    size_ = count;
  }
  /// Appends the lowest `count` bits of `value`, from 1 to 64.
  void append(uint64_t value, unsigned count);
  /// Sets bits from `first` on, which are still zero.
  void write(uint64_t first, std::span<const uint8_t> bits);
  /// The same, for the lowest `count` bits of `value`, from 1 to 64.
  void write(uint64_t first, uint64_t value, unsigned count);

private:
  words::Words words_;
  uint64_t size_ = 0;
};

} // namespace wavegate
