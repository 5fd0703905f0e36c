// The kernels, as templates over an Isa of runtime/device/cpu/isa.h, whose rule holds here. The
// hash is that of the gates: H(X, t) = AES(salt ⊕ (t, 0), σ(X)) ⊕ σ(X).
#pragma once

#include "runtime/device/cpu/isa.h"
#include "runtime/ot/cpu/kernels.h"

namespace wavegate::ot::cpu {

using namespace device::cpu;

/// AES under one key for many blocks.
template <typename Isa>
class Cipher {
public:
  using Vector = typename Isa::Vector;
  /// The vectors that keep the AES units full.
  static constexpr size_t kWidth = Isa::kInFlight == 1 ? 1 : 8;

  [[gnu::always_inline]] explicit Cipher(const Block &key) {
    keys_[0] = Isa::broadcast(key);
    KeyPair<Isa> schedule;
    schedule.start(keys_[0], keys_[0]);
    for (size_t round = 0; round < 10; ++round) {
      schedule.advance(Isa::broadcast32(kRoundConstants[round]));
      keys_[round + 1] = schedule.left();
    }
  }

  template <size_t Count>
  [[gnu::always_inline]] void encrypt(Vector (&states)[Count]) const {
#pragma GCC unroll 8
    for (Vector &state : states)
      state = state ^ keys_[0];
#pragma GCC unroll 9
    for (size_t round = 1; round < 10; ++round) {
#pragma GCC unroll 8
      for (Vector &state : states)
        state = Isa::round(state, keys_[round]);
    }
#pragma GCC unroll 8
    for (Vector &state : states)
      state = Isa::lastRound(state, keys_[10]);
  }

private:
  Vector keys_[11];
};

template <typename Isa>
class VectorKernels {
public:
  static void encryptCounters(const Block &key, uint64_t first, Block *to, size_t count) {
    const Cipher<Isa> cipher(key);
    for (size_t at = 0; at < count; at += kBlocks) {
      Vector state[] = {numbers(first + at) & lowHalves()};
      cipher.encrypt(state);
      Isa::store(to + at, state[0], least(count - at, kBlocks));
    }
  }

  static void split(const Block &key, Level level, const Block &mask, LevelSums &sums) {
    const Cipher<Isa> cipher(key);
    Vector zero[1] = {};
    cipher.encrypt(zero);
    Isa::store(&sums.hashOfZero, zero[0], 1);

    const size_t count = least(level.count, kBlocks);
    Vector sum{};
    if (level.count >= kWidth * kBlocks)
      sum = splitBy<kWidth>(cipher, level, kBlocks, Isa::broadcast(mask));
    else
      sum = splitBy<1>(cipher, level, count, Isa::broadcast(mask));
    Block parts[kBlocks];
    Isa::store(parts, sum, kBlocks);
    sums.lowerHalf = {};
    for (size_t i = 0; i < count; ++i)
      sums.lowerHalf = {sums.lowerHalf.low ^ parts[i].low, sums.lowerHalf.high ^ parts[i].high};
  }

  static void amend(Level level, uint64_t node, const Block *children) {
    const size_t count = least(level.count, kBlocks);
    const Vector lower = Isa::broadcast(children[0]);
    const Vector upper = Isa::broadcast(children[1]);
    const Vector step = Isa::broadcast({kBlocks, kBlocks});
    const Vector wanted = Isa::broadcast({node, node});
    Vector places = numbers(0);
    for (size_t at = 0; at < level.count; at += kBlocks) {
      const Vector isNode = Isa::zeroMask(places ^ wanted);
      places = Isa::add64(places, step);
      Block *const left = level.nodes + at;
      Block *const right = left + level.count;
      Isa::store(left, Isa::load(left, count) ^ (isNode & lower), count);
      Isa::store(right, Isa::load(right, count) ^ (isNode & upper), count);
    }
  }

  static void encode(const Block &matrix, uint64_t firstColumn, const Block *secret,
                     uint32_t secretBits, const Block *leaves, Block *to, size_t count) {
    constexpr size_t kColumns = 16;
    constexpr size_t kVectors = 2 * kColumns / kBlocks;
    constexpr size_t kAtOnce = kVectors < kWidth ? kVectors : kWidth;
    const Cipher<Isa> cipher(matrix);
    const uint32_t mask = (1U << secretBits) - 1;
    const Vector step = Isa::broadcast({kBlocks, 0});
    Vector counters = numbers(2 * firstColumn) & lowHalves();
    for (size_t first = 0; first < count; first += kColumns) {
      Block fields[2 * kColumns];
      for (size_t v = 0; v < kVectors; v += kAtOnce) {
        Vector states[kAtOnce];
#pragma GCC unroll 8
        for (Vector &state : states) {
          state = counters;
          counters = Isa::add64(counters, step);
        }
        cipher.encrypt(states);
#pragma GCC unroll 8
        for (size_t i = 0; i < kAtOnce; ++i)
          Isa::store(fields + (v + i) * kBlocks, states[i], kBlocks);
      }
      for (size_t i = 0; i < kColumns; ++i)
        asWords(to + first + i) = asWords(leaves + first + i) ^
                                  sumOfFive(secret, mask, fields + 2 * i) ^
                                  sumOfFive(secret, mask, fields + 2 * i + 1);
    }
  }

  static void hash(const Block &salt, const Block *offset, uint64_t first, const Block *cots,
                   Products *to, size_t words) {
    if (offset != nullptr)
      hashWords<2>(salt, *offset, first, cots, to, words);
    else
      hashWords<1>(salt, Block{}, first, cots, to, words);
  }

private:
  using Vector = typename Isa::Vector;
  using Words = uint32_t __attribute__((vector_size(16), may_alias));
  static constexpr size_t kBlocks = Isa::kBlocks;
  static constexpr size_t kWidth = Cipher<Isa>::kWidth;

  [[gnu::always_inline]] static size_t least(size_t a, size_t b) { return a < b ? a : b; }
  [[gnu::always_inline]] static Words &asWords(Block *block) {
    return *reinterpret_cast<Words *>(block);
  }
  [[gnu::always_inline]] static Words asWords(const Block *block) {
    return *reinterpret_cast<const Words *>(block);
  }
  [[gnu::always_inline]] static Vector lowHalves() { return Isa::broadcast({~uint64_t{0}, 0}); }

  /// Block i has first + i in both halves.
  [[gnu::always_inline]] static Vector numbers(uint64_t first) {
    static constexpr uint64_t kSteps[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return Isa::add64(Isa::loadNumbers(kSteps, kBlocks), Isa::broadcast({first, first}));
  }

  /// Returns the XOR of the hashes, in each place of a vector. A vector has `count` nodes.
  template <size_t Width>
  [[gnu::always_inline]] static Vector splitBy(const Cipher<Isa> &cipher, Level level, size_t count,
                                               Vector mask) {
    Vector sum{};
    for (Block *at = level.nodes; at < level.nodes + level.count; at += Width * kBlocks) {
      Vector states[Width];
#pragma GCC unroll 8
      for (size_t v = 0; v < Width; ++v)
        states[v] = sigmaOf<Isa>(Isa::load(at + v * kBlocks, count));
      cipher.encrypt(states);
#pragma GCC unroll 8
      for (size_t v = 0; v < Width; ++v) {
        const Vector parent = Isa::load(at + v * kBlocks, count);
        const Vector hashed = states[v] ^ sigmaOf<Isa>(parent);
        sum = sum ^ hashed;
        Isa::store(at + v * kBlocks, hashed & mask, count);
        Isa::store(at + v * kBlocks + level.count, (hashed ^ parent) & mask, count);
      }
    }
    return sum;
  }

  /// Of the entries that the first five groups of three bytes name.
  [[gnu::always_inline]] static Words sumOfFive(const Block *secret, uint32_t mask,
                                                const Block *fields) {
    Words sum{};
#pragma GCC unroll 5
    for (size_t field = 0; field < 5; ++field) {
      uint32_t index = 0;
      __builtin_memcpy(&index, reinterpret_cast<const char *>(fields) + 3 * field, sizeof index);
      sum ^= asWords(secret + (index & mask));
    }
    return sum;
  }

  /// The sender has two inputs under each key, K and K ⊕ Δ, and the receiver one.
  template <size_t Inputs>
  [[gnu::always_inline]] static void hashWords(const Block &salt, const Block &offset,
                                               uint64_t first, const Block *cots, Products *to,
                                               size_t words) {
    const Vector salts = Isa::broadcast(salt);
    const Vector difference = sigmaOf<Isa>(Isa::broadcast(offset));
    for (size_t word = 0; word < words; ++word) {
      Products products{};
      for (size_t bit = 0; bit < kCotsPerWord; bit += 2 * Isa::kInFlight * kBlocks) {
        const size_t at = word * kCotsPerWord + bit;
        const Products part = hashVectors<Inputs>(salts, difference, first + at, cots + at);
        products = {products.factors | part.factors << bit, products.masks | part.masks << bit};
      }
      to[word] = products;
    }
  }

  template <size_t Inputs>
  [[gnu::always_inline]] static Products hashVectors(Vector salts, Vector difference,
                                                     uint64_t first, const Block *cots) {
    constexpr size_t kVectors = 2 * Isa::kInFlight;
    KeyPair<Isa> keys[Isa::kInFlight];
    const auto keyOf = [&](size_t v) {
      return v % 2 == 0 ? keys[v / 2].left() : keys[v / 2].right();
    };
    const auto tweaked = [&](size_t v) {
      return salts ^ (numbers(first + v * kBlocks) & Isa::swapHalves(lowHalves()));
    };
    Vector states[kVectors][Inputs];
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      if (v % 2 == 0)
        keys[v / 2].start(tweaked(v), tweaked(v + 1));
      states[v][0] = sigmaOf<Isa>(Isa::load(cots + v * kBlocks, kBlocks)) ^ keyOf(v);
      if constexpr (Inputs == 2)
        states[v][1] = states[v][0] ^ difference;
    }
#pragma GCC unroll 10
    for (size_t round = 0; round < 10; ++round) {
#pragma GCC unroll 8
      for (size_t v = 0; v < kVectors; ++v) {
        if (v % 2 == 0)
          keys[v / 2].advance(Isa::broadcast32(kRoundConstants[round]));
#pragma GCC unroll 2
        for (Vector &state : states[v])
          state = round < 9 ? Isa::round(state, keyOf(v)) : Isa::lastRound(state, keyOf(v));
      }
    }
    Products products{};
#pragma GCC unroll 8
    for (size_t v = 0; v < kVectors; ++v) {
      const Vector cot = Isa::load(cots + v * kBlocks, kBlocks);
      const Vector factor = Inputs == 2 ? states[v][0] ^ states[v][Inputs - 1] ^ difference : cot;
      products.factors |= Isa::colours(factor) << v * kBlocks;
      products.masks |= Isa::colours(states[v][0] ^ sigmaOf<Isa>(cot)) << v * kBlocks;
    }
    return products;
  }
};

template <typename Isa>
consteval Kernels makeKernels() {
  return {.encryptCounters = VectorKernels<Isa>::encryptCounters,
          .split = VectorKernels<Isa>::split,
          .amend = VectorKernels<Isa>::amend,
          .encode = VectorKernels<Isa>::encode,
          .hash = VectorKernels<Isa>::hash};
}

} // namespace wavegate::ot::cpu
