#pragma once

#include "runtime/crypto/constant_time.h"
#include "runtime/device/cpu/block_vectors.h"
#include "runtime/device/cpu/software_aes.h"

#include <bit>

namespace wavegate::device::cpu {
namespace {

struct Portable : BlockVectors<Portable, EightBlocks::kCount> {
  static constexpr size_t kInFlight = 1;
  static constexpr bool kUnrollsRounds = false;

  /// The compiler may use scalars for these vectors, and could then make a branch of a mask.
  static Vector colourMask(Vector x) {
    return each<uint64_t>([&](size_t i) { return -crypto::opaque(x[i / 2 * 2] & 1); });
  }
  static Vector zeroMask(Vector x) {
    return each<uint64_t>(
        [&](size_t i) { return -crypto::opaque((static_cast<uint32_t>(x[i / 2 * 2]) - 1) >> 31); });
  }
  static uint64_t colours(Vector x) {
    uint64_t bits = 0;
    for (size_t i = 0; i < kBlocks; ++i)
      bits |= (x[2 * i] & 1) << i;
    return bits;
  }
  static Vector round(Vector x, Vector key) {
    auto state = std::bit_cast<EightBlocks>(x);
    shiftAndSubstitute(state);
    mixColumns(state);
    return std::bit_cast<Vector>(state) ^ key;
  }
  static Vector lastRound(Vector x, Vector key) {
    auto state = std::bit_cast<EightBlocks>(x);
    shiftAndSubstitute(state);
    return std::bit_cast<Vector>(state) ^ key;
  }
};

} // namespace
} // namespace wavegate::device::cpu
