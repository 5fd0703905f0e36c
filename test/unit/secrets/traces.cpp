#include "test/unit/secrets/traces.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <numeric>
#include <vector>

namespace wavegate::test {
namespace {

constexpr unsigned kBitsBelowPrefix = 48;

uint64_t hashOfWord(const void *bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  word *= 0x9e3779b97f4a7c15;
  return word;
}

std::vector<std::span<const std::byte>> writableMemory() {
  std::vector<std::span<const std::byte>> regions;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const std::byte *start = nullptr;
    const std::byte *end = nullptr;
    char writable = 0;
    if (std::sscanf(line.c_str(), "%p-%p r%c", reinterpret_cast<const void **>(&start),
                    reinterpret_cast<const void **>(&end), &writable) == 3 &&
        writable == 'w')
      regions.emplace_back(start, end);
  }
  return regions;
}

} // namespace

void Traces::add(const void *secret) {
  const std::lock_guard lock(mutex_);
  if (const uint64_t hash = hashOfWord(secret); hash != 0) {
    hashes_.insert(hash);
    prefixes_[hash >> kBitsBelowPrefix] = true;
  }
}

size_t Traces::countIn(std::span<const std::byte> memory) const {
  static constexpr std::array<std::byte, 256> kZeros{};
  size_t count = 0;
  for (size_t at = 0; at + sizeof(uint64_t) <= memory.size();) {
    const uint64_t hash = hashOfWord(&memory[at]);
    if (prefixes_[hash >> kBitsBelowPrefix])
      count += hashes_.count(hash);
    const bool areZeros = hash == 0 && at + kZeros.size() <= memory.size() &&
                          std::memcmp(&memory[at], kZeros.data(), kZeros.size()) == 0;
    at += areZeros ? kZeros.size() - sizeof(uint64_t) : 1;
  }
  return count;
}

size_t Traces::countAnywhere() const {
  size_t count = 0;
  for (const std::span<const std::byte> region : writableMemory())
    count += countIn(region);
  return count;
}

size_t countStretchesOfRandomBits() {
  size_t count = 0;
  for (const std::span<const std::byte> region : writableMemory()) {
    std::array<uint64_t, 16> stretch{};
    for (size_t at = 0; at + sizeof stretch <= region.size(); at += sizeof stretch) {
      std::memcpy(stretch.data(), &region[at], sizeof stretch);
      if (std::reduce(stretch.begin(), stretch.end(), uint64_t{0}, std::bit_or()) !=
          0x0101010101010101)
        continue;
      // Lists of public flags repeat themselves.
      std::ranges::sort(stretch);
      count += std::ranges::unique(stretch).size() <= 1;
    }
  }
  return count;
}

} // namespace wavegate::test
