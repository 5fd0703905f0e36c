#include "compiler/circuit/haste.h"

namespace wavegate::circuit {

Word::Bits Haste::inputs(unsigned count) {
  Word::Bits bits(count);
  std::ranges::generate(bits, [&] { return xag_.addInput(); });
  return bits;
}

std::optional<Word::Bits> Haste::standIn(const llvm::Value &value, unsigned width) {
  return options_.isTry && !isLate(value) ? std::optional(inputs(width)) : std::nullopt;
}

void Haste::note(const llvm::Value &value, unsigned width, bool isSigned) {
  if (!isLate(value))
    return levels_.startAt(wordOf_(&value).slice(0, width));
  const llvm::Value *source = llvm::isa<llvm::SExtInst, llvm::TruncInst>(value)
                                  ? llvm::cast<llvm::CastInst>(value).getOperand(0)
                                  : &value;
  if (choices_.contains(source))
    remember(value, chosenOf(source).wrapped(width, isSigned), width);
}

Chosen Haste::chosenOf(const llvm::Value *value) const {
  return {wordOf_(value), choices_.lookup(value)};
}

bool Haste::hasChoice(const Terms &terms) const {
  return llvm::any_of(terms, [&](const auto &term) { return choices_.contains(term.first); });
}

Shortcut *Haste::shortcutOf(const llvm::Value &operation) const {
  auto *const found = options_.shortcuts.find(&operation);
  return found == options_.shortcuts.end() ? nullptr : &found->second;
}

bool Haste::takesShortcut(const llvm::Value &operation) const {
  const Shortcut *shortcut = shortcutOf(operation);
  return shortcut != nullptr && (shortcut->skipsSums || shortcut->openings > 0);
}

/// Keeps the choice that gives a value, for the shortcuts after it.
Word::Bits Haste::remember(const llvm::Value &value, const Chosen &chosen, unsigned width) {
  if (chosen.choice)
    choices_[&value] = chosen.choice;
  return chosen.word.slice(0, width);
}

Literal Haste::isLess(const llvm::Instruction &instruction) {
  const llvm::Value *a = instruction.getOperand(0);
  const llvm::Value *b = instruction.getOperand(1);
  if (Shortcut *shortcut = shortcutOf(instruction)) {
    const std::optional<Demand::Terms> ofSums =
        shortcut->skipsSums ? demand_.termsOfDifference(a, b, options_.arrivals) : std::nullopt;
    const unsigned wide = a->getType()->getIntegerBitWidth() + 1;
    const llvm::ConstantRange difference =
        ranges_.of(a).signExtend(wide).sub(ranges_.of(b).signExtend(wide));
    const unsigned width = std::max(difference.getMinSignedBits(), 1U);
    Terms terms;
    for (const auto &[term, factor] : ofSums.value_or(Demand::Terms{{a, 1}, {b, -1}}))
      terms.emplace_back(term, llvm::APInt(64, factor, true).sextOrTrunc(width));
    *shortcut = {hasChoice(terms) ? shortcut->openings : 0, ofSums.has_value()};
    if (takesShortcut(instruction))
      return take(*shortcut, terms).word[width - 1];
  }
  return circuit::isLess(xag_, wordOf_(a), wordOf_(b));
}

Word::Bits Haste::choose(const llvm::Instruction &instruction, Literal condition, unsigned ifTrue,
                         unsigned width) {
  const Chosen a = chosenOf(instruction.getOperand(ifTrue));
  const Chosen b = chosenOf(instruction.getOperand(ifTrue + 1));
  return options_.shortcuts.empty()
             ? circuit::choose(xag_, condition, a.word, b.word, width)
             : remember(instruction, chooseOpenly(xag_, condition, a, b, width), width);
}

Word::Bits Haste::finish(const llvm::Instruction &root, Sum &sum, const Terms &terms) {
  if (Shortcut *shortcut = shortcutOf(root)) {
    if (shortcut->openings > 0 && hasChoice(terms))
      return remember(root, take(*shortcut, terms), terms[0].second.getBitWidth());
    shortcut->openings = 0;
  }
  return sum.finishByArrival(levels_);
}

/// The gates of this sum are early too, and will move out of the step.
Addend Haste::addEarly(const Terms &terms) {
  const unsigned width = terms[0].second.getBitWidth();
  Sum sum(xag_, width);
  for (const auto &[term, factor] : terms)
    sum.add(wordOf_(term), factor);
  Word::Bits bits = sum.finishByArrival(levels_);
  levels_.startAt(bits);
  for (Literal &bit : bits)
    if (options_.isTry && xag_[bit.node()].isGate())
      bit = xag_.addInput();
  return {{{bits, true}}, llvm::APInt(width, 1)};
}

Chosen Haste::take(Shortcut &shortcut, const Terms &terms) {
  const uint32_t first = xag_.size();
  Terms early;
  grid::Arrivals::Arrival together;
  std::vector<Addend> addends;
  for (const auto &[term, factor] : terms) {
    if (const auto both = together | options_.arrivals.of(term); options_.arrivals.isEarly(both)) {
      together = both;
      early.emplace_back(term, factor);
    } else {
      addends.push_back({chosenOf(term), factor});
    }
  }
  if (early.size() > 1)
    addends.push_back(addEarly(early));
  else if (!early.empty())
    addends.push_back({chosenOf(early[0].first), early[0].second});
  Chosen sum = addUp(xag_, levels_, std::move(addends), shortcut.openings);
  for (uint32_t node = first; node < xag_.size() && !options_.isTry; ++node)
    netlist_.shortcutNodes.insert(node);
  return sum;
}

} // namespace wavegate::circuit
