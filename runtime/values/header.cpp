#include "runtime/values/rows.h"

namespace wavegate::values {
namespace {

bool hasDigit(const Cell &cell) { return std::ranges::any_of(cell.text, isDigit); }

bool hasLetter(std::string_view text) {
  return std::ranges::any_of(text, [](uint8_t c) { return isLetter(c) || c >= 0x80; });
}

/// Whether each cell is empty or a name, and not a number, a truth value or a missing value.
bool isTitles(const Row &row) {
  return !row.cells.back().text.empty() && std::ranges::all_of(row.cells, [](const Cell &cell) {
    const std::string_view text = trim(cell.text);
    if (marksMissing(text) || isAnyName(text, {"true", "false", "yes", "no"}))
      return text.empty();
    // Outside ASCII it may be a word, but not if it is made of full-width digits.
    return isLetter(text[0]) || text == "...1" ||
           (hasLetter(text) && text[0] != '<' && !text.starts_with("\xef\xbc") &&
            (!hasDigit(cell) || text[0] == '_'));
  });
}

/// Whether a row starts with an address, or with a digit, or has no letter there.
bool isNoTitle(const Row &row) {
  const std::string_view text = row.cells[0].text;
  return !hasLetter(text) || isDigit(text[0]) || holdsAny(text, "@");
}

/// Whether the cells are `stem` with 0, 1, 2 and so on, or, unless it is empty, with 1, 2, 3.
bool numbersColumns(std::span<const Cell> cells, std::string_view stem) {
  size_t number = !stem.empty() && cells[0].text.ends_with('1');
  return !cells.empty() && std::ranges::all_of(cells, [&](const Cell &cell) {
    return cell.text == fmt::format("{}{}", stem, number++);
  });
}

bool isTitleOf(const Cell &cell, std::string_view name) {
  return isAnyName(trim(cell.text.substr(cell.text.starts_with('#'))), {name});
}

/// Whether a row is a header, if that is certain. One that is not must then read as values.
std::optional<bool> isHeader(const Row &row, const Row &below, const Header &header,
                             const Type &unit) {
  const Type &type = partsOf(unit)[0];
  const bool isNamed = !header.columns.empty();
  const bool hasNumbers = std::ranges::any_of(partsOf(unit), takesDigits);
  // Numbers head the columns from pandas, and, in quotes that the values lack, from R.
  const bool isNumbered =
      !below.cells.empty() &&
      (header.isNumbered || (hasNumbers && row.cells.back().isQuoted &&
                             !below.cells.back().isQuoted && !isTitles(row) && !isStruct(unit)));
  if (isNumbered)
    return header.labels > 0 ? std::optional(true) : std::nullopt;
  if (isStruct(unit))
    return isNamed || hasNumbers ? std::optional(isNamed) : std::nullopt;
  if (header.labels > 0)
    return isTitles(row) && !below.cells.empty();
  const std::string_view first = row.cells[0].text;
  const bool isSeries =
      row.cells.size() > 1 && numbersColumns(row.cells, first.substr(0, first.size() - 1));
  if (hasNumbers)
    return isTitles(row) && (isNamed || isSeries || row.cells.size() < below.cells.size() ||
                             !std::ranges::all_of(row.cells, hasDigit));
  if (!takesWords(type))
    return isNamed && !isMember(row.cells[header.columns[0]].text, type);
  // Any word may be a text or its title, even the field's name, unless that picks a column.
  if (isNamed && row.cells.size() > 1 && !below.cells.empty())
    return true;
  return isNoTitle(row) && (below.cells.empty() || isNoTitle(below)) ? std::optional(false)
                                                                     : std::nullopt;
}

} // namespace

bool isTableComment(std::string_view line) {
  return line == "#" || line.starts_with("# ") ||
         (line.starts_with("##") && line.find_first_not_of('#') != std::string_view::npos);
}

bool marksTotal(std::string_view text) {
  return !text.empty() && isLetter(text[0]) &&
         isAnyName(trim(text.substr(0, text.find_first_of(":(="))),
                   {"total", "totals", "grand total", "subtotal", "sum", "average", "mean"});
}

std::vector<size_t> namedColumns(const Row &row, std::span<const std::string> names,
                                 const Place &place) {
  std::vector<size_t> columns;
  std::string_view missing;
  for (const std::string &name : names) {
    const bool hasExact = std::ranges::count(row.cells, name, &Cell::text) > 0;
    const auto isNamed = [&](const Cell &cell) {
      return hasExact ? cell.text == name : isTitleOf(cell, name);
    };
    const auto count = std::ranges::count_if(row.cells, isNamed);
    if (count > 1)
      place.refuse("two columns are headed \"{}\"", name);
    if (count == 1)
      columns.push_back(std::ranges::find_if(row.cells, isNamed) - row.cells.begin());
    missing = count == 0 ? name : missing;
  }
  if (!columns.empty() && !missing.empty())
    place.refuse("the header has no column \"{}\"", missing);
  return columns;
}

bool marksMissing(std::string_view text) {
  return text.empty() ||
         (!isDigit(text[0]) &&
          (text[0] == '#' || text.starts_with("Err:") ||
           isAnyName(text, {"NA",      "N/A", "<NA>", "NaN",  "null",     "None",      "ND",
                            "missing", "inf", "-inf", "+inf", "infinity", "-infinity", "+infinity",
                            "-nan",    "?",   "-",    ".",    "\\N",      "\u2013",    "\u2014"})));
}

Header takeHeader(const Source &source, Rows &rows, const Row &comment, const Type &unit,
                  const plan::Field &field) {
  constexpr size_t kMaxTitleLines = 40;
  const bool isStruct = values::isStruct(unit);
  const std::span<const std::string> names = isStruct ? unit.names : std::span(&field.name, 1);
  const bool hasNumbers = std::ranges::any_of(partsOf(unit), takesDigits);
  if (source.options.header == false)
    return {.isUsual = !isStruct ||
                       (hasNumbers && std::ranges::none_of(comment.cells, [&](const Cell &cell) {
                          return isTitleOf(cell, names[0]);
                        }))};
  // Of the titles, the header is the one that names a field, or else the first of the widest.
  Header header;
  Row best;
  Rows data = rows;
  Rows ahead = rows;
  for (Row row; header.columns.empty() && ahead.next(row) &&
                (best.line == 0 || row.line < best.line + kMaxTitleLines);) {
    header.columns = namedColumns(row, names, source.at(row.line));
    if (best.line == 0 || !header.columns.empty() ||
        (isTitles(row) && row.cells.size() > best.cells.size()))
      std::tie(best, data) = std::tie(row, ahead);
    const auto hasMember = [&](const Type &part) { return isMember(row.cells[0].text, part); };
    if (!isTitles(row) || std::ranges::any_of(partsOf(unit), hasMember) ||
        (!hasNumbers && row.cells.size() >= names.size()))
      break;
  }
  if (isStruct && header.columns.empty())
    if (auto columns = namedColumns(comment, names, source.at(comment.line)); !columns.empty())
      return {.width = comment.cells.size(), .columns = std::move(columns)};
  if (best.cells.empty())
    return {};
  Row below;
  Rows(data).next(below);
  const bool hasCorner = best.cells[0].text.empty();
  // R's write.table gives no title to the quoted names of the rows.
  if (best.cells[0].isQuoted && below.cells.size() == best.cells.size() + 1 &&
      below.cells[0].isQuoted &&
      (hasNumbers ? !std::ranges::all_of(below.cells, &Cell::isQuoted)
                  : below.cells[0].text == "1")) {
    best.cells.insert(best.cells.begin(), Cell());
    header.columns = namedColumns(best, names, source.at(best.line));
  }
  const auto titled = std::ranges::find_if_not(best.cells, [](const Cell &cell) {
    return cell.text.empty() || cell.text.starts_with("Unnamed: ") || cell.text == "...1";
  });
  header.width = best.cells.size();
  header.labels = titled - best.cells.begin();
  header.isNumbered = numbersColumns({titled, best.cells.end()}, "");
  const std::optional<bool> verdict = isHeader(best, below, header, unit);
  const bool isNamed = !header.columns.empty();
  if (isStruct || !hasNumbers)
    header.isUsual =
        isStruct ? isNamed : isNamed && verdict == true && !takesWords(partsOf(unit)[0]);
  else
    header.isUsual = (isNamed && &unit == &field.type) ||
                     (header.labels == hasCorner && (hasCorner || isTitles(best)));
  if (!source.options.header) {
    const Place place = source.at(best.line);
    if (!verdict)
      place.refuse("this row could be a header or values; give {} or {}{}",
                   source.option("header", "true"), source.option("header", "false"),
                   isStruct ? ", for the columns " + listNames(names) : "");
    if (!*verdict)
      return {};
    const bool isMatrix = !isStruct && &unit != &field.type;
    if (isMatrix && header.labels + 1 < below.cells.size() && titled != best.cells.end() &&
        isAnyName(titled->text, {"index", "level_0", "id", header.labels > 0 ? "X" : ""}) &&
        isAnyName(below.cells[header.labels].text, {"0", "1"}))
      place.refuse("the column {} could number the rows or hold values; remove it, or give "
                   "{} to keep it",
                   quoteName(titled->text), source.option("header", "true"));
  }
  rows = data;
  return header;
}

} // namespace wavegate::values
