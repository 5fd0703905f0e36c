#include "runtime/support/encoding.h"

#include "runtime/support/error.h"

#include <iconv.h>

#include <optional>

namespace wavegate {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

/// Nothing unless `bytes` are UTF-16 with a byte-order mark, which iconv reads and drops.
std::optional<SecretVector<char>> fromUtf16(std::string_view bytes) {
  if (!isMarkedUtf16(bytes))
    return std::nullopt;
  SecretVector<char> text(bytes.size() / 2 * 3);
  const iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1)
    fail(Fault::Machine, "this system's iconv cannot read UTF-16; save the file as UTF-8");
  char *from = const_cast<char *>(bytes.data());
  char *to = text.data();
  size_t unread = bytes.size();
  size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return unread == 0 ? std::optional(std::move(text)) : std::nullopt;
}

} // namespace

std::string decodeText(std::string bytes) {
  if (const auto text = fromUtf16(bytes))
    return {text->begin(), text->end()};
  bytes.erase(0, bytes.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  return bytes;
}

SecretText decodeText(SecretText bytes) {
  if (const auto text = fromUtf16(bytes.expose()))
    return SecretText({text->data(), text->size()});
  bytes.removePrefix(bytes.expose().starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0);
  return bytes;
}

} // namespace wavegate
