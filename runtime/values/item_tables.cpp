// The items of a table: the cells of each row's key, with tabs between them.
#include "runtime/values/cells.h"
#include "runtime/values/item_readers.h"
#include "runtime/values/key.h"
#include "runtime/values/rows.h"

#include <charconv>
#include <numeric>

namespace wavegate::values {
namespace {

class KeyReader {
public:
  explicit KeyReader(ItemSink &sink) : sink_(sink), source_(sink.source), rows_(open()) {}

  void read() {
    if (source_.options.header == false)
      numberColumns();
    else
      takeTitles();
    sink_.list.shape.columns = std::max<size_t>(columns_.size(), 1);
    if (sink_.list.header && sink_.options.columns.empty() && columns_.size() > 1)
      source_.at(titles_.line)
          .refuse("the table has several columns; give {} for each of its key",
                  source_.option("column", "NAME"));
    for (Row row; rows_.next(row);)
      readRow(row);
    sink_.finish(formatName());
  }

private:
  [[nodiscard]] std::string_view formatName() const {
    return separator_ == "\t" ? "tsv" : source_.format == Format::Spaces ? "spaces" : "csv";
  }

  /// Passes the comments above a header, and finds the separator.
  Rows open() {
    Lines start = source_.lines().skip();
    for (; source_.options.header != false && isTableComment(start.line()); start.advance().skip())
      comment_ = start;
    if (start.rest().starts_with("sep=") && start.untrimmed().size() == 5) {
      separator_ = start.rest().substr(4, 1);
      start.advance();
    } else if (source_.format == Format::Spaces) {
      separator_ = " \t";
    } else if (source_.format ? source_.format == Format::Tsv
                              : extensionOfTable(source_.name) == "tsv") {
      separator_ = "\t";
    } else {
      separator_ = Rows::likeliestSeparator(start.rest(), source_.format ? ";," : "\t;,");
    }
    return {source_.name, start, separator_, true, SIZE_MAX};
  }

  void takeAllColumns(const Row &first) {
    columns_.resize(width_ = first.width);
    std::iota(columns_.begin(), columns_.end(), 0);
  }

  void numberColumns() {
    Row first;
    if (!Rows(rows_).next(first))
      return;
    if (!source_.format && isTableComment(first.text))
      source_.at(first.line)
          .refuse("this line could be a comment or a row; remove it, or give {} to keep it",
                  source_.formatOption(formatName()));
    takeAllColumns(first);
    if (!sink_.options.columns.empty())
      columns_.clear();
    for (const std::string &name : sink_.options.columns) {
      size_t number = 0;
      if (std::from_chars(name.data(), name.data() + name.size(), number).ptr !=
              name.data() + name.size() ||
          number == 0 || number > width_)
        source_.at(0).refuse("with no header, {} takes a number from 1 to {}, not {}",
                             source_.option("column"), width_, quoteName(name));
      columns_.push_back(number - 1);
    }
  }

  /// The header is the first row that names the columns. Only narrower rows may stand above it.
  void takeTitles() {
    constexpr size_t kMaxTitleRows = 40;
    const std::vector<std::string> &names = sink_.options.columns;
    const Rows top = rows_;
    Row widest;
    for (size_t count = 0; columns_.empty() && count < kMaxTitleRows && rows_.next(titles_);
         ++count) {
      if (titles_.cells.size() <= widest.cells.size())
        continue;
      widest = titles_;
      if (names.empty())
        takeAllColumns(titles_);
      else
        columns_ = namedColumns(titles_, names, source_.at(titles_.line));
    }
    // NumPy saves its header as a comment.
    if (columns_.empty() &&
        Rows(source_.name, Lines(comment_.line(), comment_.number()), separator_, false)
            .next(titles_)) {
      rows_ = top;
      columns_ = namedColumns(titles_, names, source_.at(titles_.line));
    }
    if (columns_.empty() && !names.empty())
      refuseNames(widest);
    width_ = titles_.width;
    sink_.list.header = titles_.text;
    // R's write.table gives no title to the quoted names of the rows.
    if (Row below; !columns_.empty() && Rows(rows_).next(below) && below.width == width_ + 1 &&
                   titles_.cells[0].isQuoted && below.cells[0].isQuoted) {
      ++width_;
      for (size_t &column : columns_)
        ++column;
    }
  }

  /// The first row may hold secrets, but the message is for their owner.
  [[noreturn]] void refuseNames(const Row &row) const {
    std::vector<std::string> titles;
    titles.reserve(row.cells.size());
    for (const Cell &cell : row.cells)
      titles.emplace_back(cell.text.substr(0, kLongerThanAWord));
    source_.at(row.line).refuse(
        "the header has no column {}, but only {}; if there is no header, give {} and the "
        "column's number",
        quoteName(sink_.options.columns[0]), listNames(titles), source_.option("header", "false"));
  }

  [[nodiscard]] std::string_view readCell(const Row &row, size_t column) {
    const Place place = source_.at(row.line, column + 1);
    if (column >= row.width)
      place.refuse("the row ends before this column; the file may be cut short");
    if (column >= row.cells.size())
      return {};
    const Cell &cell = row.cells[column];
    if (holdsAny(trim(cell.text), "\t\r\n"))
      place.refuse("a key cannot hold a tab or a line end");
    const std::string_view text = sink_.vet(cell.unescaped(room_), formatName(), place);
    if (!source_.format && !text.empty() && isMissingKey(text))
      place.refuse("this could be a missing key, which would match the peer's missing ones; remove "
                   "the row, or give {} to take it as it is",
                   source_.formatOption(formatName()));
    return text;
  }

  /// Fails for a row that is no record: a header again, or totals.
  void check(const Row &row) const {
    const Place place = source_.at(row.line);
    if (row.cells.size() > width_)
      place.refuse(
          "the row has {} cells, but the {} has {}; put a cell that holds the separator in quotes",
          row.cells.size(), sink_.list.header ? "header" : "first", width_);
    if (row.text == sink_.list.header || row.text.starts_with("\xef\xbb\xbf"))
      place.refuse("the header stands here again, as where files were joined; remove it");
    if (source_.format || width_ == 1)
      return;
    if ((columns_[0] < row.cells.size() && marksTotal(trim(row.cells[columns_[0]].text))) ||
        (row.width == 1 && holdsAny(row.text.substr(0, 1), "#(")))
      place.refuse("this could be a row of totals or a footer; remove it, or give {} to keep it",
                   source_.formatOption(formatName()));
    for (const Cell &cell : row.cells)
      if (cell.isQuoted && separator_ == "\t" && holdsAny(cell.text, "\r\n") &&
          holdsAny(cell.text, "\t"))
        place.refuse("a quote here could be a stray one that swallows the rows below; remove it, "
                     "or give {} if it opens a cell of several lines",
                     source_.formatOption(formatName()));
  }

  void readRow(const Row &row) {
    check(row);
    key_.clear();
    std::string_view key;
    bool lacksPart = false;
    for (const size_t column : columns_) {
      key = readCell(row, column);
      lacksPart |= key.empty();
      key_.insert(key_.end(), key.begin(), key.end());
      key_.push_back('\t');
    }
    if (key_.size() == columns_.size())
      return;
    if (lacksPart && !source_.format)
      source_.at(row.line).refuse("a cell of the key is empty, so the row would match others that "
                                  "lack it; remove the row, or give {} to take it as it is",
                                  source_.formatOption(formatName()));
    if (columns_.size() > 1 || row.cells[columns_[0]].isQuoted) {
      const std::span<char> kept = sink_.list.keep({key_.data(), key_.size() - 1});
      key = {kept.data(), kept.size()};
    }
    if (sink_.options.keepsRows)
      requireUtf8(row.text, "the row", source_.at(row.line));
    sink_.add(key, row.text, source_.at(row.line));
  }

  ItemSink &sink_;
  const Source &source_;
  std::string_view separator_;
  Lines comment_{""}; ///< The last one above the table.
  Rows rows_;
  Row titles_;
  size_t width_ = 0;
  std::vector<size_t> columns_;
  SecretVector<char> key_;
  SecretVector<char> room_;
};

} // namespace

void readTableItems(ItemSink &sink) { KeyReader(sink).read(); }

} // namespace wavegate::values
