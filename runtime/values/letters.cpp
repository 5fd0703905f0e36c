#include "runtime/values/letters.h"

#include "runtime/values/lines.h"

#include <fmt/core.h>
#include <openssl/asn1.h>

namespace wavegate::values {
namespace {

struct Character {
  unsigned long code = 0;
  size_t length = 0; ///< Zero for bad UTF-8.
};

Character firstCharacter(std::string_view text) {
  unsigned long code = 0;
  const int length = UTF8_getc(reinterpret_cast<const unsigned char *>(text.data()),
                               static_cast<int>(std::min<size_t>(text.size(), 4)), &code);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  if (length <= 0 || surrogate || code > 0x10ffff)
    return {};
  return {code, static_cast<size_t>(length)};
}

} // namespace

LetterCodes::LetterCodes(const plan::Type &type) : alphabet_(type.letters) {
  for (size_t byte = 0; byte < codes_.size(); ++byte) {
    const size_t code = type.kind == plan::Type::Kind::Char
                            ? byte
                            : alphabet_.find(toUpper(static_cast<char>(byte)));
    if (code != std::string_view::npos)
      codes_[byte] = code;
  }
}

size_t LetterCodes::append(std::string_view text, Letters &letters) const {
  size_t count = 0;
  for (; count < text.size() && find(text[count]); ++count)
    letters.add(*find(text[count]));
  return count;
}

std::string LetterCodes::refusal(std::string_view text) const {
  return fmt::format("{} is not in the alphabet {}; correct the input, or give the program an "
                     "alphabet that has it",
                     describeLetter(text), alphabet_);
}

size_t printableLength(std::string_view text) {
  const Character character = firstCharacter(text);
  const bool control = character.code < 0x20 || (character.code >= 0x7f && character.code < 0xa0);
  return control ? 0 : character.length;
}

std::string describeLetter(std::string_view text) {
  const Character character = firstCharacter(text);
  if (character.length > 1)
    return fmt::format("the character U+{:04X}", character.code);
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

} // namespace wavegate::values
