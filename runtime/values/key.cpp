#include "runtime/values/key.h"

#include "runtime/values/letters.h"
#include "runtime/values/lines.h"

#include <sodium/crypto_hash_sha256.h>

namespace wavegate::values {

// Many a hexadecimal key has an 'e', but none has a '+'.
bool hasExponent(std::string_view key) {
  key.remove_prefix(key.starts_with('-'));
  if (takeDigits(key).size() != 1)
    return false;
  key.remove_prefix(key.starts_with('.') || key.starts_with(','));
  takeDigits(key);
  return (key.starts_with("E+") || key.starts_with("e+")) && consistsOf(key.substr(2), isDigit);
}

std::string_view keyOf(std::string_view text) {
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    for (const std::string_view space : {"\u00a0", "\u3000"}) {
      text.remove_prefix(text.starts_with(space) ? space.size() : 0);
      text.remove_suffix(text.ends_with(space) ? space.size() : 0);
    }
  }
  return text;
}

void checkKey(std::string_view key, const Place &place) {
  if (hasExponent(key))
    place.refuse("the key is a number with an exponent, as a spreadsheet shortens a long one; save "
                 "the keys in full, as text");
  requireUtf8(key, "the key", place);
}

void requireUtf8(std::string_view text, std::string_view what, const Place &place) {
  for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = static_cast<uint8_t>(text.front()) < 0x80 ? 1 : printableLength(text);
    if (length == 0)
      place.refuse("{} holds {}; save the file as UTF-8", what, describeLetter(text));
  }
}

bool mayBeRewritten(std::string_view key) {
  if (key.starts_with("=\""))
    return true;
  key.remove_prefix(key.starts_with('-'));
  const size_t lead = takeDigits(key).size();
  if (lead == 0 || key.empty() || !holdsAny(key.substr(0, 1), ".,"))
    return false;
  // Groups of three digits, or a fraction that is zero, or both.
  for (const char mark = key.front(); lead <= 3 && key.starts_with(mark);) {
    std::string_view rest = key.substr(1);
    if (takeDigits(rest).size() != 3)
      break;
    key = rest;
  }
  return key.empty() || (holdsAny(key.substr(0, 1), ".,") &&
                         consistsOf(key.substr(1), [](char c) { return c == '0'; }));
}

std::string_view fromHiddenCharacter(std::string_view key) {
  constexpr std::pair<unsigned long, unsigned long> kHidden[] = {
      {0x00, 0x1f},     {0x7f, 0xa0},     {0xad, 0xad}, // Controls, no-break space, soft hyphen.
      {0x300, 0x36f},   {0x1160, 0x11ff}, {0x3099, 0x309a}, // Accents, parts of Hangul and kana.
      {0x2000, 0x200f}, {0x2028, 0x202f}, {0x205f, 0x206f}, // Other spaces and marks of layout.
      {0xfeff, 0xfeff}};
  while (!key.empty()) {
    size_t length = 1;
    if (const auto byte = static_cast<uint8_t>(key.front()); byte < ' ' || byte > '~') {
      const auto [code, bytes] = firstCharacter(key);
      for (const auto &[first, last] : kHidden)
        if (bytes != 0 && first <= code && code <= last)
          return key;
      length = std::max(length, bytes);
    }
    key.remove_prefix(length);
  }
  return key;
}

void appendDigest(std::string_view key, uint32_t width, PackedBits &bits) {
  std::array<uint8_t, crypto_hash_sha256_BYTES> hash;
  crypto_hash_sha256(hash.data(), reinterpret_cast<const uint8_t *>(key.data()), key.size());
  const uint64_t first = bits.size();
  bits.resize(first + width);
  for (uint32_t bit = 0; bit < width; bit += 8)
    bits.write(first + bit, hash[hash.size() - 1 - bit / 8], std::min(width - bit, 8U));
  sodium_memzero(hash.data(), hash.size());
}

} // namespace wavegate::values
