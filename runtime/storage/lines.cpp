#include "runtime/storage/lines.h"

#include "runtime/values/letters.h"
#include "runtime/values/lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace wavegate::storage {
namespace {

constexpr std::string_view kFirstTitles = "alice_record\tbob_record";
constexpr std::string_view kFirstKeys = R"({"records": {"alice": )";

/// As UTF-8 that is safe to print. A byte that is not such is taken for Latin-1.
std::string printable(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const size_t length = values::printableLength(name);
    const auto byte = static_cast<uint8_t>(name.front());
    if (length != 0)
      text += name.substr(0, length);
    else if (byte >= 0xa0)
      text += {static_cast<char>(0xc0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3f))};
    else
      text += '?';
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

/// Puts quotes around `text`, and `escape` before each of its `special` characters.
std::string enclose(std::string_view text, std::string_view special, char escape) {
  std::string quoted(1, '"');
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos)
      quoted += escape;
    quoted += c;
  }
  return quoted + '"';
}

std::string jsonLine(const Result &result) {
  std::vector<std::string> names;
  std::vector<std::string> outputs;
  for (const plan::Party party : plan::kParties) {
    if (const auto &name = result.names[party])
      names.push_back(
          fmt::format(R"("{}": {})", plan::keyOf(party), enclose(printable(*name), "\"\\", '\\')));
    if (const auto &output = result.outputs[party])
      outputs.push_back(
          fmt::format(R"("{}": {})", plan::keyOf(party), values::formatJson(*output)));
  }
  return fmt::format(
      R"({{"records": {{"alice": {}, "bob": {}}}, "names": {{{}}}, "outputs": {{{}}}}})"
      "\n",
      result.records.alice + 1, result.records.bob + 1, fmt::join(names, ", "),
      fmt::join(outputs, ", "));
}

/// Whether a spreadsheet might take text for a formula, a number, a truth value or a date.
bool temptsSpreadsheets(std::string_view text) {
  if (text.empty() || !values::isLetter(text.front()))
    return !text.empty();
  std::string word(text.begin(), std::ranges::find_if_not(text, values::isLetter));
  std::ranges::transform(word, word.begin(), values::toUpper);
  const std::string_view rest = text.substr(word.size());
  if (rest.empty())
    return word == "TRUE" || word == "FALSE";
  // Such as the genes SEPT2 and MARCH1, in English, German, French, Spanish, Italian or Dutch.
  constexpr std::string_view kMonths =
      " JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER MRZ "
      "MAI JUNI JULI OKTOBER DEZEMBER JANVIER FEVRIER MARS AVRIL JUIN JUILLET AOUT ENERO MARZO "
      "ABRIL MAYO AGOSTO DICIEMBRE GENNAIO MAGGIO GIUGNO LUGLIO SETTEMBRE OTTOBRE MRT MEI";
  return word.size() >= 3 && kMonths.find(' ' + word) != std::string_view::npos &&
         rest.find_first_not_of("0123456789-/.,: ") == std::string_view::npos;
}

std::string cell(std::string_view text) {
  return text.find_first_of("\"\t\r\n") == std::string_view::npos ? std::string(text)
                                                                  : enclose(text, "\"", '"');
}

/// A row of TSV, and the titles of its columns.
struct Row {
  explicit Row(const Result &result)
      : titles(kFirstTitles),
        cells(fmt::format("{}\t{}", result.records.alice + 1, result.records.bob + 1)) {
    for (const plan::Party party : plan::kParties)
      if (const auto &name = result.names[party])
        addText(fmt::format("{}_name", plan::keyOf(party)), printable(*name));
    for (const plan::Party party : plan::kParties)
      if (const auto &output = result.outputs[party])
        addValue(plan::keyOf(party), *output);
  }

  void add(std::string_view title, std::string_view text) {
    titles += '\t' + cell(title);
    cells += '\t' + cell(text);
  }

  void addText(std::string_view title, const std::string &text) {
    add(title, temptsSpreadsheets(text) ? '\'' + text : text);
  }

  /// Each member of an object gets a column. A list stays JSON, as does text with a tab or a line
  /// end, so that a result is one line. So does an object that may vary, so that rows have the same
  /// columns.
  void addValue(const std::string &title, const values::Value &value) {
    using Kind = values::Value::Kind;
    if (value.kind == Kind::Object && !value.mayVary) {
      for (const values::Value &member : value.parts) {
        const std::string key = values::formatJson({.kind = Kind::Text, .text = member.name});
        addValue(title + '.' + key.substr(1, key.size() - 2), member);
      }
    } else if (value.kind == Kind::Null || value.kind == Kind::Float) {
      add(title, value.kind == Kind::Null ? "NA" : value.text);
    } else if (value.mayVary && value.text == "NA") {
      add(title, "'NA");
    } else if (value.kind == Kind::Text) {
      const bool isPlain = value.text.find_first_of("\t\r\n") == std::string::npos;
      addText(title, isPlain ? value.text : values::formatJson(value));
    } else {
      add(title, values::formatJson(value));
    }
  }

  std::string titles;
  std::string cells;
};

/// Moves past `prefix` and a record's number.
bool takeRecord(std::string_view &line, std::string_view prefix, uint32_t &record) {
  if (!line.starts_with(prefix))
    return false;
  line.remove_prefix(prefix.size());
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), record);
  line.remove_prefix(end - line.data());
  return error == std::errc() && record-- != 0;
}

} // namespace

std::string formatLines(Format format, std::span<const Result> results) {
  std::string text = format == Format::Tsv ? Row(results.front()).titles + '\n' : "";
  for (const Result &result : results)
    text += format == Format::Tsv ? Row(result).cells + '\n' : jsonLine(result);
  return text;
}

std::string_view withoutHeader(Format format, std::string_view lines) {
  return format == Format::Tsv ? lines.substr(lines.find('\n') + 1) : lines;
}

bool isHeader(Format format, std::string_view line) {
  return format == Format::Tsv && line.starts_with(kFirstTitles);
}

bool couldStartLine(Format format, std::string_view text) {
  const std::string_view start = format == Format::Tsv ? kFirstTitles : kFirstKeys;
  const size_t digits = text.find_first_not_of("0123456789");
  return start.starts_with(text) || text.starts_with(start) ||
         (format == Format::Tsv &&
          (digits == std::string_view::npos || (digits > 0 && text[digits] == '\t')));
}

std::optional<Pair> pairOf(Format format, std::string_view line) {
  const bool isTsv = format == Format::Tsv;
  Pair pair;
  if (takeRecord(line, isTsv ? "" : kFirstKeys, pair.alice) &&
      takeRecord(line, isTsv ? "\t" : R"(, "bob": )", pair.bob) &&
      (isTsv ? line.empty() || line.starts_with('\t')
             : line.starts_with('}') && line.ends_with("}}")))
    return pair;
  return std::nullopt;
}

} // namespace wavegate::storage
