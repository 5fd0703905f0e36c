// For processors whose AES instructions take one block, but whose other ones take two. Most of a
// gate's instructions are those of its key schedules, so here eight keys share each of them.
// The rule of isa.h holds: nothing but intrinsics and this file's own functions.
#include "runtime/device/cpu/block_vectors.h"
#include "runtime/garble/cpu/gate_ends.h"
#include "runtime/garble/cpu/row_kernels.h"

#include <immintrin.h>

namespace wavegate::garble::cpu {
namespace {

struct WithAesNi;
using Wide = BlockVectors<WithAesNi, 2>;
using Pair = Wide::Vector;

/// Two independent sets of keys hide the latency of a round of the schedule.
constexpr size_t kSets = 2;
constexpr size_t kSetGates = 4;
constexpr size_t kGatesAtOnce = kSets * kSetGates;

[[gnu::always_inline]] inline __m128i lower(Pair x) { return _mm256_castsi256_si128(x); }
[[gnu::always_inline]] inline __m128i upper(Pair x) { return _mm256_extracti128_si256(x, 1); }
[[gnu::always_inline]] inline Pair join(__m128i low, __m128i high) {
  return _mm256_set_m128i(high, low);
}

/// The round keys of both tweaks of kGatesAtOnce gates.
class RoundKeys {
public:
  [[gnu::always_inline]] RoundKeys(const Block &salt, const uint64_t *numbers, uint64_t offset) {
    // words[set][k] has word k of eight keys: two of each gate in turn.
    Pair words[kSets][4];
    const Pair salts = Wide::broadcast(salt);
#pragma GCC unroll 2
    for (size_t set = 0; set < kSets; ++set) {
      const Pair gates =
          _mm256_loadu_si256(reinterpret_cast<const Pair *>(numbers + set * kSetGates));
      const Pair even = _mm256_slli_epi64(_mm256_add_epi64(gates, _mm256_set1_epi64x(offset)), 1);
      words[set][0] = _mm256_shuffle_epi32(salts, 0x00);
      words[set][1] = _mm256_shuffle_epi32(salts, 0x55);
      words[set][2] = _mm256_shuffle_epi32(salts, 0xaa) ^ _mm256_shuffle_epi32(even, 0xa0) ^
                      _mm256_set1_epi64x(int64_t{1} << 32);
      words[set][3] = _mm256_shuffle_epi32(salts, 0xff) ^ _mm256_shuffle_epi32(even, 0xf5);
      keep(words[set], keys_[0][set]);
    }
#pragma GCC unroll 1
    for (size_t round = 0; round < 10; ++round) {
#pragma GCC unroll 2
      for (size_t set = 0; set < kSets; ++set) {
        advance(words[set], _mm_set1_epi32(kRoundConstants[round]));
        keep(words[set], keys_[round + 1][set]);
      }
    }
  }

  [[nodiscard, gnu::always_inline]] __m128i of(size_t round, size_t gate, size_t half) const {
    const Pair &both = keys_[round][gate / kSetGates][gate % 2 * 2 + half];
    return _mm_load_si128(reinterpret_cast<const __m128i *>(&both) + gate % kSetGates / 2);
  }

private:
  [[gnu::always_inline]] static void advance(Pair (&words)[4], __m128i roundConstant) {
    // RotWord of each word, laid out so that ShiftRows puts it in place.
    const Pair rotated =
        _mm256_shuffle_epi8(words[3], Wide::broadcast({0x080f0205040b0e01, 0x00070a0d0c030609}));
    const Pair substituted = join(_mm_aesenclast_si128(lower(rotated), roundConstant),
                                  _mm_aesenclast_si128(upper(rotated), roundConstant));
    words[0] ^= substituted;
    words[1] ^= words[0];
    words[2] ^= words[1];
    words[3] ^= words[2];
  }

  [[gnu::always_inline]] static void keep(const Pair (&words)[4], Pair (&keys)[4]) {
    const Pair low[] = {_mm256_unpacklo_epi32(words[0], words[1]),
                        _mm256_unpacklo_epi32(words[2], words[3])};
    const Pair high[] = {_mm256_unpackhi_epi32(words[0], words[1]),
                         _mm256_unpackhi_epi32(words[2], words[3])};
    keys[0] = _mm256_unpacklo_epi64(low[0], low[1]);
    keys[1] = _mm256_unpackhi_epi64(low[0], low[1]);
    keys[2] = _mm256_unpacklo_epi64(high[0], high[1]);
    keys[3] = _mm256_unpackhi_epi64(high[0], high[1]);
  }

  Pair keys_[11][kSets][4];
};

/// Whole AND gates, for a garbler with two labels of each input or an evaluator with one.
template <size_t Labels>
class WholeGates {
public:
  [[gnu::always_inline]] WholeGates(const Block &delta, const AndGates &gates)
      : ends_(delta, gates) {}

  /// Eight blocks are in AES at a time.
  [[gnu::always_inline]] void run(const RoundKeys &keys, size_t first) const {
#pragma GCC unroll 4
    for (size_t gate = 0; gate < kGatesAtOnce; gate += 2 * kPairs) {
      __m128i states[2 * kPairs][2][Labels];
#pragma GCC unroll 2
      for (size_t pair = 0; pair < kPairs; ++pair)
        start(first + gate + 2 * pair, &states[2 * pair]);
      eachState(states, [&](__m128i state, size_t i, size_t half) {
        return state ^ keys.of(0, gate + i, half);
      });
#pragma GCC unroll 1
      for (size_t round = 1; round < 10; ++round)
        eachState(states, [&](__m128i state, size_t i, size_t half) {
          return _mm_aesenc_si128(state, keys.of(round, gate + i, half));
        });
      eachState(states, [&](__m128i state, size_t i, size_t half) {
        return _mm_aesenclast_si128(state, keys.of(10, gate + i, half));
      });
#pragma GCC unroll 2
      for (size_t pair = 0; pair < kPairs; ++pair)
        finish(first + gate + 2 * pair, &states[2 * pair]);
    }
  }

private:
  static constexpr size_t kPairs = 2 / Labels;
  using GateStates = __m128i[2][Labels];

  template <typename Step>
  [[gnu::always_inline]] static void eachState(GateStates (&states)[2 * kPairs], const Step &step) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      __m128i &state = states[i / (2 * Labels)][i / Labels % 2][i % Labels];
      state = step(state, i / (2 * Labels), i / Labels % 2);
    }
  }

  [[gnu::always_inline]] void start(size_t at, GateStates *two) const {
    const Pair inputs[] = {GateEnds<Wide>::sigma(ends_.left(at, 2)),
                           GateEnds<Wide>::sigma(ends_.right(at, 2))};
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; ++half) {
      two[0][half][0] = lower(inputs[half]);
      two[1][half][0] = upper(inputs[half]);
#pragma GCC unroll 2
      for (size_t i = 0; Labels == 2 && i < 2; ++i)
        two[i][half][Labels - 1] = two[i][half][0] ^ lower(ends_.sigmaOfDelta());
    }
  }

  [[gnu::always_inline]] void finish(size_t at, const GateStates *two) const {
    AesStates<Wide, Labels> states;
#pragma GCC unroll 2
    for (size_t i = 0; i < Labels; ++i) {
      states.left[i] = join(two[0][0][i], two[1][0][i]);
      states.right[i] = join(two[0][1][i], two[1][1][i]);
    }
    ends_.finish(at, 2, states);
  }

  GateEnds<Wide> ends_;
};

/// Returns the gates that are left for the plain AES-NI kernels.
template <size_t Labels>
[[gnu::always_inline]] inline AndGates runWhole(const Block &salt, const Block &delta,
                                                const AndGates &gates) {
  const size_t whole = gates.kind == OpKind::And ? gates.count / kGatesAtOnce * kGatesAtOnce : 0;
  const WholeGates<Labels> runner(delta, gates);
  for (size_t at = 0; at < whole; at += kGatesAtOnce)
    runner.run(RoundKeys(salt, gates.numbers + at, gates.numberOffset), at);
  return {gates.left + whole, gates.right + whole, gates.out + whole,
          gates.tg + whole,   gates.te + whole,    gates.numbers + whole,
          gates.numberOffset, gates.count - whole, gates.flags,
          gates.kind};
}

void garbleWithAvx2(const Block &salt, const Block &delta, const AndGates &gates) {
  if (const AndGates rest = runWhole<2>(salt, delta, gates); rest.count != 0)
    kAesNiKernels.garble(salt, delta, rest);
}

void evaluateWithAvx2(const Block &salt, const AndGates &gates) {
  if (const AndGates rest = runWhole<1>(salt, Block{}, gates); rest.count != 0)
    kAesNiKernels.evaluate(salt, rest);
}

} // namespace

constinit const Kernels kAesNiAvx2Kernels = {.gatesInFlight = kGatesAtOnce,
                                             .garble = garbleWithAvx2,
                                             .evaluate = evaluateWithAvx2,
                                             .xorRows = RowKernels<Wide>::xorRows,
                                             .copy = RowKernels<Wide>::copy<false>,
                                             .copyReversed = RowKernels<Wide>::copy<true>};

} // namespace wavegate::garble::cpu
