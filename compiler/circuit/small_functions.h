#pragma once

#include <array>
#include <cstdint>

namespace wavegate::circuit {

constexpr unsigned kSmallInputs = 4;

/// Bit r is the function's value where bit k of r is input k.
using TruthTable = uint16_t;
constexpr std::array<TruthTable, kSmallInputs> kInputTables = {0xAAAA, 0xCCCC, 0xF0F0, 0xFF00};

/// A circuit for a function of four inputs. Its signals are the inputs and then its ANDs, and a
/// mask stands for the XOR of the signals whose bits it has.
struct Recipe {
  uint8_t andCount = 0;
  std::array<std::array<uint8_t, 2>, 3> operands{}; ///< Two masks for each AND.
  uint8_t result = 0;                               ///< A mask.
  bool inverted = false;
};

/// The recipe with the fewest ANDs. Three always suffice.
[[nodiscard]] Recipe cheapestRecipe(TruthTable function);

/// At most the ANDs of that recipe, found without a search.
[[nodiscard]] unsigned fewestPossibleAnds(TruthTable function);

} // namespace wavegate::circuit
