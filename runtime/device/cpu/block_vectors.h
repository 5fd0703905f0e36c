// What the kernels do to a vector of blocks, apart from AES. It is written in the vector extension
// of GCC and Clang, so the compiler picks the instructions that a file's flags allow.
#pragma once

#include "runtime/support/block.h"

#include <cstring>
#include <utility>

namespace wavegate::device::cpu {

template <typename Element, size_t Blocks>
struct VectorOf {
  using Type [[gnu::vector_size(Blocks * sizeof(Block))]] = Element;
};

/// The base of an Isa of isa.h. `Owner` is a type of one file's own, so that no other
/// file can be given code that was compiled with that one's flags.
template <typename Owner, size_t Count>
struct BlockVectors { // NOLINT(bugprone-crtp-constructor-accessibility): it is never an object.
  static constexpr size_t kBlocks = Count;
  template <typename Element>
  using Of = typename VectorOf<Element, Count>::Type;
  using Vector = Of<long long>;

  /// The vector whose element i is make(i).
  template <typename Element, typename Make>
  [[gnu::flatten]] static Vector each(Make make) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return Vector(Of<Element>{static_cast<Element>(make(I))...});
    }(std::make_index_sequence<sizeof(Vector) / sizeof(Element)>());
  }

  /// These three touch only `count` elements of memory, from 1 to kBlocks. A part of a vector of
  /// two is one block, which takes no call.
  static Vector load(const Block *from, size_t count) {
    Vector x = broadcast(*from);
    if (count == kBlocks)
      std::memcpy(&x, from, sizeof x);
    else if (kBlocks > 2)
      std::memcpy(&x, from, count * sizeof(Block));
    return x;
  }
  static void store(Block *to, Vector x, size_t count) {
    if (count == kBlocks)
      std::memcpy(to, &x, sizeof x);
    else
      std::memcpy(to, &x, (kBlocks > 2 ? count : 1) * sizeof(Block));
  }
  /// Each number goes into both halves of its block.
  static Vector loadNumbers(const uint64_t *from, size_t count) {
    return each<uint64_t>([&](size_t i) { return from[i / 2 < count ? i / 2 : 0]; });
  }

  static Vector broadcast(const Block &block) {
    return each<uint64_t>([&](size_t i) { return i % 2 == 0 ? block.low : block.high; });
  }
  static Vector broadcast32(uint32_t word) { return Vector(Of<uint32_t>{} + word); }
  /// The blocks in opposite order.
  static Vector reverse(Vector x) {
    return each<uint64_t>([&](size_t i) { return x[i ^ (2 * kBlocks - 2)]; });
  }

  /// In each block, element k becomes element Order[k] of `a`'s block followed by `b`'s.
  template <typename Element, size_t... Order>
  static Vector shuffle(Vector a, Vector b) {
    constexpr size_t kEach = sizeof...(Order);
    static constexpr size_t kOrder[] = {Order...};
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return Vector(__builtin_shufflevector(Of<Element>(a), Of<Element>(b),
                                            I / kEach * kEach + kOrder[I % kEach] % kEach +
                                                kOrder[I % kEach] / kEach * sizeof...(I)...));
    }(std::make_index_sequence<kBlocks * kEach>());
  }
  static Vector swapHalves(Vector x) { return shuffle<uint32_t, 2, 3, 0, 1>(x, x); }
  static Vector mixLow32(Vector a, Vector b) { return shuffle<uint32_t, 0, 4, 1, 5>(a, b); }
  static Vector mixHigh32(Vector a, Vector b) { return shuffle<uint32_t, 2, 6, 3, 7>(a, b); }

  static Vector add64(Vector a, Vector b) { return Vector(Of<uint64_t>(a) + Of<uint64_t>(b)); }
  static Vector shiftUp32(Vector x) { return Vector(Of<uint64_t>(x) << 32); }
  /// All ones in the blocks whose bit 0 is set.
  static Vector colourMask(Vector x) {
    return Vector(Of<int32_t>(Of<uint32_t>(shuffle<uint32_t, 0, 0, 0, 0>(x, x)) << 31) >> 31);
  }
  /// All ones in the blocks whose first 32-bit word, which is below 2^31, is zero.
  static Vector zeroMask(Vector x) {
    return Vector(Of<int32_t>(Of<uint32_t>(shuffle<uint32_t, 0, 0, 0, 0>(x, x)) - 1) >> 31);
  }
};

} // namespace wavegate::device::cpu
