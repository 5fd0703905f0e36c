#include "runtime/values/table.h"

#include "runtime/values/input_limits.h"
#include "runtime/values/lines.h"
#include "runtime/values/scalar.h"
#include "runtime/values/table_cells.h"

#include <numeric>

namespace wavegate::values {
namespace {

/// A header is sought under this many rows of titles.
constexpr size_t kMaxTitleRows = 20;

bool isListOfScalars(const plan::Type &type) {
  return type.kind == plan::Type::Kind::Array && type.parts.front().isScalar() && !isText(type);
}

bool isFlatStruct(const plan::Type &type) {
  return type.kind == plan::Type::Kind::Struct && !type.isTuple && !type.parts.empty() &&
         std::ranges::all_of(
             type.parts, [](const plan::Type &part) { return part.isScalar() || isText(part); });
}

bool takesDigits(const plan::Type &type) {
  using enum plan::Type::Kind;
  return type.kind == Int || type.kind == UInt || type.kind == Boolean;
}

bool holdsOnlyTitles(const Row &row) {
  return std::ranges::all_of(row.cells,
                             [](const Cell &cell) { return cell.text.empty() || isTitle(cell); }) &&
         !row.cells.back().text.empty();
}

bool hasMember(const plan::Type &type, std::string_view name) {
  return type.kind == plan::Type::Kind::Enum &&
         std::ranges::any_of(type.names,
                             [&](std::string_view member) { return isSameName(member, name); });
}

/// Whether a row has a number, a missing value or a member of one of the record's enums.
bool holdsAValue(const Row &row, const plan::Type &record) {
  return !holdsOnlyTitles(row) || std::ranges::any_of(row.cells, [&](const Cell &cell) {
    return std::ranges::any_of(record.parts,
                               [&](const plan::Type &part) { return hasMember(part, cell.text); });
  });
}

/// As pandas writes for columns without names: an empty corner, and then 0, 1, 2 and so on.
bool numbersTheColumns(const Row &row) {
  for (size_t i = 1; i < row.cells.size(); ++i)
    if (row.cells[i].text != std::to_string(i - 1))
      return false;
  return row.cells.size() > 1 && row.cells[0].text.empty();
}

class TableWalker {
public:
  TableWalker(const Source &source, const plan::Field &field, Visitor &visitor)
      : field_(field), visitor_(visitor), top_(source.name), cells_(top_, visitor), data_(source) {}

  void walkList() {
    const plan::Type &element = field_.type.parts.front();
    skipTitles(element);
    const int64_t rows = countRows();
    const std::optional<size_t> named = columnNamed(field_.name);
    Row row;
    if (rows == 1 && header_.cells.empty()) {
      data_.next(row);
      return walkRow(row, field_.type);
    }
    const size_t column = named.value_or(firstColumn());
    visitor_.array(field_.type, rows, top_);
    while (data_.next(row)) {
      if (!named && std::max(row.cells.size(), header_.cells.size()) > column + 1)
        refuse(row, fmt::format("there are several columns, but the program takes one list; "
                                "keep one column, or head it \"{}\"",
                                field_.name));
      checkAgainstHeader(row, {&column, 1});
      cells_.visit(row, column, element);
    }
  }

  void walkMatrix() {
    const plan::Type &rowType = field_.type.parts.front();
    skipTitles(rowType.parts.front());
    visitor_.array(field_.type, countRows(), top_);
    for (Row row; data_.next(row);)
      walkRow(row, rowType);
  }

  void walkRecords(const plan::Type &record) {
    const std::vector<size_t> columns = findColumns(record);
    const int64_t rows = countRows();
    if (&record != &field_.type)
      visitor_.array(field_.type, rows, top_);
    else if (rows != 1)
      top_.refuse(fmt::format("the program takes one row of values, but there are {}", rows));
    for (Row row; data_.next(row);) {
      if (header_.cells.empty() && row.cells.size() > columns.size())
        refuse(row, fmt::format("the row has {} cells for {} fields; add a header that names {}",
                                row.cells.size(), columns.size(), listNames(record.names)));
      checkAgainstHeader(row, columns);
      for (size_t i = 0; i < columns.size(); ++i)
        cells_.visit(row, columns[i], record.parts[i]);
    }
  }

private:
  [[noreturn]] void refuse(const Row &row, std::string_view reason) const {
    top_.cell(row.line, 0).refuse(reason);
  }

  [[noreturn]] void refuseLength(const Row &row) const {
    refuse(row, fmt::format("the row has {} cells, but the header has {}", row.cells.size(),
                            header_.cells.size()));
  }

  [[nodiscard]] int64_t countRows() const {
    RowReader reader = data_;
    int64_t rows = 0;
    for (Row row; reader.next(row);)
      ++rows;
    return rows;
  }

  /// R and pandas label the rows in a first column that has no title.
  [[nodiscard]] size_t firstColumn() const {
    return !header_.cells.empty() && header_.cells[0].text.empty();
  }

  [[nodiscard]] std::optional<size_t> columnNamed(std::string_view name) const {
    const auto isExact = [&](const Cell &cell) { return cell.text == name; };
    const bool hasExact = std::ranges::any_of(header_.cells, isExact);
    std::optional<size_t> found;
    for (size_t i = 0; i < header_.cells.size(); ++i) {
      const Cell &cell = header_.cells[i];
      const std::string_view title = trim(cell.text.substr(i == 0 && cell.text.starts_with('#')));
      if (hasExact ? !isExact(cell) : !isSameName(title, name))
        continue;
      if (found)
        refuse(header_, fmt::format("two columns are headed \"{}\"", name));
      found = i;
    }
    return found;
  }

  [[nodiscard]] bool namesField(const Row &row) const {
    return std::ranges::any_of(
        row.cells, [&](const Cell &cell) { return isSameName(cell.text, field_.name); });
  }

  /// Where the values are words too, another word than the field's name may be a misspelt value.
  [[nodiscard]] bool isHeader(const Row &row, const plan::Type &scalar) const {
    if (takesDigits(scalar))
      return holdsOnlyTitles(row) || numbersTheColumns(row);
    return namesField(row) && !hasMember(scalar, field_.name);
  }

  /// Moves past a header and the titles above it. Below the first row, words could be a mistyped
  /// value, so they are the header only if they name the field or have more cells than all above.
  void skipTitles(const plan::Type &scalar) {
    RowReader ahead = data_;
    Row row;
    for (size_t count = 0;
         count < kMaxTitleRows && !namesField(header_) && ahead.next(row) && isHeader(row, scalar);
         ++count) {
      if (namesField(row) || row.cells.size() > header_.cells.size()) {
        header_ = row;
        data_ = ahead;
      }
    }
    if (ahead = data_; !ahead.next(row))
      top_.refuse("expected a JSON list, or a CSV or TSV table with a row of values");
    if (row.followsGap && isHeader(row, scalar))
      refuse(row, fmt::format("this could be a header or a wrong value, as line {} has words too; "
                              "remove the title, or correct the value",
                              header_.line));
  }

  /// The column of each field, or none if the header names no field. Fails if it names only some.
  [[nodiscard]] std::vector<size_t> namedColumns(const plan::Type &record) const {
    std::vector<size_t> columns;
    for (const std::string &name : record.names)
      if (const std::optional<size_t> column = columnNamed(name))
        columns.push_back(*column);
    for (const std::string &name : record.names)
      if (!columns.empty() && !columnNamed(name))
        refuse(header_, fmt::format("the header has no column \"{}\"", name));
    return columns;
  }

  /// Of each field: those that a header names, or else the first ones in order.
  std::vector<size_t> findColumns(const plan::Type &record) {
    RowReader ahead = data_;
    std::optional<Row> title;
    std::optional<Row> stray;
    for (size_t count = 0; count < kMaxTitleRows && ahead.next(header_); ++count) {
      if (std::vector<size_t> columns = namedColumns(record); !columns.empty()) {
        if (stray)
          refuse(*stray, fmt::format("this could be a title or a row of values; remove it, or move "
                                     "it below the header on line {}",
                                     header_.line));
        data_ = ahead;
        return columns;
      }
      // A row that could be data is never dropped as a title.
      const bool mayBeData = header_.cells.size() >= record.names.size();
      const bool hasNumbers = std::ranges::any_of(record.parts, takesDigits);
      if (mayBeData && hasNumbers && !holdsOnlyTitles(header_))
        break;
      if (!stray && holdsAValue(header_, record))
        stray = header_;
      if (!title)
        title = header_;
      if (mayBeData && !hasNumbers)
        break;
    }
    header_ = data_.lastComment();
    if (std::vector<size_t> columns = namedColumns(record); !columns.empty())
      return columns;
    if (title)
      refuse(*title,
             fmt::format("expected JSON, or a table with the columns {}", listNames(record.names)));
    header_ = {};
    std::vector<size_t> columns(record.names.size());
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  }

  /// The other columns are ignored, but not if they show that the row is wrong.
  void checkAgainstHeader(const Row &row, std::span<const size_t> columns) const {
    if (header_.cells.empty())
      return;
    if (row.cells.size() > header_.cells.size())
      refuseLength(row);
    for (size_t i = 0; i < row.cells.size(); ++i)
      if (std::ranges::find(columns, i) == columns.end())
        refuseSummary(row, i);
  }

  void refuseSummary(const Row &row, size_t column) const {
    const std::string_view text = trim(row.cells[column].text);
    const std::string_view label = trim(text.substr(0, text.find_first_of(":(=")));
    for (const std::string_view word :
         {"total", "totals", "grand total", "subtotal", "sum", "average", "mean"})
      if (isSameName(label, word))
        refuse(row, "this looks like a row of totals; remove it, or remove the column of labels");
  }

  void walkRow(const Row &row, const plan::Type &list) {
    const size_t first = firstColumn();
    // A title of one cell says nothing about the columns.
    if (header_.cells.size() > 1 && row.cells.size() != header_.cells.size())
      refuseLength(row);
    if (first != 0)
      refuseSummary(row, 0);
    visitor_.array(list, std::ssize(row.cells) - first, top_.cell(row.line, 0));
    for (size_t column = first; column < row.cells.size(); ++column)
      cells_.visit(row, column, list.parts.front());
  }

  const plan::Field &field_;
  Visitor &visitor_;
  Place top_;
  CellWalker cells_;
  RowReader data_; // At the first row of values, once the header is found.
  Row header_;     // With no cells if there is none.
};

} // namespace

bool suitsTable(const plan::Type &type) {
  return isFlatStruct(type) || isListOfScalars(type) ||
         (type.kind == plan::Type::Kind::Array &&
          (isFlatStruct(type.parts.front()) || isListOfScalars(type.parts.front())));
}

void walkTable(const Source &source, const plan::Field &field, Visitor &visitor) {
  refuseRecordOption(source);
  if (source.text().size() > kMaxJsonBytes)
    fail(Fault::Input, "{} is larger than the limit of {} MiB for a table", source.name,
         kMaxJsonBytes >> 20);
  TableWalker walker(source, field, visitor);
  if (isFlatStruct(field.type))
    walker.walkRecords(field.type);
  else if (isFlatStruct(field.type.parts.front()))
    walker.walkRecords(field.type.parts.front());
  else if (isListOfScalars(field.type))
    walker.walkList();
  else
    walker.walkMatrix();
}

} // namespace wavegate::values
