#include "compiler/circuit/speculation.h"

namespace wavegate::circuit {

Chosen Chosen::wrapped(unsigned width, bool isSigned, unsigned openings) const {
  Chosen result{{word.slice(0, width), isSigned}};
  if (choice && openings > 0)
    result.choice = std::make_shared<Choice>(
        Choice{choice->condition, choice->ifTrue.wrapped(width, isSigned, openings - 1),
               choice->ifFalse.wrapped(width, isSigned, openings - 1)});
  return result;
}

Chosen chooseOpenly(Xag &xag, Literal condition, Chosen ifTrue, Chosen ifFalse, unsigned width) {
  if (condition.isConstant())
    return (condition == kTrue ? ifTrue : ifFalse).wrapped(width, true);
  const Word word(choose(xag, condition, ifTrue.word, ifFalse.word, width), true);
  return Chosen{word, std::make_shared<Chosen::Choice>(
                          Chosen::Choice{condition, std::move(ifTrue), std::move(ifFalse)})}
      .wrapped(width, true);
}

Chosen addUp(Xag &xag, Levels &levels, std::vector<Addend> addends, unsigned &openings) {
  const unsigned width = addends[0].factor.getBitWidth();
  const std::shared_ptr<const Chosen::Choice> last =
      std::ranges::max_element(addends, {}, [&](const Addend &addend) {
        return addend.value.choice ? levels.of(addend.value.choice->condition) + 1 : 0;
      })->value.choice;
  if (!last || openings == 0) {
    openings = 0;
    Sum sum(xag, width);
    for (const Addend &addend : addends)
      sum.add(addend.value.word, addend.factor);
    return {{sum.finishByArrival(levels), true}};
  }
  // One condition may choose several addends.
  std::vector<Addend> otherwise = addends;
  for (const auto [ifTrue, ifFalse] : llvm::zip_equal(addends, otherwise)) {
    const std::shared_ptr<const Chosen::Choice> choice = ifTrue.value.choice;
    if (!choice || choice->condition.node() != last->condition.node())
      continue;
    ifTrue.value = choice->ifTrue;
    ifFalse.value = choice->ifFalse;
    if (choice->condition != last->condition)
      std::swap(ifTrue.value, ifFalse.value);
  }
  std::array further = {openings - 1, openings - 1};
  Chosen ifTrue = addUp(xag, levels, std::move(addends), further[0]);
  Chosen ifFalse = addUp(xag, levels, std::move(otherwise), further[1]);
  openings = 1 + std::ranges::max(further);
  return chooseOpenly(xag, last->condition, std::move(ifTrue), std::move(ifFalse), width);
}

} // namespace wavegate::circuit
