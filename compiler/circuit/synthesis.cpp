// XORs are free, so a circuit is a chain of products, each of two vectors in the span of what came
// before, whose span ends up holding the outputs. A product that lies in the span of the signals
// and the outputs together is never a loss, so those are taken greedily, by linear algebra. Only
// the other products, the detours, are searched: none at first, then one, and so on.
#include "compiler/circuit/synthesis.h"

#include <algorithm>
#include <bit>
#include <unordered_set>

namespace wavegate::circuit {
namespace {

/// Vectors in echelon form, each with the mask of the signals whose XOR it is.
class Span {
public:
  struct Vector {
    Column value;
    uint32_t mask;
  };

  /// What is left outside the span. It is linear in the argument.
  [[nodiscard]] Vector reduce(Vector vector) const {
    for (size_t i = 0; i < size_; ++i) {
      if ((vector.value & basis_[i].value & -basis_[i].value) != 0) {
        vector.value ^= basis_[i].value;
        vector.mask ^= basis_[i].mask;
      }
    }
    return vector;
  }
  [[nodiscard]] Column residue(Column value) const { return reduce({value, 0}).value; }

  Vector add(Vector vector) {
    vector = reduce(vector);
    if (vector.value != 0)
      basis_[size_++] = vector;
    return vector;
  }
  [[nodiscard]] size_t size() const { return size_; }

private:
  std::array<Vector, kMaxRows> basis_;
  size_t size_ = 0;
};

struct Chain {
  unsigned mostDepth = 0;
  std::vector<Column> signals;
  std::vector<unsigned> levels;
  /// The signals that are no XORs of earlier ones, less the constant and those of the last level.
  std::vector<uint32_t> free;
  Span made;
  Span wanted; ///< With the outputs too.
  std::vector<std::array<uint32_t, 2>> ands;

  void add(Column value, unsigned level = 0) {
    if (made.add({value, 1U << signals.size()}).value != 0 && !signals.empty() && level < mostDepth)
      free.push_back(signals.size());
    wanted.add({value, 0});
    signals.push_back(value);
    levels.push_back(level);
  }

  /// `choice` is a mask over `free`.
  [[nodiscard]] Span::Vector sum(uint32_t choice) const {
    Span::Vector total{};
    for (; choice != 0; choice &= choice - 1) {
      total.value ^= signals[free[std::countr_zero(choice)]];
      total.mask |= 1U << free[std::countr_zero(choice)];
    }
    return total;
  }

  void multiply(uint32_t a, uint32_t b) {
    ands.push_back({sum(a).mask, sum(b).mask});
    unsigned level = 0;
    for (uint32_t choice = a | b; choice != 0; choice &= choice - 1)
      level = std::max(level, levels[free[std::countr_zero(choice)]]);
    add(sum(a).value & sum(b).value, level + 1);
  }
};

/// Whether any number of ANDs gives the outputs within the chain's depth.
bool isWithinReach(const Chain &start, std::span<const Column> outputs) {
  std::vector<Column> basis = start.signals;
  Span span = start.made;
  for (unsigned level = 0; level < start.mostDepth; ++level)
    for (size_t b = basis.size(); b-- > 0;)
      for (size_t a = 0; a < b; ++a)
        if (span.add({basis[a] & basis[b], 0}).value != 0)
          basis.push_back(basis[a] & basis[b]);
  return std::ranges::all_of(outputs, [&](Column output) { return span.residue(output) == 0; });
}

class ChainSearch {
public:
  explicit ChainSearch(int64_t budget) : budget_(budget) {}

  [[nodiscard]] bool gaveUp() const { return budget_ < 0; }

  std::optional<Chain> complete(Chain chain, unsigned detours) {
    while (chain.made.size() < chain.wanted.size() && advance(chain)) {
    }
    if (chain.made.size() == chain.wanted.size())
      return chain;
    std::unordered_set<Column> tried = {0};
    for (uint32_t b = 2; detours > 0 && b < 1U << chain.free.size(); ++b) {
      // a·b, a·(a ^ b) and b·(a ^ b) differ by XORs, so one is tried.
      for (uint32_t a = 1; a < std::bit_floor(b); ++a) {
        budget_ -= 4 * std::ssize(chain.free);
        if (gaveUp())
          return std::nullopt;
        if ((a ^ b) < b ||
            !tried.insert(chain.made.residue(chain.sum(a).value & chain.sum(b).value)).second)
          continue;
        Chain longer = chain;
        longer.multiply(a, b);
        if (std::optional<Chain> found = complete(std::move(longer), detours - 1))
          return found;
      }
    }
    return std::nullopt;
  }

private:
  /// Adds a product that is wanted and not yet made, if there is one. For each left factor, the
  /// right factors that give a wanted product are the kernel of a linear map.
  bool advance(Chain &chain) {
    const size_t count = chain.free.size();
    std::array<std::array<Column, kMaxSignals>, kMaxSignals> products;
    for (size_t i = 0; i < count; ++i)
      for (size_t j = 0; j < count; ++j)
        products[i][j] =
            chain.wanted.residue(chain.signals[chain.free[i]] & chain.signals[chain.free[j]]);
    std::array<Column, kMaxSignals> images{};
    for (uint32_t turn = 1; turn < 1U << count && (budget_ -= count * count) >= 0; ++turn) {
      const uint32_t a = turn ^ turn >> 1;
      Span span;
      for (size_t j = 0; j < count; ++j) {
        images[j] ^= products[std::countr_zero(turn)][j];
        const auto [rest, b] = span.add({images[j], 1U << j});
        if (rest == 0 && b != a &&
            chain.made.residue(chain.sum(a).value & chain.sum(b).value) != 0) {
          chain.multiply(a, b);
          return true;
        }
      }
    }
    return false;
  }

  int64_t budget_;
};

} // namespace

std::optional<Synthesis> synthesise(Column ones, std::span<const Column> inputs,
                                    std::span<const Column> outputs, unsigned mostAnds,
                                    int64_t budget, unsigned mostDepth) {
  if (inputs.size() > kMaxSignals)
    return std::nullopt;
  Chain start;
  start.mostDepth = mostDepth;
  start.add(ones);
  for (const Column input : inputs)
    start.add(input);
  for (const Column output : outputs)
    start.wanted.add({output, 0});
  if (mostDepth < kMaxSignals && !isWithinReach(start, outputs))
    return std::nullopt;
  const size_t fewest = start.wanted.size() - start.made.size();
  ChainSearch search(budget);
  for (size_t ands = fewest;
       ands <= mostAnds && inputs.size() + ands <= kMaxSignals && !search.gaveUp(); ++ands) {
    if (const std::optional<Chain> chain = search.complete(start, ands - fewest)) {
      Synthesis result{.ands = chain->ands, .depth = std::ranges::max(chain->levels)};
      for (const Column output : outputs)
        result.outputs.push_back(chain->made.reduce({output, 0}).mask);
      return result;
    }
  }
  return std::nullopt;
}

} // namespace wavegate::circuit
