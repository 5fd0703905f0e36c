// One shortcut seldom gains anything alone, since another path is as long. So the search starts
// with all of them, and takes them away one by one.
#include "compiler/circuit/shortcuts.h"

#include "compiler/circuit/lookahead.h"
#include "compiler/circuit/speculation.h"

#include <cmath>
#include <llvm/IR/IntrinsicInst.h>

namespace wavegate::circuit {
namespace {

/// In a longer function few operations lie on the longest path, and each try costs more.
constexpr size_t kMaxShortcuts = 48;
constexpr uint32_t kMaxNodesToShorten = 1 << 13;
/// The nodes of all tries together.
constexpr int64_t kShortcutBudget = 1 << 18;

struct Try {
  Shortcuts shortcuts;
  uint64_t depth = 0;
  uint64_t ands = 0;

  /// A gate costs on every link and a level only on a long one, so gates weigh more.
  [[nodiscard]] double cost() const { return depth * ands * std::sqrt(ands); }
};

class ShortcutSearch {
public:
  explicit ShortcutSearch(llvm::function_ref<Netlist(Shortcuts &)> blast) : blast_(blast) {}

  Shortcuts run(Shortcuts all) {
    Shortcuts none;
    const Netlist netlist = blast_(none);
    if (netlist.xag.size() > kMaxNodesToShorten)
      return none;
    Try best = measure(netlist, none);
    for (unsigned openings = 0; openings <= kMaxOpenings && budget_ >= 0; ++openings) {
      for (auto &[operation, shortcut] : all)
        shortcut.openings = openings;
      current_ = attempt(all);
      for (const bool mayDeepen : {false, true})
        for (size_t number = all.size(); number-- > 0;)
          lessen(number, mayDeepen);
      if (current_.cost() < best.cost())
        best = current_;
    }
    return best.shortcuts;
  }

private:
  Try measure(const Netlist &netlist, Shortcuts shortcuts) {
    budget_ -= netlist.xag.size();
    std::vector<Literal> outputs;
    outputs.reserve(netlist.outputs.size());
    for (const Output &output : netlist.outputs)
      outputs.push_back(output.value);
    std::vector<uint32_t> marked;
    const plan::Circuit circuit = liveCircuit(netlist.xag, outputs, marked);
    const std::vector origins(circuit.firstGateNode(), plan::Origins::ofSecret(std::nullopt));
    const Lookahead lookahead(circuit, origins);
    return {std::move(shortcuts), lookahead.leastDepth(), lookahead.within(0, marked).andCount()};
  }

  Try attempt(Shortcuts shortcuts) {
    const Netlist netlist = blast_(shortcuts);
    return measure(netlist, std::move(shortcuts));
  }

  void lessen(size_t number, bool mayDeepen) {
    const auto improves = [&](Shortcut less) {
      if (budget_ < 0)
        return false;
      Shortcuts shortcuts = current_.shortcuts;
      shortcuts.begin()[number].second = less;
      Try other = attempt(std::move(shortcuts));
      if (other.cost() > current_.cost() || (other.depth > current_.depth && !mayDeepen))
        return false;
      current_ = std::move(other);
      return true;
    };
    const auto own = [&] { return current_.shortcuts.begin()[number].second; };
    while (own().openings > 0 && improves({own().openings - 1, own().skipsSums})) {
    }
    if (own().skipsSums)
      improves({own().openings, false});
  }

  llvm::function_ref<Netlist(Shortcuts &)> blast_;
  Try current_;
  int64_t budget_ = kShortcutBudget;
};

} // namespace

Shortcuts findShortcuts(const llvm::Function &function, const grid::Arrivals &arrivals,
                        llvm::function_ref<Netlist(Shortcuts &)> blast) {
  Shortcuts all;
  for (const llvm::Instruction &instruction : function.front()) {
    const auto *comparison = llvm::dyn_cast<llvm::ICmpInst>(&instruction);
    const bool compares = llvm::isa<llvm::MinMaxIntrinsic>(instruction) ||
                          (comparison != nullptr && !comparison->isEquality());
    const bool adds = instruction.getOpcode() == llvm::Instruction::Add ||
                      instruction.getOpcode() == llvm::Instruction::Sub;
    const auto isComputed = [&](const llvm::Value *operand) {
      return arrivals.of(operand).level > 0;
    };
    if ((compares || adds) && llvm::any_of(instruction.operand_values(), isComputed))
      all[&instruction].skipsSums = compares;
  }
  return all.empty() || all.size() > kMaxShortcuts ? Shortcuts()
                                                   : ShortcutSearch(blast).run(std::move(all));
}

} // namespace wavegate::circuit
