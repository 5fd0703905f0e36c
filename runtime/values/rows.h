#pragma once

#include "runtime/values/letters.h"
#include "runtime/values/source.h"

namespace wavegate::values {

/// It points into its source.
struct Cell {
  std::string_view text; ///< Less its quotes, and the spaces around those.
  bool isQuoted = false; ///< A quote in the text is then doubled.

  /// The text with single quotes. `room` holds it if it differs.
  [[nodiscard]] std::string_view unescaped(SecretVector<char> &room) const;
};

struct Row {
  size_t line = 0;
  std::string_view text;     ///< As it is written, less its line end.
  std::vector<Cell> cells;   ///< Up to the last that is not empty.
  size_t width = 0;          ///< With the empty cells that follow those.
  size_t blankLine = 0;      ///< The first of the empty rows just above, or 0.
  size_t emptyCellsLine = 0; ///< The first of those rows that has separators, or 0.
};

/// A cursor over the rows of a table (RFC 4180) that are not empty.
class Rows {
public:
  /// Any of `separators` parts cells, and a run of spaces does so once. Unless `hasQuotes`, a quote
  /// is a byte like any other.
  Rows(std::string_view name, const Lines &start, std::string_view separators,
       bool hasQuotes = true, size_t maxCells = kMaxJsonValues);

  /// False at the end. Fails, with the line, for a quote that is out of place.
  bool next(Row &row);

  /// Of `candidates`, the one that most rows have outside quotes, or none.
  [[nodiscard]] static std::string_view likeliestSeparator(std::string_view text,
                                                           std::string_view candidates);

private:
  /// Moves to the end of a cell, and returns it with its quotes. Nothing if they are not closed.
  std::optional<std::string_view> takeCell();
  void readRow(Row &row);

  std::string_view name_;
  std::string_view text_;
  bool tabsArePadding_;
  /// What the parser sees of the text: a comma for each separator or line end, and the quotes.
  std::shared_ptr<SecretVector<char>> shape_;
  size_t at_ = 0;
  size_t line_;
};

/// A spreadsheet's errors, such as #N/A and ####, and labels such as #1 are not comments.
[[nodiscard]] bool isTableComment(std::string_view line);
/// Whether a cell labels a row of sums or means.
[[nodiscard]] bool marksTotal(std::string_view text);
/// None if the row has none of `names`. Fails if it has only some.
[[nodiscard]] std::vector<size_t> namedColumns(const Row &row, std::span<const std::string> names,
                                               const Place &place);
/// Whether the text is what programs and people write for a missing number.
[[nodiscard]] bool marksMissing(std::string_view text);

struct Header {
  size_t width = 0;        ///< Zero if there is no header.
  size_t labels = 0;       ///< How many columns at the left only label the rows.
  bool isNumbered = false; ///< Whether the other titles are 0, 1, 2 and so on, as from pandas.
  /// Whether this is what a table usually means, for digests: a header names the fields, or else
  /// has titles above numbers, with row labels below an empty corner.
  bool isUsual = true;
  std::vector<size_t> columns; ///< Of each field, if the header names them.
};

/// Moves `rows` past the header and any titles above it. `unit` is the part of the field's type
/// that holds cells. Fails if the first row could be a header or values.
[[nodiscard]] Header takeHeader(const Source &source, Rows &rows, const Row &comment,
                                const Type &unit, const plan::Field &field);

} // namespace wavegate::values
