#include "runtime/clear/bit_memory.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace wavegate::clear {
namespace {

using schedule::kNoAddress;
using schedule::Operand;

/// Eight bytes hold this many bits from any address on.
constexpr int64_t kWindowBits = 57;

/// The bits of a word in the opposite order.
Word mirrored(Word word) {
  word = __builtin_bswap64(word);
  word = (word >> 4 & 0x0f0f0f0f0f0f0f0f) | (word & 0x0f0f0f0f0f0f0f0f) << 4;
  word = (word >> 2 & 0x3333333333333333) | (word & 0x3333333333333333) << 2;
  return (word >> 1 & 0x5555555555555555) | (word & 0x5555555555555555) << 1;
}

/// Whether each lane has an address, which is `stride` more than that of the lane before.
bool hasStride(const Operand &operand, const BitMemory::Lanes &lanes, int64_t stride) {
  const int64_t first = operand.at(lanes.first, lanes.listed);
  if (first == kNoAddress || first + stride * (lanes.count - 1) < 0)
    return false;
  if (operand.isListed == 0)
    return operand.stride == stride || lanes.count == 1;
  const int64_t *const listed = lanes.listed + operand.first + lanes.first;
  for (uint32_t lane = 1; lane < lanes.count; ++lane)
    if (listed[lane] != first + stride * lane)
      return false;
  return true;
}

} // namespace

void BitMemory::load(const Operand &operand, const Lanes &lanes, std::span<const uint32_t> bits,
                     Word *to) const {
  const int64_t first = operand.at(lanes.first, lanes.listed);
  const auto forEachBit = [&, bitStride = uint64_t{operand.bitStride},
                           step = lanes.wordsForABit](const auto &fill) {
    for (const uint32_t bit : bits) {
      fill(first + bit * bitStride);
      to += step;
    }
  };
  const uint32_t count = lanes.count;
  if (count == 1 && first != kNoAddress) {
    forEachBit([&](uint64_t address) { *to = words_[address / kWordBits] >> address % kWordBits; });
  } else if (hasStride(operand, lanes, 1)) {
    forEachBit([&](uint64_t address) {
      prefetchAfter(address);
      words::extractBits(to, words_.data(), address, count);
    });
  } else if (hasStride(operand, lanes, 0)) {
    forEachBit([&](uint64_t address) { std::fill_n(to, lanes.wordsForABit, -Word{get(address)}); });
  } else if (hasStride(operand, lanes, -1)) {
    // One of two sequences runs backwards along a slice.
    forEachBit([&](uint64_t address) {
      for (uint32_t lane = 0; lane < count; lane += kWordBits) {
        const uint32_t length = std::min(count - lane, kWordBits);
        Word word = 0;
        words::extractBits(&word, words_.data(), address - lane - (length - 1), length);
        to[lane / kWordBits] = mirrored(word) >> (kWordBits - length);
      }
    });
  } else {
    gather(operand, lanes, bits, to);
  }
}

BitMemory::Move *BitMemory::planMoves(const Operand &operand, const Lanes &lanes, Move *moves) {
  Move *end = moves;
  for (uint32_t lane = 0; lane < lanes.count; ++lane) {
    const int64_t address = operand.at(lanes.first + lane, lanes.listed);
    const Word place = Word{1} << lane;
    const auto joins = [&](Move &move) {
      const int64_t distance = address - move.address;
      if (distance == 0 && move.mask == 1)
        move.spread |= place;
      else if (distance > 0 && distance < kWindowBits && distance <= lane &&
               move.spread == place >> distance)
        move.mask |= Word{1} << distance;
      else
        return false;
      return true;
    };
    // Two sequences that take turns, as where neighbours swap, go on in the move before last.
    if (address != kNoAddress && !(end - moves >= 1 && joins(end[-1])) &&
        !(end - moves >= 2 && joins(end[-2])))
      *end++ = {address, 1, place};
  }
  return end;
}

void BitMemory::gather(const Operand &operand, const Lanes &lanes, std::span<const uint32_t> bits,
                       Word *to) const {
  const auto *const bytes = reinterpret_cast<const uint8_t *>(words_.data());
  // A plane at a time, so that each line of memory is fetched once.
  constexpr uint32_t kWordsAtATime = 8;
  std::array<Move, kWordsAtATime * kWordBits> moves;
  std::array<Move *, kWordsAtATime + 1> ends{moves.data()};
  for (uint32_t lane = 0; lane < lanes.count; to += kWordsAtATime) {
    uint32_t count = 0;
    for (; count < kWordsAtATime && lane < lanes.count; ++count, lane += kWordBits)
      ends[count + 1] = planMoves(
          operand, {lanes.listed, lanes.first + lane, std::min(lanes.count - lane, kWordBits), 1},
          ends[count]);
    for (size_t i = 0; i < bits.size(); ++i) {
      const uint64_t plane = uint64_t{bits[i]} * operand.bitStride;
      if (ends[count] != moves.data())
        prefetchAfter(plane + moves[0].address);
      for (uint32_t k = 0; k < count; ++k) {
        Word word = 0;
        for (const Move &move : std::span(ends[k], ends[k + 1])) {
          const uint64_t address = plane + move.address;
          Word window = 0;
          std::memcpy(&window, bytes + address / 8, sizeof window);
          word |= (window >> address % 8 & move.mask) * move.spread;
        }
        to[i * lanes.wordsForABit + k] = word;
      }
    }
  }
}

void BitMemory::storeAdjacent(uint64_t address, const Word *from, uint32_t count, Writers writers) {
  const unsigned shift = address % kWordBits;
  Word *to = &words_[address / kWordBits];
  prefetchAfter(address);
  const auto carryOf = [shift](Word word) { return word >> 1 >> (kWordBits - 1 - shift); };
  const uint32_t last = (count - 1) / kWordBits;
  const Word lastMask = ~Word{0} >> (kWordBits - 1 - (count - 1) % kWordBits);
  // Only the words at the two ends hold other labels too.
  replace(to[0], from[0] << shift, (last == 0 ? lastMask : ~Word{0}) << shift, writers);
  for (uint32_t i = 1; i < last; ++i)
    to[i] = from[i] << shift | carryOf(from[i - 1]);
  if (last != 0)
    replace(to[last], from[last] << shift | carryOf(from[last - 1]),
            lastMask << shift | carryOf(~Word{0}), writers);
  replace(to[last + 1], carryOf(from[last]), carryOf(lastMask), writers);
}

void BitMemory::store(const Operand &operand, const Lanes &lanes, std::span<const uint32_t> bits,
                      const Word *from, Writers writers) {
  const uint64_t bitStride = operand.bitStride;
  const size_t step = lanes.wordsForABit;
  if (lanes.count > 1 && hasStride(operand, lanes, 1)) {
    const int64_t first = operand.at(lanes.first, lanes.listed);
    for (size_t i = 0; i < bits.size(); ++i)
      storeAdjacent(first + bits[i] * bitStride, from + i * step, lanes.count, writers);
    return;
  }
  for (uint32_t lane = 0; lane < lanes.count; ++lane)
    if (const int64_t first = operand.at(lanes.first + lane, lanes.listed); first != kNoAddress)
      for (size_t i = 0; i < bits.size(); ++i)
        set(first + bits[i] * bitStride, from[i * step + lane / kWordBits] >> lane % kWordBits,
            writers);
}

} // namespace wavegate::clear
