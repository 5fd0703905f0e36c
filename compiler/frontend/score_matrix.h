// Substitution matrices, in the form in which NCBI distributes them.
#pragma once

#include "compiler/frontend/context.h"

namespace wavegate::frontend {

struct ScoreMatrix {
  std::string letters;         ///< In upper case.
  std::vector<int32_t> scores; ///< Row by row, both in the order of the letters.

  /// The same for files that differ only in their comments and spacing.
  [[nodiscard]] std::string canonicalText() const;
};

/// `text` ends its lines with line feeds. Throws Rejected if it is no such matrix.
[[nodiscard]] ScoreMatrix parseScoreMatrix(std::string_view text, const Name &file,
                                           Reporter &reporter);

/// A table that two letters of `alphabet` index.
[[nodiscard]] Expr tableOf(const ScoreMatrix &matrix, const Type &alphabet, const Binding &declared,
                           Context &context);

} // namespace wavegate::frontend
