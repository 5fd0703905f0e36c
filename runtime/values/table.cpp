#include "runtime/values/cells.h"
#include "runtime/values/readers.h"
#include "runtime/values/rows.h"

namespace wavegate::values {
namespace {

constexpr std::string_view kSpaces = " \t";

/// Whether the type is a list or a struct whose parts are cells.
bool isRowType(const Type &type) {
  return !fitsCell(type) && !type.isTuple && type.form != Form::Optional && !type.parts.empty() &&
         std::ranges::all_of(partsOf(type), fitsCell);
}

bool isOptional(const Type &type) { return type.form == Form::Optional; }

bool isThousands(const Cell &cell) {
  return !cell.isQuoted && cell.text.size() == 3 && consistsOf(cell.text, isDigit);
}

class TableReader {
public:
  TableReader(const Source &source, const plan::Field &field, Sink &sink)
      : source_(source), field_(field), sink_(sink),
        unit_(isRowType(field.type) ? field.type : elementOf(field.type)), rows_(open()),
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
    for (Rows rows = rows_; rows.next(row); ++count) {
      check(row, count == 0);
      noteMarks(row);
    }
    if (row.emptyCellsLine != 0 && std::ranges::all_of(parts_, isOptional))
      source_.at(row.emptyCellsLine)
          .refuse(
              "this empty row could be missing values or nothing; write NA in it, or remove it");
    const bool isList = !isStruct_ && &unit_ == &field_.type;
    const bool isOneRow = isList && count == 1 && (header_.width == 0 || header_.isNumbered);
    if (count == 0 && !isStruct_ && (field_.type.form != Form::Bounded || header_.columns.empty()))
      source_.at(0).refuse("expected a JSON list, or a table with a row of values");
    if (isStruct(field_.type) && count != 1)
      source_.at(0).refuse("the program takes one row of values, but there are {}", count);
    const bool listsRows = !isStruct(field_.type) && !isOneRow;
    if (listsRows)
      sink_.array(field_.type, count, source_.at(0));
    mayBeHeader_ = header_.width == 0 && !source_.options.header && count > 1;
    for (; rows_.next(row); mayBeHeader_ = false)
      isStruct_ || (isList && !isOneRow) ? readColumns(row) : readWhole(row, isOneRow);
    if (listsRows)
      sink_.endArray(field_.type, count);
  }

private:
  [[nodiscard]] Place at(const Row &row) const { return source_.at(row.line); }

  /// Whether a line that starts as a comment does could be a row whose first text starts with '#'.
  [[nodiscard]] bool mayBeValues(std::string_view comment) const {
    const Type &first = parts_[0];
    return (takesWords(first) || valueOf(first).kind == Kind::Char) &&
           (parts_.size() == 1 || holdsAny(comment, "\t;,"));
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
    const Lines top = Lines(text).skip();
    const std::string_view name = isStruct_ ? unit_.names[0] : field_.name;
    // Below the title of one column, a comma marks decimals.
    if (found == "," && isOneFraction_ && isAnyName(top.line(), {name}))
      return "";
    if (found.empty() && isOneText_ && isStruct_ && !source_.format)
      refuseSpacedColumns(top, name);
    const size_t space = text.find(isOneText_ ? "\" \"" : " ", text.find_last_of("\r\n") + 1);
    return found.empty() && space != std::string_view::npos ? kSpaces : found;
  }

  /// Fails if the first two lines could have one cell each, or several with one headed `name`.
  void refuseSpacedColumns(Lines lines, std::string_view name) const {
    Row titles;
    if (const std::string_view line = lines.line();
        holdsAny(line, "\"") || isAnyName(line, {name}) ||
        !holdsAny(lines.advance().skip().line(), " ") ||
        !Rows(source_.name, Lines(line), kSpaces).next(titles))
      return;
    for (const Cell &title : titles.cells)
      if (isAnyName(title.text, {name}))
        source_.at(0).refuse("a space could part cells or lie within one; give {} or {}",
                             source_.formatOption("spaces"), source_.formatOption("lines"));
  }

  /// The option that takes the table with the separator that was found.
  [[nodiscard]] std::string formatOption() const { return source_.formatOption(formatName()); }
  [[nodiscard]] std::string_view formatName() const {
    return separator_ == "\t" ? "tsv" : separator_ == kSpaces ? "spaces" : "csv";
  }

  /// Empty cells at the end count where they are missing values of a list, below their titles.
  [[nodiscard]] size_t widthOf(const Row &row) const {
    const bool countsEmpty = !isStruct_ && isOptional(parts_[0]);
    return std::max(row.cells.size(), countsEmpty ? std::min(row.width, header_.width) : 0);
  }

  void noteMarks(const Row &row) {
    const bool isWhole = !isStruct_ && header_.columns.empty();
    for (size_t i = 0; i < (isWhole ? row.cells.size() : parts_.size()); ++i)
      if (takesFraction(parts_[isWhole ? 0 : i]) && columnOf(i) < row.cells.size())
        marks_.note(trim(row.cells[columnOf(i)].text));
  }

  /// Fails for a row that shows that a value was lost, added or moved.
  void check(const Row &row, bool isFirst) const {
    const Place place = at(row);
    const size_t width = widthOf(row);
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
    const bool mayBeShort =
        separator_ != kSpaces && (isStruct_ || !header_.columns.empty() ||
                                  (unit_.form == Form::Bounded && &unit_ != &field_.type));
    if ((header_.width > 1 || !header_.columns.empty()) &&
        (width > header_.width || (width < header_.width && !mayBeShort)))
      place.refuse("the row has {} cells, but the header has {}{}", width, header_.width,
                   commaAdvice(row));
    // In a first row that is no header, a later cell may still be a title.
    for (size_t i = 0; width > 1 && i < (isFirst && header_.width == 0 ? 1 : row.cells.size()); ++i)
      if (marksTotal(trim(row.cells[i].text)))
        refuseTotal(i, place);
  }

  /// Empty unless the row could be one number with a decimal comma.
  [[nodiscard]] std::string commaAdvice(const Row &row) const {
    const bool mayBeOne = isOneFraction_ && separator_ == "," && row.cells.size() == 2 &&
                          !holdsAny(row.cells[0].text, ".") && !holdsAny(row.cells[1].text, ".");
    return mayBeOne ? "; if the comma marks decimals, give " + source_.formatOption("lines") : "";
  }

  /// Only a text that stands beside numbers could be a label as well as a value.
  void refuseTotal(size_t column, const Place &place) const {
    bool isRead = !isStruct_ && header_.columns.empty() && column >= header_.labels;
    for (size_t part = 0; part < parts_.size(); ++part) {
      isRead |= columnOf(part) == column;
      if (columnOf(part) == column && takesWords(parts_[part]) && !source_.format &&
          std::ranges::any_of(parts_, takesDigits))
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
    if (header_.columns.empty() && width > parts_.size())
      at(row).refuse(
          "there are {} columns, but the program takes {}; remove the others, or add a header that "
          "names {}{}",
          width, parts_.size(), isStruct_ ? listNames(unit_.names) : quoteName(field_.name),
          isOneText_ ? ", or give " + source_.formatOption("lines") + " if each line is one text"
                     : commaAdvice(row));
    for (size_t i = 0; i < parts_.size(); ++i)
      readCell(row, columnOf(i), parts_[i]);
  }

  void readWhole(const Row &row, bool isOnlyRow) {
    const size_t first = std::min(header_.labels, row.cells.size());
    if (isOnlyRow && row.cells.size() > 1 && header_.width == 0) {
      if (isOneText_ && !source_.format)
        at(row).refuse("this could be one text or several; give {} or {}",
                       source_.formatOption("lines"), formatOption());
      if (const std::string advice = commaAdvice(row); !advice.empty() && !source_.format)
        at(row).refuse("this could be one number or two; for two, give {}{}", formatOption(),
                       advice);
      if (std::all_of(row.cells.begin() + 1, row.cells.end(), isThousands))
        refuseGroups(row, 0, 2);
    }
    // Only a header tells how many values a row should have.
    if (row.cells.size() < row.width && header_.width <= 1 && separator_ != kSpaces &&
        !source_.format)
      source_.at(row.line, row.cells.size() + 1)
          .refuse("this empty cell could be a missing value or nothing; fill it in, or give {} to "
                  "skip it",
                  formatOption());
    const size_t end = widthOf(row);
    sink_.array(unit_, static_cast<int64_t>(end - first), at(row));
    for (size_t column = first; column < end; ++column)
      readCell(row, column, parts_[0]);
    sink_.endArray(unit_, static_cast<int64_t>(end - first));
  }

  void readCell(const Row &row, size_t column, const Type &type) try {
    const Cell cell = column < row.cells.size() ? row.cells[column] : Cell();
    const Place place = source_.at(row.line, column + 1);
    const bool isNumber = takesDigits(type);
    const std::string_view text =
        isNumber || valueOf(type).kind == Kind::Enum ? trim(cell.text) : cell.unescaped(room_);
    if (isOptional(type) && column >= row.width)
      place.refuse(
          "the row ends before this column; for a missing value, write NA or leave an empty cell");
    if (isAbsent(text, cell.isQuoted, type, place))
      return sink_.cell(type, std::nullopt, place);
    if (isNumber && column > 0 && isThousands(cell) && text[0] == '0')
      refuseGroups(row, column - 1, 3);
    if (valueOf(type).form == Form::Digest)
      vetKey(text, source_, formatName(), place);
    sink_.cell(type, takesFraction(type) ? withPoint(text, place) : text, place);
  } catch (const Error &error) {
    fail(error.fault(), "{}{}", error.what(),
         mayBeHeader_ ? "; if this row is a header, give " + source_.option("header", "true") : "");
  }

  /// Whether a cell's value is missing. Fails if that is in doubt.
  [[nodiscard]] bool isAbsent(std::string_view text, bool isQuoted, const Type &type,
                              const Place &place) const {
    if (type.form == Form::Plain && takesDigits(type))
      return marksMissing(text);
    if (!isOptional(type) && !takesWords(type) && !takesDigits(type))
      return text.empty();
    const bool mayBeMissing = isText(type)
                                  ? text.empty() || (!isQuoted && (text == "NA" || text == "#N/A"))
                                  : isMissing(text, type);
    // R puts only texts in quotes, but other programs put every cell in them.
    const bool mayBeText = isText(type) || (takesWords(type) && isQuoted && !trim(text).empty());
    if (mayBeMissing && mayBeText && !source_.format)
      place.refuse("this could be a missing value or a text; fill it in, or give {}",
                   formatOption());
    return mayBeMissing && !mayBeText;
  }

  [[nodiscard]] std::string_view withPoint(std::string_view number, const Place &place) {
    // Semicolons part the cells where a comma marks decimals.
    const auto pointed = marks_.withPoint(number, separator_ == ";" && !source_.format, room_);
    if (!pointed)
      place.refuse("the '{}' could mark thousands or decimals; save the table with decimal points, "
                   "commas or tabs between cells, and no groups",
                   number[number.find_first_of(".,")]);
    return *pointed;
  }

  const Source &source_;
  const plan::Field &field_;
  Sink &sink_;
  const Type &unit_; ///< The struct or the list whose parts are cells.
  std::span<const Type> parts_ = partsOf(unit_);
  bool isStruct_ = isStruct(unit_);
  bool isOneText_ = parts_.size() == 1 && takesWords(parts_[0]);
  bool isOneFraction_ = parts_.size() == 1 && takesFraction(parts_[0]);
  std::string_view separator_;
  bool hasUsualCells_ = true;
  size_t doubtfulComment_ = 0; ///< The line of the first comment that mayBeValues(), or 0.
  Row comment_;
  Rows rows_; ///< At the first row of values, once the header is taken.
  Header header_;
  bool mayBeHeader_ = false; ///< Of the row that is being read.
  DecimalMarks marks_;
  SecretVector<char> room_;
};

} // namespace

bool suitsTable(const Type &type) {
  return isRowType(type) || (isList(type) && isRowType(elementOf(type)));
}

void readTable(const Source &source, Format /*format*/, const plan::Field &field, Sink &sink) {
  TableReader(source, field, sink).read();
}

bool isUsualTable(const Source &source, const plan::Field &field) {
  Sink unused({});
  return TableReader(source, field, unused).isUsual();
}

} // namespace wavegate::values
