#pragma once

#include "compiler/circuit/demand.h"
#include "compiler/circuit/shortcuts.h"
#include "compiler/circuit/speculation.h"

namespace wavegate::circuit {

/// The part of blasting that differs in a shallow plan: sums, comparisons and choices.
class Haste {
public:
  struct Options {
    const grid::Arrivals &arrivals;
    Shortcuts &shortcuts;
    bool isTry = false; ///< Only the depth is wanted, so early values become inputs.
  };
  /// Values, with factors of the width of their sum.
  using Terms = std::vector<std::pair<const llvm::Value *, llvm::APInt>>;

  Haste(Options options, const grid::Ranges &ranges, const Demand &demand, Netlist &netlist,
        std::function<Word(const llvm::Value *)> wordOf)
      : options_(options), ranges_(ranges), demand_(demand), netlist_(netlist), xag_(netlist.xag),
        wordOf_(std::move(wordOf)) {}

  /// Whether a step may wait for the value, so that isLess() or choose() should build it.
  [[nodiscard]] bool isLate(const llvm::Value &value) const {
    return !options_.arrivals.isEarly(&value);
  }
  [[nodiscard]] bool takesShortcut(const llvm::Value &operation) const;
  /// The inputs that stand for an early value in a try.
  [[nodiscard]] std::optional<Word::Bits> standIn(const llvm::Value &value, unsigned width);
  /// Each value is noted once it has its word, which is made from `width` bits.
  void note(const llvm::Value &value, unsigned width, bool isSigned);

  /// Whether the instruction's first operand is less than its second.
  [[nodiscard]] Literal isLess(const llvm::Instruction &instruction);
  /// Between the operand `ifTrue` and the next.
  [[nodiscard]] Word::Bits choose(const llvm::Instruction &instruction, Literal condition,
                                  unsigned ifTrue, unsigned width);
  /// `terms` are all that `sum` has been given, or none if that includes products.
  [[nodiscard]] Word::Bits finish(const llvm::Instruction &root, Sum &sum, const Terms &terms);

private:
  [[nodiscard]] Chosen chosenOf(const llvm::Value *value) const;
  [[nodiscard]] bool hasChoice(const Terms &terms) const;
  [[nodiscard]] Shortcut *shortcutOf(const llvm::Value &operation) const;
  Word::Bits inputs(unsigned count);
  Word::Bits remember(const llvm::Value &value, const Chosen &chosen, unsigned width);
  Addend addEarly(const Terms &terms);
  Chosen take(Shortcut &shortcut, const Terms &terms);

  Options options_;
  const grid::Ranges &ranges_;
  const Demand &demand_;
  Netlist &netlist_;
  Xag &xag_;
  std::function<Word(const llvm::Value *)> wordOf_;
  Levels levels_{xag_};
  llvm::DenseMap<const llvm::Value *, std::shared_ptr<const Chosen::Choice>> choices_;
};

} // namespace wavegate::circuit
