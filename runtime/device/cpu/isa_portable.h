#pragma once

#include "runtime/crypto/constant_time.h"
#include "runtime/device/cpu/software_aes.h"
#include "runtime/support/block.h"

#include <bit>

namespace wavegate::device::cpu {
namespace {

struct Portable {
  struct Vector : EightBlocks {
    friend Vector operator^(const Vector &a, const Vector &b) {
      return each([&](size_t i) { return a.blocks[i] ^ b.blocks[i]; });
    }
    friend Vector operator&(const Vector &a, const Vector &b) {
      return each([&](size_t i) { return a.blocks[i] & b.blocks[i]; });
    }
  };
  using Halves = uint64_t __attribute__((vector_size(16)));

  static constexpr size_t kBlocks = EightBlocks::kCount;
  static constexpr size_t kInFlight = 1;
  static constexpr bool kUnrollsRounds = false;

  /// The vector whose block i is make(i).
  template <typename Make>
  static Vector each(Make make) {
    Vector result;
    for (size_t i = 0; i < kBlocks; ++i)
      result.blocks[i] = std::bit_cast<Words>(make(i));
    return result;
  }
  static Halves halves(const Vector &x, size_t i) { return std::bit_cast<Halves>(x.blocks[i]); }

  static Vector load(const Block *from, size_t count) {
    return each([&](size_t i) { return from[i < count ? i : 0]; });
  }
  static void store(Block *to, const Vector &x, size_t count) {
    for (size_t i = 0; i < count; ++i)
      to[i] = std::bit_cast<Block>(x.blocks[i]);
  }
  static Vector loadNumbers(const uint64_t *from, size_t count) {
    return each([&](size_t i) { return Halves{} + from[i < count ? i : 0]; });
  }
  static Vector broadcast(const Block &block) { return load(&block, 1); }
  static Vector broadcast32(uint32_t word) {
    return each([&](size_t /*i*/) { return Words{} + word; });
  }
  static Vector reverse(const Vector &x) {
    return each([&](size_t i) { return x.blocks[kBlocks - 1 - i]; });
  }

  static Vector add64(const Vector &a, const Vector &b) {
    return each([&](size_t i) { return halves(a, i) + halves(b, i); });
  }
  static Vector shiftUp32(const Vector &x) {
    return each([&](size_t i) { return halves(x, i) << 32; });
  }
  static Vector swapHalves(const Vector &x) {
    return each([&](size_t i) { return Halves{halves(x, i)[1], halves(x, i)[0]}; });
  }
  static Vector colourMask(const Vector &x) {
    return each([&](size_t i) { return Halves{} - crypto::opaque(halves(x, i)[0] & 1); });
  }
  static Vector zeroMask(const Vector &x) {
    return each([&](size_t i) { return Halves{} - crypto::opaque((x.blocks[i][0] - 1) >> 31); });
  }
  static uint64_t colours(const Vector &x) {
    uint64_t bits = 0;
    for (size_t i = 0; i < kBlocks; ++i)
      bits |= (halves(x, i)[0] & 1) << i;
    return bits;
  }
  template <size_t First>
  static Vector mix32(const Vector &a, const Vector &b) {
    return each([&](size_t i) {
      return Words{a.blocks[i][First], b.blocks[i][First], a.blocks[i][First + 1],
                   b.blocks[i][First + 1]};
    });
  }
  static Vector mixLow32(const Vector &a, const Vector &b) { return mix32<0>(a, b); }
  static Vector mixHigh32(const Vector &a, const Vector &b) { return mix32<2>(a, b); }
  /// `order` is public, so it may serve as an index.
  static Vector shuffleBytes(const Vector &x, const Vector &order) {
    Vector result;
    const auto *from = reinterpret_cast<const unsigned char *>(&x);
    const auto *places = reinterpret_cast<const unsigned char *>(&order);
    auto *to = reinterpret_cast<unsigned char *>(&result);
    for (size_t block = 0; block < sizeof result; block += sizeof(Words))
      for (size_t i = block; i < block + sizeof(Words); ++i)
        to[i] = from[block + places[i]];
    return result;
  }
  static Vector round(Vector x, const Vector &key) {
    shiftAndSubstitute(x);
    mixColumns(x);
    return x ^ key;
  }
  static Vector lastRound(Vector x, const Vector &key) {
    shiftAndSubstitute(x);
    return x ^ key;
  }
};

} // namespace
} // namespace wavegate::device::cpu
