#include "runtime/support/packed_bits.h"

#include <algorithm>

namespace wavegate {

using words::kWordBits;

void PackedBits::read(uint64_t first, std::span<uint8_t> bits) const {
  for (size_t count = 0; !bits.empty(); bits = bits.subspan(count), first += count) {
    count = std::min<size_t>(bits.size(), kWordBits - first % kWordBits);
    uint64_t word = words_[first / kWordBits] >> first % kWordBits;
    for (size_t i = 0; i < count; ++i, word >>= 1)
      bits[i] = word & 1;
  }
}

uint64_t PackedBits::read(uint64_t first, unsigned count) const {
  uint64_t value = words_[first / kWordBits] >> first % kWordBits;
  if (first % kWordBits + count > kWordBits)
    value |= words_[first / kWordBits + 1] << (kWordBits - first % kWordBits);
  return value;
}

SecretBits PackedBits::unpacked() const {
  SecretBits bits(size_);
  read(0, bits);
  return bits;
}

void PackedBits::append(uint64_t value, unsigned count) {
  resize(size_ + count);
  write(size_ - count, value, count);
}

void PackedBits::write(uint64_t first, uint64_t value, unsigned count) {
  value &= ~uint64_t{0} >> (kWordBits - count);
  words_[first / kWordBits] |= value << first % kWordBits;
  if (first % kWordBits + count > kWordBits)
    words_[first / kWordBits + 1] |= value >> (kWordBits - first % kWordBits);
}

void PackedBits::write(uint64_t first, std::span<const uint8_t> bits) {
  for (size_t count = 0; !bits.empty(); bits = bits.subspan(count), first += count) {
    count = std::min<size_t>(bits.size(), kWordBits - first % kWordBits);
    uint64_t word = 0;
    for (size_t i = count; i-- > 0;)
      word = 2 * word + bits[i];
    words_[first / kWordBits] |= word << first % kWordBits;
  }
}

} // namespace wavegate
