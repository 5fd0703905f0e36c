#include "runtime/values/table_rows.h"

#include "runtime/support/error.h"
#include "runtime/values/input_limits.h"
#include "runtime/values/lines.h"

#include <array>

namespace wavegate::values {
namespace {

/// A spreadsheet's errors, such as #N/A and ####, and labels such as #1 are not comments.
bool isTableComment(std::string_view line) {
  return line == "#" || line.starts_with("# ") ||
         (line.starts_with("##") && line.find_first_not_of('#') != std::string_view::npos);
}

char likeliestSeparator(std::string_view text) {
  constexpr std::string_view kSeparators = "\t;,";
  constexpr size_t kSampleBytes = 1 << 16;
  std::array<size_t, kSeparators.size()> lineCounts{};
  for (Lines lines(text.substr(0, kSampleBytes)); !lines.done(); lines.advance()) {
    std::array<bool, kSeparators.size()> found{};
    bool inQuotes = false;
    for (const char c : lines.line()) {
      inQuotes ^= c == '"';
      if (const size_t kind = kSeparators.find(c); !inQuotes && kind < found.size())
        lineCounts[kind] += !std::exchange(found[kind], true);
    }
  }
  return kSeparators[std::ranges::max_element(lineCounts) - lineCounts.begin()];
}

} // namespace

RowReader::RowReader(const Source &source) : name_(source.name), rest_(source.text()) {
  if (trim(rest_).starts_with("```"))
    fail(Fault::Input, "{}: remove the Markdown fence", name_);
  const auto checkCells = [&](size_t count) {
    if (count > kMaxJsonValues)
      fail(Fault::Input, "{}: the table has more than the limit of {} cells", name_,
           kMaxJsonValues);
  };
  const size_t lineEnds =
      std::max(std::ranges::count(rest_, '\n'), std::ranges::count(rest_, '\r'));
  checkCells(lineEnds);
  skipComments();
  constexpr std::string_view kHint = "sep=";
  if (rest_.starts_with(kHint) && rest_.size() > kHint.size() + 1 &&
      isLineEnd(rest_[kHint.size() + 1])) {
    separator_ = rest_[kHint.size()];
    rest_.remove_prefix(kHint.size() + 1);
    endLine();
  } else {
    separator_ = likeliestSeparator(rest_);
  }
  checkCells(lineEnds + std::ranges::count(rest_, separator_));
}

void RowReader::skipComments() {
  Lines lines(rest_);
  for (; !lines.done() && (lines.line().empty() || isTableComment(lines.line())); lines.advance()) {
    if (!lines.line().empty()) {
      comment_ = lines.line();
      commentLine_ = lines.number();
    }
  }
  rest_ = lines.rest();
  line_ = lines.number();
}

Row RowReader::lastComment() const {
  RowReader reader = *this;
  reader.rest_ = comment_;
  reader.line_ = commentLine_;
  Row row;
  // A comment need not close its quotes.
  if (comment_.find('"') == std::string_view::npos)
    reader.readRow(row);
  return row;
}

bool RowReader::next(Row &row) {
  row.followsGap = false;
  for (; !rest_.empty(); row.followsGap = true) {
    readRow(row);
    if (!row.cells.empty())
      return true;
  }
  return false;
}

void RowReader::readRow(Row &row) {
  row.line = line_;
  row.cells.clear();
  row.isCommaSeparated = separator_ == ',';
  for (row.cells.push_back(readCell()); rest_.starts_with(separator_);
       row.cells.push_back(readCell())) {
    if (row.cells.size() == kMaxColumns)
      fail(Fault::Input, "{}:{}: the row has more than the limit of {} columns", name_, line_,
           kMaxColumns);
    rest_.remove_prefix(1);
  }
  // A lone "" is how a missing value is saved in a table of one column.
  const bool isLoneCell = row.cells.size() == 1 && row.cells[0].isQuoted;
  while (!isLoneCell && !row.cells.empty() && row.cells.back().text.empty())
    row.cells.pop_back();
  endLine();
}

Cell RowReader::readCell() {
  const auto endsCell = [&](char c) { return c == separator_ || isLineEnd(c); };
  skipPadding();
  if (!rest_.starts_with('"')) {
    const std::string_view text(rest_.begin(), std::ranges::find_if(rest_, endsCell));
    rest_.remove_prefix(text.size());
    return {trim(text)};
  }
  size_t close = rest_.find('"', 1);
  while (close != std::string_view::npos && rest_.substr(close, 2) == "\"\"")
    close = rest_.find('"', close + 2);
  if (close == std::string_view::npos)
    fail(Fault::Input, "{}:{}: a quote is not closed; the file may be cut short", name_, line_);
  const std::string_view text = rest_.substr(1, close - 1);
  line_ += positionOf(text, text.size()).line - 1;
  rest_.remove_prefix(close + 1);
  skipPadding();
  if (!rest_.empty() && !endsCell(rest_.front()))
    fail(Fault::Input, "{}:{}: a cell goes on after its closing quote", name_, line_);
  return {text, true};
}

void RowReader::skipPadding() {
  while ((rest_.starts_with(' ') || rest_.starts_with('\t')) && rest_.front() != separator_)
    rest_.remove_prefix(1);
}

void RowReader::endLine() {
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : !rest_.empty());
  ++line_;
}

} // namespace wavegate::values
