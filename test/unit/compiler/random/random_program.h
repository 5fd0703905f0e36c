#pragma once

#include <cstdint>
#include <string>

namespace wavegate::test {

/// A valid program of odd widths, signed and unsigned, with nested control, calls, secret indices
/// and constants set against inputs.
[[nodiscard]] std::string randomProgram(uint32_t seed);

/// A valid program of one or two grids over the sizes N and M, with random shapes, directions,
/// offsets, guards and wires, which read inputs, tables and the variables around them.
[[nodiscard]] std::string randomRecurrence(uint32_t seed);

/// A valid dynamic program over N and M, with bands and public borders, loops that depend on the
/// indices, indices from tables, grids that feed one another, reductions and secret positions.
[[nodiscard]] std::string randomDynamicProgram(uint32_t seed);

/// Grids, copies, reductions and accumulators that feed one another. Each needs the input of one
/// party, of both or of neither.
[[nodiscard]] std::string randomChain(uint32_t seed);

/// A valid program over N and M that reads rows of grids, and arrays, at public offsets from secret
/// amounts of any width and sign.
[[nodiscard]] std::string randomShifts(uint32_t seed);
/// A valid program of plain loops over N and M, with updates in place, accumulators and what only
/// looks like them, guards, secret and strided subscripts, copies of whole arrays, and calls.
[[nodiscard]] std::string randomNest(uint32_t seed);

/// A recurrence over N and M of the kind whose differences may be bounded, in many spellings.
struct Alignment {
  std::string source;
  /// It has a clamp, a secret border or a wire that wraps, so it must keep its values.
  bool isNearMiss = false;
};
[[nodiscard]] Alignment randomAlignment(uint32_t seed);

constexpr size_t kGuardedInputBits = 3;

/// A recurrence over N inputs of kGuardedInputBits from each party, whose guards may or may not
/// keep it within its narrow types. With `isWide` it is the same program in types that hold
/// anything.
[[nodiscard]] std::string randomGuardedRecurrence(uint32_t seed, bool isWide);

} // namespace wavegate::test
