#pragma once

#include "runtime/values/table_rows.h"
#include "runtime/values/walk.h"

namespace wavegate::values {

/// Whether two names differ only in case, or in spaces, hyphens and underscores.
[[nodiscard]] bool isSameName(std::string_view a, std::string_view b);

/// Whether a cell reads as a name, and not as a number, a truth value or a missing value.
[[nodiscard]] bool isTitle(const Cell &cell);

/// Passes cells to a visitor, as the JSON values that they stand for.
class CellWalker {
public:
  CellWalker(const Place &document, Visitor &visitor) : document_(document), visitor_(visitor) {}

  /// `type` is a scalar or text, and `column` counts from 0. Fails for a cell that is missing, and
  /// for a number that could mean several.
  void visit(const Row &row, size_t column, const plan::Type &type);

private:
  JsonValue scalarOf(std::string_view text, const plan::Type &type, const Place &place);

  const Place &document_;
  Visitor &visitor_;
  JsonTree value_;
};

} // namespace wavegate::values
