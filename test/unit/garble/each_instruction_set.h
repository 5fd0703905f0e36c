#pragma once

#include "runtime/device/cpu/instruction_set.h"
#include "runtime/support/block.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace wavegate::test {

/// A test that runs once for each instruction set, with seeded random numbers.
class EachInstructionSet : public testing::TestWithParam<device::cpu::InstructionSet> {
public:
  static auto all() {
    using enum device::cpu::InstructionSet;
    return testing::Values(Portable, AesNi, AesNiAvx2, VaesAvx2, VaesAvx512);
  }

protected:
  void SetUp() override {
    const auto usable = device::cpu::usableInstructionSets();
    if (std::count(usable.begin(), usable.end(), GetParam()) == 0)
      GTEST_SKIP() << "this processor cannot run the " << device::cpu::name(GetParam())
                   << " kernels";
  }

  Block anyBlock() { return {random(), random()}; }
  std::vector<Block> anyBlocks(size_t count) {
    std::vector<Block> blocks(count);
    for (Block &block : blocks)
      block = anyBlock();
    return blocks;
  }

  std::mt19937_64 random{2015};
};

} // namespace wavegate::test

namespace wavegate::device::cpu {

inline std::ostream &operator<<(std::ostream &out, InstructionSet set) { return out << name(set); }

} // namespace wavegate::device::cpu
