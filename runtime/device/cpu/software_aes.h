// AES rounds for processors without the instructions. The S-box is computed, on bit planes, so
// no branch or address depends on the data.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavegate::device::cpu {

/// A block as four little-endian words, which are the columns of an AES state.
using Words = uint32_t __attribute__((vector_size(16)));

/// Eight blocks have one byte for each bit of a plane.
struct EightBlocks {
  static constexpr size_t kCount = 8;
  Words blocks[kCount];
};

/// ShiftRows and SubBytes of FIPS 197, on each block.
void shiftAndSubstitute(EightBlocks &state);

void mixColumns(EightBlocks &state);

} // namespace wavegate::device::cpu
