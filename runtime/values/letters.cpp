#include "runtime/values/letters.h"

#include "runtime/values/lines.h"

#include <fmt/ranges.h>
#include <openssl/asn1.h>

#include <numeric>

namespace wavegate::values {

std::pair<unsigned long, size_t> firstCharacter(std::string_view text) {
  unsigned long code = 0;
  const int length = UTF8_getc(reinterpret_cast<const unsigned char *>(text.data()),
                               static_cast<int>(std::min<size_t>(text.size(), 4)), &code);
  if (length <= 0 || (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff)
    return {};
  return {code, length};
}

Letters::Letters(const Type &type, bool areKept, bool isSequence)
    : alphabet_(type.letters), areKept_(areKept) {
  const bool isChar = type.kind == Kind::Char;
  table_.fill(-1);
  if (isChar && !isSequence)
    std::iota(table_.begin(), table_.end(), 0);
  const std::string_view known = isChar && isSequence ? "ABCDEFGHIJKLMNOPQRSTUVWXYZ*" : alphabet_;
  for (size_t i = 0; i < known.size(); ++i)
    if (const uint8_t letter = known[i]; !isSequence || letter != ' ')
      table_[letter] = table_[isLetter(letter) ? letter | ('a' - 'A') : letter] =
          isChar ? letter : i;
}

std::string_view Letters::append(std::string_view text) {
  const auto code = [&](uint8_t letter) { return table_[letter]; };
  const auto end = std::ranges::find_if(text, [&](char letter) { return code(letter) < 0; });
  count += end - text.begin();
  if (areKept_) {
    codes.resize(count);
    std::transform(text.begin(), end, codes.end() - (end - text.begin()), code);
  }
  return {end, text.end()};
}

std::string Letters::refusal(std::string_view text) const {
  return fmt::format("{} is not in the alphabet {}; correct the input, or give the program an "
                     "alphabet that has it",
                     describeLetter(text), alphabet_);
}

bool differsAsFasta(std::string_view text) {
  const auto isKept = [](char c) { return (c >= 'A' && c <= 'Z') || c == '*' || c == '-'; };
  return text.ends_with('*') || !std::ranges::all_of(text, isKept);
}

size_t printableLength(std::string_view text) {
  const auto [code, length] = firstCharacter(text);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) ? 0 : length;
}

std::string describeLetter(std::string_view text) {
  if (const auto [code, length] = firstCharacter(text); length > 1)
    return fmt::format("the character U+{:04X}", code);
  if (printableLength(text) == 1)
    return fmt::format("'{}'", text.front());
  return fmt::format("the byte 0x{:02X}", static_cast<uint8_t>(text.front()));
}

std::string quoteName(std::string_view name) {
  constexpr size_t kLongest = 40;
  std::string shown;
  while (!name.empty() && shown.size() < kLongest) {
    const size_t length = printableLength(name);
    shown += length == 0 ? "?" : name.substr(0, length);
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return fmt::format("\"{}{}\"", shown, name.empty() ? "" : "...");
}

std::string listNames(std::span<const std::string> names) {
  constexpr size_t kMostShown = 12;
  const auto shown = names.first(std::min(names.size(), kMostShown));
  return fmt::format("{:?}{}", fmt::join(shown, ", "), shown.size() < names.size() ? ", ..." : "");
}

} // namespace wavegate::values
