#include "runtime/values/cells.h"

#include "runtime/values/key.h"
#include "runtime/values/letters.h"

namespace wavegate::values {
namespace {

/// The comma or point of a number that has just one, or else zero.
char onlyMarkOf(std::string_view number) {
  const auto isMark = [](char c) { return c == '.' || c == ','; };
  return std::ranges::count_if(number, isMark) == 1 ? *std::ranges::find_if(number, isMark) : '\0';
}

/// Whether a number with one mark is like 1,234.
bool mayMarkThousands(std::string_view number) {
  number.remove_prefix(number.starts_with('-') || number.starts_with('+'));
  const std::string_view lead = takeDigits(number);
  return !lead.empty() && lead.size() <= 3 && lead[0] != '0' && number.size() == 4 &&
         consistsOf(number.substr(1), isDigit);
}

} // namespace

bool isMissing(std::string_view text, const Type &type) {
  // As R, pandas, spreadsheets and databases write it.
  constexpr std::string_view kWords[] = {"NA",  "N/A",  "#N/A", "<NA>", "NaN",
                                         "nan", "NULL", "null", "None", "\\N"};
  const bool isKey = valueOf(type).form == Form::Digest;
  text = isKey ? keyOf(text) : text;
  if (text.empty())
    return true;
  if (isDigit(text[0]) || isMember(text, type))
    return false;
  return std::ranges::count(kWords, text) > 0 ||
         ((isKey || takesDigits(type)) && isAnyName(text, {"?", "-", ".", "\u2013", "\u2014"})) ||
         (takesDigits(type) &&
          isAnyName(text, {"NA", "N/A", "NaN", "-NaN", "null", "None", "missing"}));
}

bool isMissingKey(std::string_view text) {
  static const Type key{.kind = Kind::UInt, .form = Form::Digest};
  return isMissing(text, key);
}

void vetKey(std::string_view text, const Source &source, std::string_view format,
            const Place &place) {
  if (source.options.format)
    return;
  const std::string_view key = keyOf(text);
  if (const std::string_view hidden = fromHiddenCharacter(key); !hidden.empty())
    place.refuse("the key holds {}, so it would not match one that looks the same; remove that or "
                 "save the keys in Unicode's form NFC, or give {} to take it as it is",
                 describeLetter(hidden), source.formatOption(format));
  if (mayBeRewritten(key))
    place.refuse("the key could be an integer that pandas or a spreadsheet rewrote, and would then "
                 "match nothing; save plain digits, or give {} to take it as it is",
                 source.formatOption(format));
}

void DecimalMarks::note(std::string_view number) {
  if (const char mark = onlyMarkOf(number); mark != 0 && !mayMarkThousands(number))
    (mark == ',' ? hasComma_ : hasPoint_) |= std::ranges::any_of(number, isDigit);
}

std::optional<std::string_view> DecimalMarks::withPoint(std::string_view number, bool mayGroup,
                                                        SecretVector<char> &room) const {
  const char mark = onlyMarkOf(number);
  const bool isDecimal =
      mark == ',' ? hasComma_ && !hasPoint_ : !hasComma_ && (hasPoint_ || !mayGroup);
  if (mark != 0 && !isDecimal && mayMarkThousands(number))
    return std::nullopt;
  if (mark != ',')
    return number;
  room.assign(number.begin(), number.end());
  std::ranges::replace(room, ',', '.');
  return std::string_view(room.data(), room.size());
}

} // namespace wavegate::values
