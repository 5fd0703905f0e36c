#pragma once

#include "runtime/schedule/operand.h"
#include "runtime/support/words.h"

#include <atomic>
#include <span>

namespace wavegate::clear {

using words::kWordBits;
using words::Word;

/// Label memory with one bit for each label. It moves the lanes of an operand to and from words,
/// as many at once as their addresses allow. No branch or address depends on a value.
class BitMemory {
public:
  /// Some lanes of an operand, and the words that hold each of its bits in those lanes.
  struct Lanes {
    const int64_t *listed; ///< As in schedule::OperandLists.
    uint32_t first;
    uint32_t count;
    uint32_t wordsForABit;
  };

  /// Several threads may store at once to different labels, if none loads meanwhile.
  enum class Writers { One, Several };

  explicit BitMemory(uint64_t bits) : words_(words::wordsFor(bits) + 2) {}

  [[nodiscard]] uint8_t get(uint64_t address) const { return words::bitOf(words_, address); }
  /// Takes the lowest bit of `value`.
  void set(uint64_t address, Word value, Writers writers = Writers::One) {
    replace(words_[address / kWordBits], value << address % kWordBits,
            Word{1} << address % kWordBits, writers);
  }

  /// Fills the words of each of `bits` in turn. Beyond the lanes they are undefined.
  void load(const schedule::Operand &operand, const Lanes &lanes, std::span<const uint32_t> bits,
            Word *to) const;
  void store(const schedule::Operand &operand, const Lanes &lanes, std::span<const uint32_t> bits,
             const Word *from, Writers writers = Writers::One);

private:
  /// Gives `word` the bits of `value` that `mask` picks.
  static void replace(Word &word, Word value, Word mask, Writers writers) {
    if (writers == Writers::One)
      word ^= (word ^ value) & mask;
    else if (const std::atomic_ref shared(word); mask != 0)
      shared.fetch_xor((shared.load(std::memory_order_relaxed) ^ value) & mask,
                       std::memory_order_relaxed);
  }

  /// Takes the bits of `mask` from `address` on, and multiplies them by `spread`. That shifts them
  /// to their lanes, or repeats a single bit in many lanes.
  struct Move {
    int64_t address;
    Word mask;
    Word spread;
  };

  void gather(const schedule::Operand &operand, const Lanes &lanes, std::span<const uint32_t> bits,
              Word *to) const;
  /// For one word of lanes. Returns the end of the moves.
  static Move *planMoves(const schedule::Operand &operand, const Lanes &lanes, Move *moves);
  /// Wide values have more planes than a processor follows by itself.
  void prefetchAfter(uint64_t address) const {
    constexpr uint64_t kWordsAhead = 16;
    __builtin_prefetch(&words_[std::min(address / kWordBits + kWordsAhead, words_.size() - 1)]);
  }
  void storeAdjacent(uint64_t address, const Word *from, uint32_t count, Writers writers);

  words::Words words_;
};

} // namespace wavegate::clear
