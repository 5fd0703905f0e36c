#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace wavegate::circuit {

constexpr unsigned kMaxRows = 64;
/// Inputs and ANDs together. A unit of the budget takes time with 2 to this power.
constexpr unsigned kMaxSignals = 14;

/// Bit r is a function's value in row r. The rows are whichever inputs can occur.
using Column = uint64_t;

/// Its signals are the constant true, the inputs and then the ANDs. A mask stands for the XOR of
/// the signals whose bits it has.
struct Synthesis {
  std::vector<std::array<uint32_t, 2>> ands;
  std::vector<uint32_t> outputs;
  unsigned depth = 0;
};

/// A circuit with the fewest ANDs possible, if that is at most `mostAnds` and the search ends
/// within `budget`. `ones` has a bit for each row. If `mostDepth` rules some circuits out, the
/// search may miss others.
[[nodiscard]] std::optional<Synthesis> synthesise(Column ones, std::span<const Column> inputs,
                                                  std::span<const Column> outputs,
                                                  unsigned mostAnds, int64_t budget,
                                                  unsigned mostDepth = kMaxSignals);

} // namespace wavegate::circuit
