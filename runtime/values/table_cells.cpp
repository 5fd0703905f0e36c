#include "runtime/values/table_cells.h"

#include "runtime/values/lines.h"

#include <charconv>

namespace wavegate::values {
namespace {

bool isAnyOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return isSameName(text, word); });
}

bool marksMissing(std::string_view text) {
  return text.empty() || text.starts_with('#') || text.starts_with("Err:") ||
         isAnyOf(text, {"NA", "N/A", "<NA>", "NaN", "null", "None", "ND", "missing", "inf", "?",
                        "-", "."});
}

bool isGroupMark(char c) {
  return c == ',' || c == '.' || c == ' ' || c == '\'' || static_cast<uint8_t>(c) >= 0x80;
}

/// Less decimals that are all zero. Fails for the ways in which spreadsheets show other numbers.
std::string_view wholeNumber(std::string_view text, const Place &place) {
  const size_t start = text.starts_with('-') || text.starts_with('+');
  const size_t end = std::find_if_not(text.begin() + start, text.end(), isDigit) - text.begin();
  const std::string_view rest = text.substr(end);
  if (rest.empty() || end == start || toUpper(rest.front()) == 'X')
    return text;
  if (toUpper(text.back()) != 'E' && rest.find_first_of("eE") != std::string_view::npos)
    place.refuse("the number has an exponent, and may have lost digits; save it in full");
  const bool hasPoint =
      (rest.front() == '.' || rest.front() == ',') && consistsOf(rest.substr(1), isDigit);
  constexpr size_t kGroup = 3;
  if (hasPoint && rest.size() == 1 + kGroup && end - start <= kGroup)
    place.refuse(
        fmt::format("the '{}' could mark thousands or decimals; save plain digits", rest.front()));
  if (hasPoint && rest.find_first_not_of('0', 1) == std::string_view::npos)
    return text.substr(0, end);
  if (hasPoint)
    place.refuse("the number has a fraction; scale the values to integers");
  if (isGroupMark(rest.front()) && isDigit(rest.back()))
    place.refuse("the digits are in groups; save plain digits, and part numbers with commas, "
                 "semicolons, tabs or line ends");
  return text;
}

/// R saves 100000 as 1e+05 where that is shorter, and loses nothing below 10^15. Other exponents
/// come from programs that round.
std::optional<SecretText> spelledOut(std::string_view text) {
  constexpr size_t kExactDigits = 15;
  const size_t mark = text.find("e+");
  if (mark == std::string_view::npos)
    return std::nullopt;
  const std::string_view lead = text.substr(0, std::min(mark, text.find('.')));
  const std::string_view fraction = text.substr(0, mark).substr(std::min(mark, lead.size() + 1));
  size_t exponent = 0;
  const auto [end, error] = std::from_chars(text.data() + mark + 2, text.end(), exponent);
  if (lead.size() != 1U + lead.starts_with('-') || !isDigit(lead.back()) || error != std::errc() ||
      end != text.end() || exponent >= kExactDigits || exponent < fraction.size() ||
      !std::ranges::all_of(fraction, isDigit) || text.size() - lead.size() >= exponent)
    return std::nullopt;
  SecretText digits(lead);
  digits.append(fraction);
  digits.append(std::string(exponent - fraction.size(), '0'));
  return digits;
}

/// Whether the cell is the end of a number such as 1,000, and no likely number by itself.
bool isGroupOfThousands(std::span<const Cell> cells, size_t column) {
  return column < cells.size() && !cells[column].isQuoted && cells[column].text.size() == 3 &&
         cells[column].text.front() == '0' && consistsOf(cells[column].text, isDigit) &&
         !cells[column - 1].text.starts_with('0') && cells[column - 1].text.size() <= 4 &&
         !cells[column - 1].text.empty() && isDigit(cells[column - 1].text.back());
}

SecretText withSingleQuotes(const Cell &cell) {
  SecretText text;
  text.reserve(cell.text.size());
  for (size_t at = 0; at < cell.text.size(); at += 1 + (cell.isQuoted && cell.text[at] == '"'))
    text.append(cell.text.substr(at, 1));
  return text;
}

} // namespace

bool isSameName(std::string_view a, std::string_view b) {
  const auto plain = [](char c) { return c == ' ' || c == '-' ? '_' : toUpper(c); };
  return std::ranges::equal(a, b, {}, plain, plain);
}

bool isTitle(const Cell &cell) {
  const std::string_view text = trim(cell.text);
  if (marksMissing(text) || isAnyOf(text, {"true", "false"}))
    return false;
  // Outside ASCII it may be a word, or a number with a currency sign or in full-width digits.
  const bool mayBeWord = static_cast<uint8_t>(text.front()) >= 0x80 &&
                         !text.starts_with("\xef\xbc") && std::ranges::none_of(text, isDigit);
  return isLetter(text.front()) || text.front() == '_' || mayBeWord;
}

void CellWalker::visit(const Row &row, size_t column, const plan::Type &type) {
  const Cell cell = column < row.cells.size() ? row.cells[column] : Cell();
  const Place place = document_.cell(row.line, column + 1);
  if (row.isCommaSeparated && column > 0 && !isText(type) && isGroupOfThousands(row.cells, column))
    place.refuse(
        "the ',' before it could mark thousands; save plain digits, without leading zeros");
  if (isText(type))
    walkString(withSingleQuotes(cell).expose(), type, place, visitor_);
  else if (type.kind == plan::Type::Kind::Char || type.kind == plan::Type::Kind::Alphabet)
    visitor_.scalar(type, value_.become(JsonKind::String, withSingleQuotes(cell).expose()), place);
  else
    visitor_.scalar(type, scalarOf(trim(cell.text), type, place), place);
}

JsonValue CellWalker::scalarOf(std::string_view text, const plan::Type &type, const Place &place) {
  if (type.kind == plan::Type::Kind::Enum && !text.empty())
    return value_.become(JsonKind::String, text);
  if (text.starts_with('#'))
    place.refuse("the value is missing; a comment starts with \"# \" and stands above the table");
  if (text.empty() || (!isDigit(text.front()) && marksMissing(text)))
    place.refuse("the value is missing; fill it in, or remove its row");
  if (type.kind != plan::Type::Kind::Boolean) {
    const std::optional<SecretText> digits = spelledOut(text);
    return value_.become(JsonKind::String, digits ? digits->expose() : wholeNumber(text, place));
  }
  if (!isAnyOf(text, {"true", "1", "false", "0"}))
    place.refuse("expected TRUE, FALSE, 1 or 0");
  return value_.become(isAnyOf(text, {"true", "1"}) ? JsonKind::True : JsonKind::False);
}

} // namespace wavegate::values
