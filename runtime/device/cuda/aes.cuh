// AES-128 (FIPS 197) from tables in shared memory, one thread to a key.
//
// Every table entry is stored 32 times, once in each bank, and a thread reads only the bank of
// its place in the warp. So a look-up takes the same time whatever its secret index.
#pragma once

#include "runtime/device/cuda/label.cuh"

namespace wavegate::device::cuda {

/// Table 0: MixColumns of a column that has the S-box of the index on top and zeros below.
/// Table n is this one rotated left by n bytes.
struct RoundTable {
  uint32_t words[256];
};

__host__ __device__ constexpr uint32_t doubleInField(uint32_t value) {
  return (value << 1) ^ ((value >> 7) * 0x11b);
}

constexpr uint32_t roundTableWord(uint32_t inverse) {
  uint32_t substituted = 0x63;
  for (int shift = 0; shift < 5; ++shift)
    substituted ^= ((inverse << shift) | (inverse >> (8 - shift))) & 0xff;
  const uint32_t twice = doubleInField(substituted);
  return twice | (substituted << 8) | (substituted << 16) | ((twice ^ substituted) << 24);
}

constexpr RoundTable makeRoundTable() {
  uint32_t powersOfThree[256] = {1};
  for (int n = 1; n < 256; ++n)
    powersOfThree[n] = doubleInField(powersOfThree[n - 1]) ^ powersOfThree[n - 1];
  RoundTable table = {{roundTableWord(0)}};
  for (int n = 0; n < 255; ++n)
    table.words[powersOfThree[n]] = roundTableWord(powersOfThree[255 - n]);
  return table;
}

static __device__ const RoundTable kRoundTable = makeRoundTable();

/// Tables come in pairs of 64 KB. A pair has 256 bytes for each index: 32 copies of the even
/// table's word, then 32 of the odd one's. With one pair, rotation stands in for the other.
template <unsigned Tables>
class Aes {
  static_assert(Tables == 2 || Tables == 4);

public:
  static constexpr uint32_t kSharedLabels = Tables * kAesTableBytes / sizeof(Label);

  /// `tables` is kSharedLabels of shared memory. Blocks must be whole warps wide.
  __device__ explicit Aes(Label *tables)
      : tables_(tables), bankOffset_(threadIdx.x % kWarpThreads * sizeof(uint32_t)) {}

  /// For all threads of the block, which must then pass a barrier before they encrypt.
  __device__ void fillTables() const {
    constexpr uint32_t kPairLabels = kPairBytes / sizeof(Label);
    constexpr uint32_t kEntryLabels = kEntryBytes / sizeof(Label);
    const uint32_t threads = blockDim.x * blockDim.y;
#pragma unroll 4
    for (uint32_t at = threadIdx.y * blockDim.x + threadIdx.x; at < kPairLabels; at += threads) {
      const uint32_t entry = at / kEntryLabels;
      const uint32_t first = kRoundTable.words[entry / 2];
      const uint32_t word = __funnelshift_l(first, first, 8 * (entry % 2));
      tables_[at] = {word, word, word, word};
      if constexpr (Tables == 4) {
        const uint32_t swapped = swapHalves(word);
        tables_[kPairLabels + at] = {swapped, swapped, swapped, swapped};
      }
    }
  }

  /// Encrypts in place. Round keys are made as they are needed, since a key is used only once.
  template <int Count>
  __device__ __forceinline__ void encrypt(Label key, Label (&blocks)[Count]) const {
    firstRounds<10>(key, blocks);
  }

  /// Bit 0 of each of `bits` becomes that of a ciphertext, which needs little of the last two
  /// rounds.
  template <int Count>
  __device__ __forceinline__ void encryptToLowBits(Label key, const Label (&blocks)[Count],
                                                   uint32_t (&bits)[Count]) const {
    Label states[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i)
      states[i] = blocks[i];
    key = firstRounds<9>(key, states);
    // Byte 1 of table 0 is the S-box, and bit 0 of the last round constant is clear.
    const uint32_t lastKey = key.x ^ entry(0, key.w, 1) >> 8;
#pragma unroll
    for (int i = 0; i < Count; ++i)
      bits[i] = entry(0, states[i].x, 0) >> 8 ^ lastKey;
  }

  [[nodiscard]] __device__ __forceinline__ RoundKeys expand(Label key) const {
    RoundKeys keys = {{key}};
    uint32_t roundConstant = 1;
#pragma unroll
    for (int round = 1; round <= 10; ++round) {
      keys.ofRound[round] = nextKey(keys.ofRound[round - 1], roundConstant);
      roundConstant = doubleInField(roundConstant);
    }
    return keys;
  }

  template <int Count>
  __device__ __forceinline__ void encrypt(const RoundKeys &keys, Label (&blocks)[Count]) const {
#pragma unroll
    for (Label &block : blocks)
      block = middleRound(block ^ keys.ofRound[0]) ^ keys.ofRound[1];
    laterRounds(keys, blocks);
  }

  /// Encrypts `block`, and the same with bit 0 flipped. They share most of their first two rounds.
  __device__ __forceinline__ void encryptNeighbours(const RoundKeys &keys, Label block,
                                                    Label (&both)[2]) const {
    block = block ^ keys.ofRound[0];
    both[0] = both[1] = middleRound(block) ^ keys.ofRound[1];
    both[1].x ^= entry(0, block.x, 0) ^ entry(0, block.x ^ 1, 0);
    laterRounds(keys, both);
  }

private:
  static constexpr uint32_t kEntryBytes = kAesTableBytes / 256;
  static constexpr uint32_t kPairBytes = 2 * kAesTableBytes;

  /// Returns the key of the last of those rounds.
  template <int Rounds, int Count>
  __device__ __forceinline__ Label firstRounds(Label key, Label (&blocks)[Count]) const {
#pragma unroll
    for (Label &block : blocks)
      block = block ^ key;
    uint32_t roundConstant = 1;
#pragma unroll
    for (int round = 1; round <= Rounds; ++round) {
      key = nextKey(key, roundConstant);
      roundConstant = doubleInField(roundConstant);
      runRound(round, key, blocks);
    }
    return key;
  }

  template <int Count>
  __device__ __forceinline__ void laterRounds(const RoundKeys &keys, Label (&blocks)[Count]) const {
#pragma unroll
    for (int round = 2; round <= 10; ++round)
      runRound(round, keys.ofRound[round], blocks);
  }

  template <int Count>
  __device__ __forceinline__ void runRound(int round, Label key, Label (&blocks)[Count]) const {
#pragma unroll
    for (Label &block : blocks)
      block = (round < 10 ? middleRound(block) : lastRound(block)) ^ key;
  }

  __device__ __forceinline__ static uint32_t swapHalves(uint32_t word) {
    return __byte_perm(word, 0, 0x1032);
  }

  /// The entry of `table` for byte `byte` of `word`.
  __device__ __forceinline__ uint32_t entry(uint32_t table, uint32_t word, uint32_t byte) const {
    // One instruction makes index·256 + bankOffset_, and the rest is a constant of the load.
    const uint32_t offset = __byte_perm(bankOffset_, word, 0x1140 + (byte << 4));
    const char *start =
        reinterpret_cast<const char *>(tables_) + table / 2 * kPairBytes + table % 2 * kEntryBytes;
    return *reinterpret_cast<const uint32_t *>(start + offset);
  }

  /// SubBytes and MixColumns of the column that takes its row n from the nth argument.
  __device__ __forceinline__ uint32_t mixColumn(uint32_t row0, uint32_t row1, uint32_t row2,
                                                uint32_t row3) const {
    const uint32_t upper = entry(0, row0, 0) ^ entry(1, row1, 1);
    const uint32_t lower = entry(2 % Tables, row2, 2) ^ entry(3 % Tables, row3, 3);
    return upper ^ (Tables == 4 ? lower : swapHalves(lower));
  }

  /// Byte 1 of each of four entries of table 0, which is the plain S-box.
  __device__ __forceinline__ static uint32_t packSubstitutes(uint32_t entry0, uint32_t entry1,
                                                             uint32_t entry2, uint32_t entry3) {
    return __byte_perm(__byte_perm(entry0, entry1, 0x51), __byte_perm(entry2, entry3, 0x51),
                       0x5410);
  }

  /// As mixColumn(), with SubBytes alone.
  __device__ __forceinline__ uint32_t substituteColumn(uint32_t row0, uint32_t row1, uint32_t row2,
                                                       uint32_t row3) const {
    return packSubstitutes(entry(0, row0, 0), entry(0, row1, 1), entry(0, row2, 2),
                           entry(0, row3, 3));
  }

  __device__ __forceinline__ Label middleRound(Label s) const {
    return {mixColumn(s.x, s.y, s.z, s.w), mixColumn(s.y, s.z, s.w, s.x),
            mixColumn(s.z, s.w, s.x, s.y), mixColumn(s.w, s.x, s.y, s.z)};
  }

  __device__ __forceinline__ Label lastRound(Label s) const {
    return {substituteColumn(s.x, s.y, s.z, s.w), substituteColumn(s.y, s.z, s.w, s.x),
            substituteColumn(s.z, s.w, s.x, s.y), substituteColumn(s.w, s.x, s.y, s.z)};
  }

  __device__ __forceinline__ Label nextKey(Label key, uint32_t roundConstant) const {
    key.x ^= roundConstant ^ packSubstitutes(entry(0, key.w, 1), entry(0, key.w, 2),
                                             entry(0, key.w, 3), entry(0, key.w, 0));
    key.y ^= key.x;
    key.z ^= key.y;
    key.w ^= key.z;
    return key;
  }

  Label *tables_;
  uint32_t bankOffset_;
};

} // namespace wavegate::device::cuda
