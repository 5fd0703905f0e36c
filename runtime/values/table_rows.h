#pragma once

#include "runtime/values/source.h"

namespace wavegate::values {

/// It points into its source.
struct Cell {
  std::string_view text; ///< Less its quotes, and the spaces around those.
  bool isQuoted = false; ///< A quote in the text is then doubled.
};

struct Row {
  size_t line = 0;
  bool followsGap = false;
  std::vector<Cell> cells; ///< Up to the last that is not empty.
};

/// The rows of a CSV or TSV file (RFC 4180), less comments and empty rows. The separator is a tab,
/// a semicolon or a comma, whichever most lines have, unless a first line "sep=" names it.
class RowReader {
public:
  /// Fails if there are too many cells.
  explicit RowReader(const Source &source);

  /// False at the end. Fails, with the line, for a quote that is out of place.
  bool next(Row &row);

private:
  void readRow(Row &row);
  Cell readCell();
  void skipPadding();
  void endLine();

  std::string_view name_;
  std::string_view rest_;
  size_t line_ = 1;
  char separator_ = ',';
};

} // namespace wavegate::values
