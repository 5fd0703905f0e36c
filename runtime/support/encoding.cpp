#include "runtime/support/encoding.h"

#include <array>

namespace wavegate {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr std::string_view kBigEndianMark = "\xfe\xff";

template <typename Text>
void appendUtf8(Text &text, uint32_t code) {
  const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::array<char, 4> bytes{
      static_cast<char>(tail == 0 ? code : 0xff80 >> tail | code >> 6 * tail)};
  for (int i = 1; i <= tail; ++i)
    bytes[i] = static_cast<char>(0x80 | (code >> 6 * (tail - i) & 0x3f));
  text.append(std::string_view(bytes.data(), tail + 1));
}

bool isUtf16(std::string_view bytes) {
  return (bytes.starts_with(kBigEndianMark) || bytes.starts_with("\xff\xfe")) &&
         bytes.size() % 2 == 0;
}

template <typename Text>
Text fromUtf16(std::string_view bytes) {
  const bool bigEndian = bytes.starts_with(kBigEndianMark);
  const auto unit = [&](size_t at) -> uint32_t {
    return static_cast<uint8_t>(bytes[at + bigEndian]) |
           static_cast<uint8_t>(bytes[at + !bigEndian]) << 8;
  };
  Text text;
  text.reserve(bytes.size() / 2);
  for (size_t at = 2; at < bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
    }
    appendUtf8(text, code);
  }
  return text;
}

} // namespace

std::string decodeText(std::string bytes) {
  if (isUtf16(bytes))
    return fromUtf16<std::string>(bytes);
  if (bytes.starts_with(kUtf8Mark))
    bytes.erase(0, kUtf8Mark.size());
  return bytes;
}

SecretText decodeText(SecretText bytes) {
  if (isUtf16(bytes.expose()))
    return fromUtf16<SecretText>(bytes.expose());
  if (bytes.expose().starts_with(kUtf8Mark))
    bytes.removePrefix(kUtf8Mark.size());
  return bytes;
}

} // namespace wavegate
