// The least or greatest of many values is the same in any order, and the order of a loop is the
// deepest. Unlike a sum, which blasting gathers, it is regrouped here, where each part gets a
// range.
#include "compiler/analysis/arrivals.h"
#include "compiler/analysis/class_ranges.h"
#include "compiler/ir/clean_up.h"
#include "compiler/simplify/attempt.h"
#include "compiler/simplify/simplify.h"

#include <llvm/IR/IRBuilder.h>

namespace wavegate::simplify {
namespace {

/// Builds new extremes beside the old, which they replace only on commit().
class Regrouping {
public:
  Regrouping(grid::Arrivals arrivals, llvm::Function &function, const grid::Ranges &ranges)
      : function_(function), arrivals_(std::move(arrivals)), builder_(function.getContext()) {
    depthBefore_ = arrivals_.update(function);
    for (llvm::Instruction &instruction : function.front()) {
      instructions_.push_back(&instruction);
      const std::optional<grid::Extreme> extreme = ranges.asExactExtreme(&instruction);
      if (!extreme || arrivals_.isEarly(&instruction))
        continue;
      Pair &pair = pairs_[&instruction];
      pair.isGreatest = extreme->isGreatest;
      for (const auto [arm, operand] : llvm::zip_equal(pair.arms, extreme->operands))
        arm = const_cast<llvm::Value *>(ranges.withoutExactCasts(operand));
    }
  }

  /// Where each of a running extreme's values may be needed, as in a search for the best bid, it
  /// becomes a Fenwick tree. That takes up to twice the gates, so it must save much.
  bool shareRunningValues() {
    llvm::DenseMap<const llvm::Value *, const Block *> blocksOf;
    regroup([&](llvm::Instruction &root, const Pair &pair) -> llvm::Value * {
      auto [running, term] = pair.arms;
      if (levelOf(running) < levelOf(term))
        std::swap(running, term);
      const Block *below = continues(pair, running) ? blocksOf.lookup(running) : nullptr;
      if (below == nullptr)
        below = &blocks_.emplace_back(Block{running, 1, running, nullptr});
      Block block{term, 1, nullptr, below};
      for (; block.below != nullptr && block.below->terms == block.terms; block.terms *= 2)
        block.own = combine(pair, std::exchange(block.below, block.below->below)->own, block.own);
      block.all = block.below == nullptr ? block.own : combine(pair, block.below->all, block.own);
      if (levelOf(block.all) <= levelOf(&root))
        blocksOf[&root] = &blocks_.emplace_back(block);
      return block.all;
    });
    return commitIf(3 * depth() <= 2 * depthBefore_);
  }

  /// Where only the last value is needed, the two terms that arrive first are combined first.
  bool combineEarliestFirst() {
    llvm::DenseSet<const llvm::Value *> inner;
    for (const auto &[extreme, pair] : pairs_)
      for (const llvm::Value *arm : pair.arms)
        if (continues(pair, arm) && pair.arms[0] != pair.arms[1] && servesOnly(arm, extreme))
          inner.insert(arm);
    regroup([&](llvm::Instruction &root, const Pair &pair) -> llvm::Value * {
      if (inner.contains(&root))
        return &root;
      std::vector<llvm::Value *> terms;
      for (std::vector pending = {pair.arms[1], pair.arms[0]}; !pending.empty();) {
        llvm::Value *arm = pending.back();
        pending.pop_back();
        if (inner.contains(arm))
          llvm::append_range(pending, llvm::reverse(pairs_.find(arm)->second.arms));
        else
          terms.push_back(arm);
      }
      return terms.size() > 2 ? combineAll(pair, terms) : &root;
    });
    return commitIf(depth() < depthBefore_);
  }

private:
  struct Pair {
    bool isGreatest = false;
    std::array<llvm::Value *, 2> arms{};
  };
  /// The latest terms of a running extreme, as many as a power of two.
  struct Block {
    llvm::Value *own;
    size_t terms;
    llvm::Value *all; ///< With the blocks below.
    const Block *below;
  };

  [[nodiscard]] uint32_t levelOf(const llvm::Value *value) const {
    return arrivals_.of(value).level;
  }

  [[nodiscard]] uint64_t depth() const {
    uint32_t last = 0;
    for (const llvm::Instruction &instruction : function_.front())
      if (instruction.getType()->isVoidTy())
        last = std::max(last, levelOf(&instruction));
    return last;
  }

  [[nodiscard]] bool continues(const Pair &pair, const llvm::Value *arm) const {
    const auto inner = pairs_.find(arm);
    return inner != pairs_.end() && inner->second.isGreatest == pair.isGreatest;
  }

  /// Notes a replacement for each extreme that `rebuild` makes earlier.
  void regroup(llvm::function_ref<llvm::Value *(llvm::Instruction &, const Pair &)> rebuild) {
    for (llvm::Instruction *instruction : instructions_) {
      arrivals_.update(*instruction);
      const auto pair = pairs_.find(instruction);
      if (pair == pairs_.end())
        continue;
      builder_.SetInsertPoint(instruction);
      llvm::Value *rebuilt = rebuild(*instruction, pair->second);
      if (levelOf(rebuilt) < levelOf(instruction)) {
        replacements_.emplace_back(instruction, resized(rebuilt, instruction->getType()));
        arrivals_.set(instruction, arrivals_.of(rebuilt));
      }
    }
  }

  llvm::Value *resized(llvm::Value *value, llvm::Type *type) {
    llvm::Value *result = builder_.CreateSExtOrTrunc(value, type);
    arrivals_.set(result, arrivals_.of(value));
    return result;
  }

  llvm::Value *combine(const Pair &like, llvm::Value *a, llvm::Value *b) {
    llvm::Type *type = builder_.getIntNTy(
        std::max(a->getType()->getIntegerBitWidth(), b->getType()->getIntegerBitWidth()));
    a = resized(a, type);
    llvm::Value *result = builder_.CreateBinaryIntrinsic(
        like.isGreatest ? llvm::Intrinsic::smax : llvm::Intrinsic::smin, a, resized(b, type));
    if (const auto *instruction = llvm::dyn_cast<llvm::Instruction>(result))
      arrivals_.update(*instruction);
    return result;
  }

  llvm::Value *combineAll(const Pair &like, std::span<llvm::Value *const> terms) {
    // Early terms of one kind stay together, so that their gates can still move.
    std::map<plan::KnownBy, llvm::Value *> early;
    std::multimap<uint32_t, llvm::Value *> byLevel;
    for (llvm::Value *term : terms) {
      if (!arrivals_.isEarly(term))
        byLevel.emplace(levelOf(term), term);
      else if (llvm::Value *&kind = early[arrivals_.of(term).origins.knownBy()]; kind == nullptr)
        kind = term;
      else
        kind = combine(like, kind, term);
    }
    for (llvm::Value *kind : llvm::reverse(llvm::make_second_range(early)))
      byLevel.emplace_hint(byLevel.begin(), 0, kind);
    while (byLevel.size() > 1) {
      llvm::Value *first = byLevel.extract(byLevel.begin()).mapped();
      llvm::Value *both = combine(like, first, byLevel.extract(byLevel.begin()).mapped());
      byLevel.emplace(levelOf(both), both);
    }
    return byLevel.begin()->second;
  }

  /// Returns whether the function's ranges are out of date.
  bool commitIf(bool isWorthIt) {
    if (isWorthIt)
      for (const auto &[extreme, replacement] : replacements_)
        extreme->replaceAllUsesWith(replacement);
    if (!pairs_.empty())
      grid::removeDeadCode(function_);
    return isWorthIt && !replacements_.empty();
  }

  llvm::Function &function_;
  grid::Arrivals arrivals_;
  llvm::IRBuilder<> builder_;
  uint64_t depthBefore_ = 0;
  std::vector<llvm::Instruction *> instructions_;
  llvm::DenseMap<const llvm::Value *, Pair> pairs_;
  std::deque<Block> blocks_;
  std::vector<std::pair<llvm::Instruction *, llvm::Value *>> replacements_;
};

bool hasSeveralExtremes(const llvm::Function &function) {
  return llvm::count_if(function.front(), [](const llvm::Instruction &instruction) {
           return grid::asExtreme(&instruction).has_value();
         }) > 1;
}

constexpr std::array kRegroupings = {&Regrouping::shareRunningValues,
                                     &Regrouping::combineEarliestFirst};

void regroupGrid(const grid::Unit &unit, const grid::Grid &top, const grid::Grid &grid) {
  for (const grid::SlotClass &slots : grid.classes) {
    // The ranges of one class do not hold for another with the same code.
    const auto hasSameBody = [&](const grid::SlotClass &other) { return other.body == slots.body; };
    if (!hasSeveralExtremes(*slots.body) || llvm::count_if(grid.classes, hasSameBody) > 1)
      continue;
    std::optional<grid::ClassRanges> ranges;
    for (const auto regrouping : kRegroupings) {
      if (!ranges)
        ranges.emplace(unit, slots).update();
      grid::Arrivals arrivals(unit, &top);
      arrivals.findOldReads(*slots.body, ranges->publics());
      if ((Regrouping(std::move(arrivals), *slots.body, ranges->ranges()).*regrouping)())
        ranges.reset();
    }
  }
}

} // namespace

void formExtremeTrees(grid::Unit &unit, grid::Ranges &entry) {
  for (const size_t top : unit.gridsOf(*unit.entry))
    for (const size_t number : unit.nestOf(top))
      regroupGrid(unit, unit.grids[top], unit.grids[number]);
  if (!hasSeveralExtremes(*unit.entry))
    return;
  for (const auto regrouping : kRegroupings)
    if ((Regrouping({unit, nullptr}, *unit.entry, entry).*regrouping)())
      entry = grid::rangesOfEntry(unit, *unit.entry);
}

} // namespace wavegate::simplify
