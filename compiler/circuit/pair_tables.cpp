// One bit of a function of a and b is a matrix over GF(2). If that has rank r, the bit is a sum of
// r products u(a)·v(b). Winograd's identity takes two of them with one AND:
//   u1·v1 + u2·v2 = (u1 + v2)·(u2 + v1) + u1·u2 + v1·v2
// where the last two terms, like the u and v themselves, need only one side.
#include "compiler/circuit/pair_tables.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <bit>
#include <set>

namespace wavegate::circuit {
namespace {

constexpr size_t kMaxSideBits = 6;
constexpr uint32_t kMaxSearchedNodes = 1 << 18;
/// All XORs of up to this many results are tried for a lower rank.
constexpr size_t kMaxMixedResults = 8;
constexpr uint32_t kNoTable = UINT32_MAX;

/// Bit x is a function's value where one side is x.
using SideFunction = uint64_t;
/// For each value of the first side, a function of the second.
using Matrix = std::vector<SideFunction>;
using Support = llvm::SmallVector<uint32_t, 2 * kMaxSideBits>;

constexpr std::array<SideFunction, kMaxSideBits> kSideInputs = {
    0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0,
    0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};

struct Factors {
  std::array<SideFunction, 2> alone{}; ///< The terms of one side.
  std::vector<std::array<SideFunction, 2>> products;

  [[nodiscard]] size_t ands() const { return (products.size() + 1) / 2; }
};

Factors factorise(Matrix matrix) {
  Factors factors;
  const auto takeOut = [&](SideFunction row, unsigned column) {
    SideFunction rows = 0;
    for (size_t a = 0; a < matrix.size(); ++a) {
      if ((matrix[a] >> column & 1) != 0) {
        rows |= SideFunction{1} << a;
        matrix[a] ^= row;
      }
    }
    return rows;
  };
  factors.alone[1] = matrix[0];
  for (SideFunction &row : matrix)
    row ^= factors.alone[1];
  factors.alone[0] = takeOut(~SideFunction{0}, 0);
  for (const SideFunction row : matrix)
    if (row != 0)
      factors.products.push_back({takeOut(row, std::countr_zero(row)), row});
  return factors;
}

/// Gates whose inputs all belong to two sides, and that only the results lead out of.
struct PairTable {
  Support support;
  std::vector<uint32_t> results;
  std::vector<uint32_t> gates;
};

class TableFactoring {
public:
  TableFactoring(Netlist &netlist, const plan::Plan &plan, llvm::function_ref<double()> repeats)
      : netlist_(netlist), xag_(netlist.xag), plan_(plan), repeats_(repeats),
        live_(findLiveNodes(netlist)), supports_(live_.size()) {}

  void run() {
    findSupports();
    for (const PairTable &table : findTables())
      rebuild(table);
    if (!replacements_.empty())
      reconnect();
  }

private:
  using Side = std::pair<std::optional<plan::Party>, unsigned>; // Who knows it, and its indices.

  [[nodiscard]] Side sideOf(uint32_t input) const {
    const Site &site = netlist_.sites[netlist_.inputs.at(input).site];
    Side side{site.store ? plan_.stores[*site.store].knownBy : std::nullopt, 0};
    for (const plan::Formula &index : site.position)
      side.second |= index.variablesFrom(plan_.sizes.size());
    return side;
  }

  /// Nothing unless there are at most two, and both are small and can be computed apart.
  [[nodiscard]] std::optional<std::array<Support, 2>> sidesOf(const Support &support) const {
    std::array<Support, 2> sides;
    for (const uint32_t input : support) {
      Support &side = sides[sides_.at(input) != sides_.at(support[0])];
      side.push_back(input);
      if (side.size() > kMaxSideBits || sides_.at(input) != sides_.at(side[0]))
        return std::nullopt;
    }
    const auto isApart = [&](const Side &own, const Side &other) {
      return own.first || (other.second & ~own.second) != 0;
    };
    if (!sides[1].empty() && !(isApart(sides_.at(sides[0][0]), sides_.at(sides[1][0])) &&
                               isApart(sides_.at(sides[1][0]), sides_.at(sides[0][0]))))
      return std::nullopt;
    return sides;
  }

  void findSupports() {
    for (uint32_t node = 1; node < live_.size(); ++node) {
      const Xag::Node &gate = xag_[node];
      if (!live_[node] || netlist_.shortcutNodes.contains(node))
        continue;
      if (!gate.isGate()) {
        sides_[node] = sideOf(node);
        supports_[node] = {node};
        continue;
      }
      const Support &left = supports_[gate.left.node()];
      const Support &right = supports_[gate.right.node()];
      Support both;
      if (!left.empty() && !right.empty())
        std::ranges::set_union(left, right, std::back_inserter(both));
      if (both == left || both == right || sidesOf(both))
        supports_[node] = std::move(both);
    }
  }

  /// A gate belongs to the table of its users if they share one. Otherwise it is a result.
  [[nodiscard]] std::vector<PairTable> findTables() const {
    std::vector<PairTable> tables;
    std::map<Support, uint32_t> numbers;
    std::vector<std::optional<uint32_t>> usedBy(live_.size());
    for (const Output &output : netlist_.outputs)
      usedBy[output.value.node()] = kNoTable;
    for (uint32_t node = live_.size(); node-- > 1;) {
      if (!live_[node] || !xag_[node].isGate())
        continue;
      uint32_t table = supports_[node].empty() ? kNoTable : *usedBy[node];
      if (!supports_[node].empty() && table == kNoTable) {
        table = numbers.try_emplace(supports_[node], tables.size()).first->second;
        if (table == tables.size())
          tables.push_back({supports_[node]});
        tables[table].results.push_back(node);
      }
      if (table != kNoTable)
        tables[table].gates.push_back(node);
      for (const Literal operand : {xag_[node].left, xag_[node].right})
        usedBy[operand.node()] = usedBy[operand.node()].value_or(table) == table ? table : kNoTable;
    }
    return tables;
  }

  [[nodiscard]] std::vector<Matrix> tabulate(const PairTable &table,
                                             const std::array<Support, 2> &sides) const {
    std::vector<uint32_t> cone;
    llvm::DenseSet<uint32_t> seen;
    for (std::vector<uint32_t> pending = table.results; !pending.empty();) {
      const uint32_t node = pending.back();
      pending.pop_back();
      if (xag_[node].isGate() && seen.insert(node).second) {
        cone.push_back(node);
        pending.insert(pending.end(), {xag_[node].left.node(), xag_[node].right.node()});
      }
    }
    std::ranges::sort(cone);
    std::vector<Matrix> matrices(table.results.size());
    std::vector<SideFunction> rows(cone.back() + 1);
    const auto of = [&](Literal literal) {
      return rows[literal.node()] ^ (literal.inverted() ? ~SideFunction{0} : 0);
    };
    for (size_t k = 0; k < sides[1].size(); ++k)
      rows[sides[1][k]] = kSideInputs[k];
    for (size_t a = 0; a < size_t{1} << sides[0].size(); ++a) {
      for (size_t k = 0; k < sides[0].size(); ++k)
        rows[sides[0][k]] = -SideFunction{a >> k & 1};
      for (const uint32_t node : cone) {
        const Xag::Node &gate = xag_[node];
        rows[node] = gate.kind == Xag::Kind::And ? of(gate.left) & of(gate.right)
                                                 : of(gate.left) ^ of(gate.right);
      }
      for (size_t i = 0; i < matrices.size(); ++i)
        matrices[i].push_back(rows[table.results[i]]);
    }
    return matrices;
  }

  /// Adds others to each matrix where that lowers its rank. Returns, for each result, the matrices
  /// whose sum it then is.
  static std::vector<std::set<size_t>> lowerRanks(std::vector<Matrix> &matrices) {
    std::vector<std::set<size_t>> sums(matrices.size());
    for (size_t i = 0; i < sums.size(); ++i)
      sums[i] = {i};
    for (size_t i = 0; i < matrices.size() && matrices.size() <= kMaxMixedResults; ++i) {
      const Matrix original = matrices[i];
      size_t fewest = factorise(original).ands();
      uint32_t best = 0;
      for (uint32_t others = 1; others < 1U << matrices.size(); ++others) {
        if ((others >> i & 1) != 0)
          continue;
        Matrix sum = original;
        for (uint32_t rest = others; rest != 0; rest &= rest - 1)
          std::ranges::transform(sum, matrices[std::countr_zero(rest)], sum.begin(),
                                 std::bit_xor());
        if (const size_t ands = factorise(sum).ands(); ands < fewest) {
          fewest = ands;
          best = others;
          matrices[i] = std::move(sum);
        }
      }
      for (std::set<size_t> &sum : sums)
        for (uint32_t rest = sum.contains(i) ? best : 0; rest != 0; rest &= rest - 1)
          if (sum.erase(std::countr_zero(rest)) == 0)
            sum.insert(std::countr_zero(rest));
    }
    return sums;
  }

  Literal monomial(const Support &side, unsigned inputs) {
    if (inputs == 0)
      return kTrue;
    const unsigned last = std::bit_width(inputs) - 1;
    return xag_.makeAnd(monomial(side, inputs ^ 1U << last), {side[last], false});
  }

  /// As a sum of products of the side's bits, so that all functions of a side share their ANDs.
  Literal build(const Support &side, SideFunction function) {
    for (size_t k = 0; k < side.size(); ++k)
      function ^= function << (1U << k) & kSideInputs[k];
    std::vector<Literal> terms(size_t{1} << side.size());
    for (unsigned inputs = 0; inputs < terms.size(); ++inputs)
      terms[inputs] = (function >> inputs & 1) != 0 ? monomial(side, inputs) : kFalse;
    for (size_t gap = 1; gap < terms.size(); gap *= 2)
      for (size_t k = 0; k < terms.size(); k += 2 * gap)
        terms[k] = xag_.makeXor(terms[k], terms[k + gap]);
    return terms[0];
  }

  Literal build(const std::array<Support, 2> &sides, Factors factors) {
    const auto across = [&](SideFunction first, SideFunction second) {
      const Literal left = build(sides[0], first);
      return xag_.makeXor(left, build(sides[1], second));
    };
    factors.products.resize(2 * factors.ands());
    std::vector<Literal> terms;
    for (size_t i = 0; i < factors.products.size(); i += 2) {
      const auto [u1, v1] = factors.products[i];
      const auto [u2, v2] = factors.products[i + 1];
      const Literal left = across(u1, v2);
      terms.push_back(xag_.makeAnd(left, across(u2, v1)));
      factors.alone[0] ^= u1 & u2;
      factors.alone[1] ^= v1 & v2;
    }
    terms.push_back(across(factors.alone[0], factors.alone[1]));
    for (size_t next = 0; next + 1 < terms.size(); next += 2)
      terms.push_back(xag_.makeXor(terms[next], terms[next + 1]));
    return terms.back();
  }

  void rebuild(const PairTable &table) {
    const std::array<Support, 2> sides = *sidesOf(table.support);
    if (sides[1].empty())
      return;
    const double repeats = repeats_();
    double saved = 0;
    for (const uint32_t node : table.gates)
      if (xag_[node].kind == Xag::Kind::And)
        saved += (*sidesOf(supports_[node]))[1].empty() ? 1 / repeats : 1;
    for (const Support &side : sides)
      saved -= ((size_t{1} << side.size()) - side.size() - 1) / repeats;
    if (saved <= 1)
      return;
    std::vector<Matrix> matrices = tabulate(table, sides);
    const std::vector<std::set<size_t>> sums = lowerRanks(matrices);
    std::vector<Factors> factors;
    factors.reserve(matrices.size());
    for (const Matrix &matrix : matrices)
      saved -= factors.emplace_back(factorise(matrix)).ands();
    if (saved < 1)
      return;
    std::vector<Literal> values;
    values.reserve(factors.size());
    const uint32_t first = xag_.size();
    for (const Factors &each : factors)
      values.push_back(build(sides, each));
    LineWeights replaced;
    for (const uint32_t node : table.gates)
      replaced[xag_[node].line] += xag_[node].kind == Xag::Kind::And;
    xag_.apportionLines(first, replaced);
    for (size_t i = 0; i < sums.size(); ++i) {
      Literal &result = replacements_[table.results[i]];
      for (const size_t term : sums[i])
        result = xag_.makeXor(result, values[term]);
    }
  }

  /// Builds anew what reads a replaced node. Gates that stay the same are found by their hash.
  void reconnect() {
    std::vector<Literal> copies(live_.size());
    const auto copy = [&](Literal literal) {
      return copies[literal.node()].invertedIf(literal.inverted());
    };
    for (uint32_t node = 1; node < live_.size(); ++node) {
      const Xag::Node gate = xag_[node];
      xag_.setLine(gate.line);
      if (const auto replaced = replacements_.find(node); replaced != replacements_.end())
        copies[node] = replaced->second;
      else if (!live_[node] || !gate.isGate())
        copies[node] = {node, false};
      else if (gate.kind == Xag::Kind::And)
        copies[node] = xag_.makeAnd(copy(gate.left), copy(gate.right));
      else
        copies[node] = xag_.makeXor(copy(gate.left), copy(gate.right));
    }
    for (Output &output : netlist_.outputs)
      output.value = copy(output.value);
    for (Literal &result : netlist_.callResults)
      result = copy(result);
  }

  Netlist &netlist_;
  Xag &xag_;
  const plan::Plan &plan_;
  llvm::function_ref<double()> repeats_;
  std::vector<bool> live_;
  llvm::DenseMap<uint32_t, Side> sides_; // By input.
  std::vector<Support> supports_;        // By node: its inputs, or none if they are not of a pair.
  std::map<uint32_t, Literal> replacements_;
};

} // namespace

void factorPairTables(Netlist &netlist, const plan::Plan &plan,
                      llvm::function_ref<double()> repeats) {
  if (netlist.xag.size() <= kMaxSearchedNodes)
    TableFactoring(netlist, plan, repeats).run();
}

} // namespace wavegate::circuit
