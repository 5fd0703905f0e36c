#include "runtime/clear/scalar_mover.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>

namespace wavegate::test {
namespace {

using clear::BitMemory;
using schedule::kNoAddress;
using Pattern = std::function<int64_t(int64_t lane)>;

constexpr uint32_t kPlaneBits = 2003;
constexpr uint32_t kWordsForABit = 3;
constexpr std::array<uint32_t, 2> kPlanes = {2, 0};

/// Memory beside a model of it that has a byte for each bit.
class Modelled {
public:
  Modelled() {
    for (size_t address = 0; address < model_.size(); ++address)
      memory_.set(address, model_[address] = random_() & 1);
  }

  void expectRightMoves(const schedule::Operand &operand, const BitMemory::Lanes &lanes) {
    words::Words loaded(kPlanes.size() * kWordsForABit);
    memory_.load(operand, lanes, kPlanes, loaded.data());
    forEachBit(operand, lanes, [&](size_t place, const uint8_t *bit) {
      ASSERT_EQ(words::bitOf(loaded, place), bit == nullptr ? 0 : *bit) << place;
    });
    std::ranges::generate(loaded, std::ref(random_));
    memory_.store(operand, lanes, kPlanes, loaded.data(),
                  random_() % 2 == 0 ? BitMemory::Writers::One : BitMemory::Writers::Several);
    forEachBit(operand, lanes, [&](size_t place, uint8_t *bit) {
      if (bit != nullptr)
        *bit = words::bitOf(loaded, place);
    });
    for (size_t address = 0; address < model_.size(); ++address)
      ASSERT_EQ(memory_.get(address), model_[address]) << address;
  }

private:
  void forEachBit(const schedule::Operand &operand, const BitMemory::Lanes &lanes,
                  const std::function<void(size_t, uint8_t *)> &visit) {
    for (size_t i = 0; i < kPlanes.size(); ++i) {
      for (uint32_t lane = 0; lane < lanes.count; ++lane) {
        const int64_t address = operand.at(lanes.first + lane, lanes.listed);
        visit(i * kWordsForABit * 64 + lane,
              address == kNoAddress ? nullptr
                                    : &model_[address + int64_t{kPlanes[i]} * kPlaneBits]);
      }
    }
  }

  std::mt19937_64 random_{1};
  std::vector<uint8_t> model_ = std::vector<uint8_t>(size_t{3} * kPlaneBits);
  BitMemory memory_{model_.size()};
};

TEST(BitMemory, MovesEvenlySpacedLanes) {
  Modelled memory;
  for (const uint32_t count : {1, 2, 57, 64, 65, 192}) {
    for (const int64_t stride : {0, 1, -1, 2, -3})
      for (const int64_t first : {640, 703})
        memory.expectRightMoves({first, stride, kPlaneBits, 0}, {nullptr, 0, count, kWordsForABit});
    memory.expectRightMoves({kNoAddress, 0, kPlaneBits, 0}, {nullptr, 5, count, kWordsForABit});
    memory.expectRightMoves({count - 1, -1, kPlaneBits, 0}, {nullptr, 0, count, kWordsForABit});
  }
}

TEST(BitMemory, MovesListedLanes) {
  std::vector<Pattern> patterns = {
      [](int64_t lane) { return lane + 7; },
      [](int64_t lane) { return 193 - lane; }, // Its last lane has no address.
      [](int64_t lane) { return lane * lane % kPlaneBits; },
      [](int64_t lane) { return lane % 3 == 0 ? kNoAddress : lane; }};
  for (const int64_t distance : {1, 2, 8, 32, 64}) {
    patterns.emplace_back([=](int64_t lane) { return lane ^ distance; });
    patterns.emplace_back([=](int64_t lane) { return lane / distance; });
    patterns.emplace_back([=](int64_t lane) { return lane + lane / distance * distance; });
    patterns.emplace_back([=](int64_t lane) { return lane % distance + lane / (2 * distance); });
  }
  Modelled memory;
  for (const Pattern &pattern : patterns) {
    std::vector<int64_t> listed(195);
    for (size_t lane = 0; lane < listed.size(); ++lane)
      listed[lane] = pattern(lane);
    for (const uint32_t count : {1, 64, 100, 192})
      memory.expectRightMoves({1, 0, kPlaneBits, 1}, {listed.data(), 2, count, kWordsForABit});
  }
}

TEST(BitMemory, TakesAndGivesTheFieldsOfStructs) {
  constexpr uint32_t kRecords = 150;
  constexpr std::array<uint32_t, 4> kFieldBits = {1, 64, 13, 130};
  std::mt19937 random(1);
  std::vector<schedule::Scalar> scalars;
  PackedBits bits;
  for (uint32_t record = 0; record < kRecords; ++record) {
    int64_t address = record;
    for (const uint32_t width : kFieldBits) {
      scalars.push_back({bits.size(), width, address, kRecords});
      address += int64_t{width} * kRecords;
      for (uint32_t bit = 0; bit < width; ++bit)
        bits.append(random(), 1);
    }
  }
  const auto walk = [&](const auto &visit) { std::ranges::for_each(scalars, visit); };
  BitMemory memory(bits.size());
  clear::putScalars(walk, bits, memory);
  for (const schedule::Scalar &scalar : scalars)
    for (uint64_t bit = 0; bit < scalar.bits; ++bit)
      ASSERT_EQ(memory.get(scalar.address + bit * kRecords), bits[scalar.firstBit + bit]);
  PackedBits taken;
  taken.resize(bits.size());
  clear::takeScalars(walk, memory, taken);
  EXPECT_TRUE(taken.unpacked() == bits.unpacked());
}

} // namespace
} // namespace wavegate::test
