#pragma once

#include <bitset>
#include <cstdint>
#include <mutex>
#include <span>
#include <unordered_set>

namespace wavegate::test {

/// Recognises secrets in memory, without holding them.
class Traces {
public:
  /// The first 8 bytes.
  void add(const void *secret);
  [[nodiscard]] size_t countIn(std::span<const std::byte> memory) const;
  /// In all the writable memory of this process, freed or not.
  [[nodiscard]] size_t countAnywhere() const;

private:
  std::mutex mutex_;
  std::unordered_set<uint64_t> hashes_;
  std::bitset<1 << 16> prefixes_; // Of the hashes: a quick look rules most words out.
};

/// Shares are kept one to a byte, so none can be recognised. This counts the stretches of writable
/// memory that look like many of them.
[[nodiscard]] size_t countStretchesOfRandomBits();

} // namespace wavegate::test
