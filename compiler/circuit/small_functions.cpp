// XORs are free, so functions that differ by an affine one cost the same. That leaves 2,048 kinds,
// which a search over products of XORs of earlier signals covers in a few milliseconds.
#include "compiler/circuit/small_functions.h"

#include <bit>
#include <stdexcept>
#include <vector>

namespace wavegate::circuit {
namespace {

/// The constant and the four single inputs, among a polynomial's terms.
constexpr TruthTable kAffineTerms = 0x0117;
constexpr unsigned kKinds = 2048;
constexpr unsigned kMaxAnds = 3;

/// Bit m is set if the function, as an XOR of products, has the product of the inputs in m.
TruthTable polynomialOf(TruthTable function) {
  for (unsigned k = 0; k < kSmallInputs; ++k)
    function ^= function << (1 << k) & kInputTables[k];
  return function;
}

TruthTable kindOf(TruthTable function) { return polynomialOf(function) & ~kAffineTerms; }

class Catalogue {
public:
  Catalogue() {
    for (unsigned k = 0; k < kSmallInputs; ++k)
      addSignal(k, kInputTables[k]);
    note(0);
    for (unsigned ands = 1; ands <= kMaxAnds; ++ands)
      search(ands);
    if (entries_.size() != kKinds)
      throw std::logic_error("a function of four inputs has no recipe");
  }

  [[nodiscard]] Recipe recipeFor(TruthTable function) const {
    auto [recipe, made] = entries_[numbers_[kindOf(function)] - 1];
    const TruthTable rest = polynomialOf(function ^ made);
    recipe.inverted = (rest & 1) != 0;
    for (unsigned k = 0; k < kSmallInputs; ++k)
      recipe.result ^= (rest >> (1 << k) & 1) << k;
    return recipe;
  }

private:
  void addSignal(unsigned number, TruthTable function) {
    for (unsigned mask = 0; mask < 1U << number; ++mask)
      sums_[mask | 1U << number] = sums_[mask] ^ function;
  }

  void note(uint8_t result) {
    uint16_t &number = numbers_[kindOf(sums_[result])];
    if (number != 0)
      return;
    current_.result = result;
    entries_.emplace_back(current_, sums_[result]);
    number = entries_.size();
  }

  void search(unsigned ands) {
    const unsigned signals = kSmallInputs + current_.andCount;
    if (current_.andCount == ands) {
      for (unsigned mask = 1U << (signals - 1); mask < 1U << signals; mask += 1U << kSmallInputs)
        note(mask);
      return;
    }
    // a·b, a·(a ^ b), b·(a ^ b) and their forms with inverses differ by XORs, so one is tried.
    for (unsigned b = 2; b < 1U << signals && entries_.size() < kKinds; ++b) {
      for (unsigned a = 1; a < b; ++a) {
        if ((a ^ b) < b)
          continue;
        addSignal(signals, sums_[a] & sums_[b]);
        current_.operands[current_.andCount++] = {static_cast<uint8_t>(a), static_cast<uint8_t>(b)};
        search(ands);
        --current_.andCount;
      }
    }
  }

  Recipe current_;
  std::array<TruthTable, 1 << (kSmallInputs + kMaxAnds)> sums_{};  // By mask.
  std::vector<uint16_t> numbers_ = std::vector<uint16_t>(1 << 16); // By kind, counted from 1.
  std::vector<std::pair<Recipe, TruthTable>> entries_;
};

} // namespace

Recipe cheapestRecipe(TruthTable function) {
  static const Catalogue catalogue;
  return catalogue.recipeFor(function);
}

unsigned fewestPossibleAnds(TruthTable function) {
  // Each AND raises the degree by one at most.
  const TruthTable terms = kindOf(function);
  return (terms & 0x8000) != 0 ? 3 : (terms & 0x6880) != 0 ? 2 : terms != 0 ? 1 : 0;
}

} // namespace wavegate::circuit
