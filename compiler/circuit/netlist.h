#pragma once

#include "compiler/circuit/xag.h"
#include "runtime/plan/formula.h"

#include <llvm/ADT/DenseSet.h>

#include <map>

namespace wavegate::circuit {

/// A stored value, or with no store the public value position[0].
struct Site {
  std::optional<size_t> store;
  std::vector<plan::Formula> position;
  friend auto operator<=>(const Site &, const Site &) = default;
};

/// One bit of a site.
struct Port {
  uint32_t site;
  uint32_t bit;
  friend auto operator<=>(const Port &, const Port &) = default;
};

struct Output {
  Port port;
  Literal value;
  uint32_t phase; ///< How many wavefronts, or in a slot how many grids, run before it is written.
};

/// A function's gates and what they are connected to. Many gates may be dead.
struct Netlist {
  Xag xag;
  std::vector<Site> sites;
  llvm::DenseMap<uint32_t, Port> inputs; ///< By node.
  std::vector<Output> outputs;
  std::vector<Literal> callResults;
  /// The nodes of shortcuts. They stay out of tables, which each further result would make dearer.
  llvm::DenseSet<uint32_t> shortcutNodes;
  /// By site, for reads of wires: the values that can occur, or none if they are too wide to tell.
  std::map<uint32_t, plan::Interval> wireValues;
};

/// For each node, whether it leads to an output.
[[nodiscard]] std::vector<bool> findLiveNodes(const Netlist &netlist);
[[nodiscard]] size_t countLiveAnds(const Netlist &netlist);

} // namespace wavegate::circuit
