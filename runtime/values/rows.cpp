#include "runtime/values/rows.h"

#define CSV_IO_NO_THREAD
#include <libfccp/csv.h>

#include <array>

namespace wavegate::values {
namespace {

using QuotedCells = io::double_quote_escape<',', '"'>;
using BareCells = io::no_quote_escape<','>;

} // namespace

std::string_view Cell::unescaped(SecretVector<char> &room) const {
  if (!isQuoted || !holdsAny(text, "\""))
    return text;
  room.assign(text.data() - 1, text.data() + text.size() + 1);
  char *begin = room.data();
  char *end = begin + room.size();
  QuotedCells::unescape(begin, end);
  return {begin, end};
}

Rows::Rows(std::string_view name, const Lines &start, std::string_view separators, bool hasQuotes,
           size_t maxCells)
    : name_(name), text_(start.rest()), tabsArePadding_(separators != "\t"), line_(start.number()) {
  std::array<char, 256> shapes;
  shapes.fill('x');
  shapes['"'] = hasQuotes ? '"' : 'x';
  shapes['\n'] = shapes['\r'] = ',';
  for (const uint8_t separator : separators)
    shapes[separator] = ',';
  const auto shapeOf = [&](uint8_t byte) { return shapes[byte]; };
  const size_t ends = std::ranges::count(text_, ',', shapeOf);
  if (ends > maxCells &&
      ends - std::min(std::ranges::count(text_, '\r'), std::ranges::count(text_, '\n')) > maxCells)
    Place(name_).refuse("the table has more than the limit of {} cells", maxCells);
  shape_ = std::make_shared<SecretVector<char>>(text_.size() + 1);
  std::ranges::transform(text_, shape_->begin(), shapeOf);
}

std::optional<std::string_view> Rows::takeCell() try {
  while (at_ < text_.size() && (text_[at_] == ' ' || (tabsArePadding_ && text_[at_] == '\t')))
    ++at_;
  const char *begin = &(*shape_)[at_];
  const char *end = *begin == '"' ? QuotedCells::find_next_column_end(begin)
                                  : BareCells::find_next_column_end(begin);
  return text_.substr(std::exchange(at_, at_ + (end - begin)), end - begin);
} catch (const io::error::escaped_string_not_closed &) {
  return std::nullopt;
}

void Rows::readRow(Row &row) {
  row.line = line_;
  row.cells.clear();
  const size_t start = at_;
  for (bool isLast = false; !isLast; ++at_) {
    const Place place(name_, line_);
    if (row.cells.size() == kMaxColumns)
      place.refuse("the row has more than the limit of {} columns", kMaxColumns);
    const std::optional<std::string_view> whole = takeCell();
    if (!whole)
      place.refuse("a quote is not closed; the file may be cut short");
    Cell &cell = row.cells.emplace_back(Cell{trim(*whole), (*shape_)[at_ - whole->size()] == '"'});
    if (cell.isQuoted) {
      size_t close = cell.text.find('"', 1);
      while (cell.text.substr(close).starts_with("\"\""))
        close = cell.text.find('"', close + 2);
      if (close + 1 != cell.text.size())
        place.refuse("a cell goes on after its closing quote");
      cell.text = cell.text.substr(1, close - 1);
      line_ += positionOf(cell.text, close).line - 1;
    }
    isLast = at_ == text_.size() || isLineEnd(text_[at_]);
  }
  row.text = text_.substr(start, at_ - 1 - start);
  // Python's csv module ends its lines with two CRs on Windows.
  const std::string_view end = text_.substr(at_ - 1);
  at_ += end.starts_with("\r\r\n") ? 2 : end.starts_with("\r\n");
  ++line_;
}

bool Rows::next(Row &row) {
  row.blankLine = row.emptyCellsLine = 0;
  while (at_ < text_.size()) {
    readRow(row);
    const size_t width = row.width = row.cells.size();
    // A lone "" is how a missing value is saved in a table of one column.
    while (!row.cells.empty() && row.cells.back().text.empty() &&
           (width > 1 || !row.cells[0].isQuoted))
      row.cells.pop_back();
    if (!row.cells.empty())
      return true;
    row.blankLine = row.blankLine == 0 ? row.line : row.blankLine;
    row.emptyCellsLine = row.emptyCellsLine == 0 && width > 1 ? row.line : row.emptyCellsLine;
  }
  return false;
}

std::string_view Rows::likeliestSeparator(std::string_view text, std::string_view candidates) {
  const std::string_view sample = text.substr(0, kSampleBytes);
  std::vector<size_t> counts(candidates.size());
  std::vector<size_t> lastLines(candidates.size());
  // With the space too, so that a quote opens wherever a cell could.
  Rows rows({}, Lines(sample), fmt::format("{} ", candidates));
  for (rows.tabsArePadding_ = false; rows.takeCell() && rows.at_ < sample.size(); ++rows.at_) {
    rows.line_ += isLineEnd(sample[rows.at_]);
    if (const size_t kind = candidates.find(sample[rows.at_]); kind < counts.size())
      counts[kind] += std::exchange(lastLines[kind], rows.line_) != rows.line_;
  }
  const auto most = std::ranges::max_element(counts);
  return candidates.substr(most - counts.begin(), *most > 0);
}

} // namespace wavegate::values
