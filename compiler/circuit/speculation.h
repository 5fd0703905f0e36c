// A sum or a comparison need not wait for a choice: it can be worked out for both arms, side by
// side with the condition, and chosen afterwards. So the greatest of three takes three comparisons
// at once.
#pragma once

#include "compiler/circuit/arithmetic.h"

#include <memory>

namespace wavegate::circuit {

/// Opening this many choices in turn gives up to four copies of an operation.
constexpr unsigned kMaxOpenings = 2;

/// A word, and the choice that it came from, if any.
struct Chosen {
  struct Choice;

  Word word;
  std::shared_ptr<const Choice> choice;

  /// The low `width` bits, as a signed or an unsigned number.
  [[nodiscard]] Chosen wrapped(unsigned width, bool isSigned,
                               unsigned openings = kMaxOpenings) const;
};

struct Chosen::Choice {
  Literal condition;
  Chosen ifTrue;
  Chosen ifFalse;
};

/// The low `width` bits of one of the two, as a signed number.
[[nodiscard]] Chosen chooseOpenly(Xag &xag, Literal condition, Chosen ifTrue, Chosen ifFalse,
                                  unsigned width);

struct Addend {
  Chosen value;
  llvm::APInt factor; ///< It has the width of the sum.
};

/// The sum of at least one addend, as a signed number of their factors' width. It opens the choices
/// that arrive last, at most `openings` in turn, and leaves there how many it did open.
[[nodiscard]] Chosen addUp(Xag &xag, Levels &levels, std::vector<Addend> addends,
                           unsigned &openings);

} // namespace wavegate::circuit
