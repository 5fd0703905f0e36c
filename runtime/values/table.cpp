#include "runtime/values/integer.h"
#include "runtime/values/readers.h"
#include "runtime/values/rows.h"

namespace wavegate::values {
namespace {

constexpr std::string_view kSpaces = " \t";

/// Whether the type is a list or a struct whose parts are cells.
bool isRowType(const Type &type) {
  return !fitsCell(type) && !type.isTuple && !type.parts.empty() &&
         std::ranges::all_of(type.parts, fitsCell);
}

/// A spreadsheet's errors, such as #N/A and ####, and labels such as #1 are not comments.
bool isTableComment(std::string_view line) {
  return line == "#" || line.starts_with("# ") ||
         (line.starts_with("##") && line.find_first_not_of('#') != std::string_view::npos);
}

bool marksTotal(std::string_view text) {
  return !text.empty() && isLetter(text[0]) &&
         isAnyName(trim(text.substr(0, text.find_first_of(":(="))),
                   {"total", "totals", "grand total", "subtotal", "sum", "average", "mean"});
}

bool isThousands(const Cell &cell) {
  return !cell.isQuoted && cell.text.size() == 3 && consistsOf(cell.text, isDigit);
}

class TableReader {
public:
  TableReader(const Source &source, const plan::Field &field, Sink &sink)
      : source_(source), field_(field), sink_(sink),
        unit_(isRowType(field.type) ? field.type : field.type.parts[0]), rows_(open()),
        header_(takeHeader(source, rows_, comment_, unit_, field)) {}

  [[nodiscard]] bool isUsual() const {
    return header_.isUsual && hasUsualCells_ && (doubtfulComment_ == 0 || !header_.columns.empty());
  }

  void read() {
    if (doubtfulComment_ != 0 && header_.columns.empty() && header_.labels == 0 &&
        source_.options.header != false)
      source_.at(doubtfulComment_)
          .refuse("this line could be a comment or values; remove it, or give {} to keep it",
                  source_.option("header", "false"));
    Row row;
    int64_t count = 0;
    for (Rows rows = rows_; rows.next(row); ++count)
      check(row, count == 0);
    const bool isList = !isStruct_ && &unit_ == &field_.type;
    const bool isOneRow = isList && count == 1 && (header_.width == 0 || header_.isNumbered);
    if (count == 0 && !isStruct_)
      source_.at(0).refuse("expected a JSON list, or a table with a row of values");
    if (field_.type.kind == Kind::Struct && count != 1)
      source_.at(0).refuse("the program takes one row of values, but there are {}", count);
    if (field_.type.kind == Kind::Array && !isOneRow)
      sink_.array(field_.type, count, source_.at(0));
    mayBeHeader_ = header_.width == 0 && !source_.options.header && count > 1;
    for (; rows_.next(row); mayBeHeader_ = false)
      isStruct_ || (isList && !isOneRow) ? readColumns(row) : readWhole(row, isOneRow);
  }

private:
  [[nodiscard]] Place at(const Row &row) const { return source_.at(row.line); }

  /// Whether a line that starts as a comment does could be a row whose first text starts with '#'.
  [[nodiscard]] bool mayBeValues(std::string_view comment) const {
    const Type &first = unit_.parts[0];
    return (isText(first) || first.kind == Kind::Char) &&
           (unit_.parts.size() == 1 || holdsAny(comment, "\t;,"));
  }

  /// Finds the separator, and the last of the comments above the table.
  Rows open() {
    const bool isRaw = source_.format == Format::Lines && isOneText_;
    Lines start = source_.lines();
    Lines comment("");
    for (Lines lines = start; !isRaw && isTableComment(lines.skip().line()); start = lines) {
      if (lines.number() - source_.firstLine > kMaxCommentLines)
        source_.at(0).refuse("the table has more than the limit of {} lines of comments",
                             kMaxCommentLines);
      if (doubtfulComment_ == 0 && mayBeValues(lines.line()))
        doubtfulComment_ = lines.number();
      if (doubtfulComment_ != 0 && source_.options.header == false)
        break;
      comment = Lines(lines.line().substr(1), lines.number());
      // A line of tabs is not blank, but a row of empty cells.
      while (!lines.advance().done() && lines.line().empty() &&
             !holdsAny(lines.untrimmed(), "\t")) {
      }
    }
    if (Lines hint = Lines(start).skip();
        !isRaw && hint.rest().starts_with("sep=") && hint.untrimmed().size() == 5) {
      separator_ = hint.rest().substr(4, 1);
      start = hint.advance();
    } else {
      const std::string_view text =
          start.rest().substr(0, start.rest().find_last_not_of(" \r\n") + 1);
      separator_ = separatorOf(text);
      hasUsualCells_ = !isRaw && (!source_.format || separator_ == usualSeparator(text));
    }
    // NumPy saves its header as a comment, whose quotes need not close.
    Rows(source_.name, comment, separator_ == kSpaces ? " \t,;" : separator_, false).next(comment_);
    return {source_.name, start, separator_, !isRaw};
  }

  [[nodiscard]] std::string_view separatorOf(std::string_view text) const {
    if (const auto format = source_.format)
      return format == Format::Csv      ? Rows::likeliestSeparator(text, ";,")
             : format == Format::Tsv    ? "\t"
             : format == Format::Spaces ? kSpaces
                                        : "";
    if (isOneText_ && text.starts_with('"') && holdsAny(text, "\\"))
      source_.at(0).refuse("a backslash is an escape in JSON and a letter in CSV; give "
                           "{} or {}",
                           source_.formatOption("jsonl"), source_.formatOption("csv"));
    return usualSeparator(text);
  }

  [[nodiscard]] std::string_view usualSeparator(std::string_view text) const {
    const std::string_view found = Rows::likeliestSeparator(text, "\t;,");
    const size_t space = text.find(isOneText_ ? "\" \"" : " ", text.find_last_of("\r\n") + 1);
    return found.empty() && space != std::string_view::npos ? kSpaces : found;
  }

  /// The option that takes the table with the separator that was found.
  [[nodiscard]] std::string formatOption() const {
    return source_.formatOption(separator_ == "\t"      ? "tsv"
                                : separator_ == kSpaces ? "spaces"
                                                        : "csv");
  }

  /// Fails for a row that shows that a value was lost, added or moved.
  void check(const Row &row, bool isFirst) const {
    const Place place = at(row);
    const size_t width = row.cells.size();
    const bool blanksCount = std::max(header_.width, width) == 1 &&
                             source_.format != Format::Lines && source_.format != Format::Spaces;
    const size_t emptyLine = blanksCount ? row.blankLine : row.emptyCellsLine;
    // A spreadsheet leaves empty rows below a title of one cell.
    if (emptyLine != 0 && (blanksCount || header_.width != 1 || !isFirst))
      source_.at(emptyLine).refuse(
          "this empty row could be a missing value or nothing; fill it in, or {}",
          separator_.empty() ? "give " + source_.formatOption("lines") + " to skip it"
                             : "remove it");
    // Between spaces, any cell may be the missing one. A title of one cell counts no columns.
    const bool mayBeShort = separator_ != kSpaces && (isStruct_ || !header_.columns.empty());
    if ((header_.width > 1 || !header_.columns.empty()) &&
        (width > header_.width || (width < header_.width && !mayBeShort)))
      place.refuse("the row has {} cells, but the header has {}", width, header_.width);
    // In a first row that is no header, a later cell may still be a title.
    for (size_t i = 0; width > 1 && i < (isFirst && header_.width == 0 ? 1 : width); ++i)
      if (marksTotal(trim(row.cells[i].text)))
        refuseTotal(i, place);
  }

  /// Only a text that stands beside numbers could be a label as well as a value.
  void refuseTotal(size_t column, const Place &place) const {
    bool isRead = !isStruct_ && header_.columns.empty() && column >= header_.labels;
    for (size_t part = 0; part < unit_.parts.size(); ++part) {
      isRead |= columnOf(part) == column;
      if (columnOf(part) == column && isText(unit_.parts[part]) && !source_.format &&
          std::ranges::any_of(unit_.parts, takesDigits))
        place.refuse("this could be a row of totals or of values; remove it, or give {} to keep it",
                     formatOption());
    }
    if (!isRead)
      place.refuse("this looks like a row of totals; remove it, or remove the column of labels");
  }

  [[nodiscard]] size_t columnOf(size_t part) const {
    return header_.columns.empty() ? header_.labels + part : header_.columns[part];
  }

  /// Fails if the cell and the next could be one number, with at most `digits` digits in front.
  void refuseGroups(const Row &row, size_t column, size_t digits) const {
    const std::string_view lead =
        row.cells[column].text.substr(row.cells[column].text.starts_with('-'));
    if (!source_.format && (separator_ == "," || separator_ == kSpaces) &&
        consistsOf(lead, isDigit) && lead.size() <= digits && lead[0] != '0')
      at(row).refuse(
          "a '{}' here could mark thousands or part cells; save plain digits, or give {}",
          separator_[0], formatOption());
  }

  void readColumns(const Row &row) {
    const size_t width = std::max(row.cells.size(), header_.width) - header_.labels;
    if (header_.columns.empty() && width > unit_.parts.size())
      at(row).refuse(
          "there are {} columns, but the program takes {}; remove the others, or add a header that "
          "names {}{}",
          width, unit_.parts.size(), isStruct_ ? listNames(unit_.names) : quoteName(field_.name),
          isOneText_ ? ", or give " + source_.formatOption("lines") + " if each line is one text"
                     : "");
    for (size_t i = 0; i < unit_.parts.size(); ++i)
      readCell(row, columnOf(i), unit_.parts[i]);
  }

  void readWhole(const Row &row, bool isOnlyRow) {
    const size_t first = std::min(header_.labels, row.cells.size());
    if (isOnlyRow && row.cells.size() > 1 && header_.width == 0) {
      if (isOneText_ && !source_.format)
        at(row).refuse("this could be one text or several; give {} or {}",
                       source_.formatOption("lines"), formatOption());
      if (std::all_of(row.cells.begin() + 1, row.cells.end(), isThousands))
        refuseGroups(row, 0, 2);
    }
    // Only a header tells how many values a row should have.
    if (row.hasEmptyEnd && header_.width <= 1 && separator_ != kSpaces && !source_.format)
      source_.at(row.line, row.cells.size() + 1)
          .refuse("this empty cell could be a missing value or nothing; fill it in, or give {} to "
                  "skip it",
                  formatOption());
    sink_.array(unit_, std::ssize(row.cells) - first, at(row));
    for (size_t column = first; column < row.cells.size(); ++column)
      readCell(row, column, unit_.parts[0]);
  }

  void readCell(const Row &row, size_t column, const Type &type) try {
    const Cell cell = column < row.cells.size() ? row.cells[column] : Cell();
    const Place place = source_.at(row.line, column + 1);
    const bool isNumber = takesDigits(type);
    std::string_view text =
        isNumber || !type.names.empty() ? trim(cell.text) : cell.unescaped(room_);
    if (isText(type) && !source_.format &&
        (text.empty() || (!cell.isQuoted && (text == "NA" || text == "#N/A"))))
      place.refuse("this could be a missing value or a text; fill it in, or give {}",
                   formatOption());
    if (isText(type))
      return sink_.string(type, text, place);
    if (isNumber ? marksMissing(text) : text.empty())
      place.refuse("the value is missing; fill it in, or remove its row");
    if (isNumber && column > 0 && isThousands(cell) && text[0] == '0')
      refuseGroups(row, column - 1, 3);
    sink_.cell(type, text, place);
  } catch (const Error &error) {
    fail(error.fault(), "{}{}", error.what(),
         mayBeHeader_ ? "; if this row is a header, give " + source_.option("header", "true") : "");
  }

  const Source &source_;
  const plan::Field &field_;
  Sink &sink_;
  const Type &unit_; ///< The struct or the list whose parts are cells.
  bool isStruct_ = unit_.kind == Kind::Struct;
  bool isOneText_ = unit_.parts.size() == 1 && isText(unit_.parts[0]);
  std::string_view separator_;
  bool hasUsualCells_ = true;
  size_t doubtfulComment_ = 0; ///< The line of the first comment that mayBeValues(), or 0.
  Row comment_;
  Rows rows_; ///< At the first row of values, once the header is taken.
  Header header_;
  bool mayBeHeader_ = false; ///< Of the row that is being read.
  SecretVector<char> room_;
};

} // namespace

bool suitsTable(const Type &type) {
  return isRowType(type) || (type.kind == Kind::Array && isRowType(type.parts[0]));
}

void readTable(const Source &source, Format /*format*/, const plan::Field &field, Sink &sink) {
  TableReader(source, field, sink).read();
}

bool isUsualTable(const Source &source, const plan::Field &field) {
  Sink unused({});
  return TableReader(source, field, unused).isUsual();
}

} // namespace wavegate::values
