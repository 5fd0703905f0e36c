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
  bool isCommaSeparated = false;
  std::vector<Cell> cells; ///< Up to the last that is not empty.
};

/// The rows of a CSV or TSV file (RFC 4180), less empty rows and the comments above them. The
/// separator is a tab, a semicolon or a comma, whichever most lines have, unless a first line
/// "sep=" names it.
class RowReader {
public:
  /// Fails if there are too many cells.
  explicit RowReader(const Source &source);

  /// False at the end. Fails, with the line, for a quote that is out of place.
  bool next(Row &row);

  /// NumPy saves its header as the last comment. It has no cells if there is none.
  [[nodiscard]] Row lastComment() const;

private:
  void skipComments();
  void readRow(Row &row);
  Cell readCell();
  void skipPadding();
  void endLine();

  std::string_view name_;
  std::string_view rest_;
  size_t line_ = 1;
  char separator_ = ',';
  std::string_view comment_;
  size_t commentLine_ = 0;
};

} // namespace wavegate::values
