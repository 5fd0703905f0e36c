#include "runtime/values/unpack.h"

#include "runtime/support/encoding.h"
#include "runtime/support/error.h"
#include "runtime/support/secret.h"
#include "runtime/values/input_limits.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <list>
#include <new>

namespace wavegate::values {
namespace {

using namespace std::string_view_literals;

bool isGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

void *allocateWiped(void *memory, unsigned count, unsigned size) try {
  return static_cast<std::list<SecretVector<std::byte>> *>(memory)
      ->emplace_back(size_t{count} * size)
      .data();
} catch (const std::bad_alloc &) {
  return nullptr;
}

/// Passes the contents to `take`, piece by piece. bgzip writes many members to a file.
template <typename Take>
void inflateMembers(std::string_view packed, const std::string &name, Take take) {
  constexpr int kGzipOnly = 16;
  // zlib keeps the latest 32 KiB of its output in memory of its own.
  std::list<SecretVector<std::byte>> memory;
  z_stream stream{.zalloc = allocateWiped, .zfree = [](void *, void *) {}, .opaque = &memory};
  if (inflateInit2(&stream, MAX_WBITS + kGzipOnly) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanUp(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<const Bytef *>(packed.data());
  stream.avail_in = packed.size();
  SecretVector<char> piece(1 << 16);
  for (int status = Z_OK; status != Z_STREAM_END || stream.avail_in > 0;) {
    if (status == Z_STREAM_END)
      inflateReset(&stream);
    stream.next_out = reinterpret_cast<Bytef *>(piece.data());
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR)
      throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END)
      fail(Fault::Input, "{}: damaged gzip file: {}", name,
           stream.msg != nullptr ? stream.msg : "it is cut short");
    take(std::string_view(piece.data(), piece.size() - stream.avail_out));
  }
}

/// Measures first, so that a file past the limit takes no memory and growth leaves no copies.
SecretText gunzip(std::string_view packed, const std::string &name) {
  size_t size = 0;
  inflateMembers(packed, name, [&](std::string_view piece) {
    size += piece.size();
    if (size > kMaxFileBytes)
      fail(Fault::Input, "{} inflates to more than the limit of {} MiB", name, kMaxFileBytes >> 20);
  });
  SecretText bytes;
  bytes.reserve(size);
  inflateMembers(packed, name, [&](std::string_view piece) { bytes.append(piece); });
  return bytes;
}

bool isWorkbook(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 4096);
  const auto mentions = [&](std::string_view word) { return start.find(word) != start.npos; };
  return bytes.starts_with("\xd0\xcf\x11\xe0") ||
         (bytes.starts_with("PK\x03\x04") &&
          (mentions("[Content_Types].xml") || mentions("xl/") || mentions("opendocument")));
}

bool isTar(std::string_view bytes) {
  constexpr size_t kMagicAt = 257;
  return bytes.size() > kMagicAt && bytes[kMagicAt - 1] == '\0' &&
         bytes.substr(kMagicAt).starts_with("ustar");
}

const char *unreadableCompression(std::string_view bytes) {
  if (isGzip(bytes))
    return "gzip more than once";
  if (bytes.starts_with("PK\x03\x04"))
    return "zip";
  if (bytes.starts_with("BZh") && bytes.size() > 4 && bytes.substr(4).starts_with("1AY&SY"))
    return "bzip2";
  if (bytes.starts_with("\xfd\x37zXZ"))
    return "xz";
  if (bytes.starts_with("\x28\xb5\x2f\xfd"))
    return "zstd";
  return nullptr;
}

/// Whether the text opens with ASCII characters that each take two bytes.
bool isUnmarkedUtf16(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 16);
  if (start.size() < 4 || bytes.size() % 2 != 0)
    return false;
  const size_t zeroAt = start[0] == '\0' ? 0 : 1;
  for (size_t at = 0; at < start.size(); at += 2) {
    const auto other = static_cast<uint8_t>(start[at + 1 - zeroAt]);
    if (start[at + zeroAt] != '\0' || other < '\t')
      return false;
  }
  return true;
}

const char *unreadableEncoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv))
    return "UTF-32";
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return bytes.size() % 2 == 0 ? nullptr : "UTF-16 with a byte too many or too few";
  return isUnmarkedUtf16(bytes) ? "UTF-16 without a byte-order mark" : nullptr;
}

} // namespace

SecretText unpack(SecretText bytes, const std::string &name) {
  if (bytes.expose().size() > kMaxFileBytes)
    fail(Fault::Input, "{} is larger than the limit of {} MiB", name, kMaxFileBytes >> 20);
  if (isGzip(bytes.expose()))
    bytes = gunzip(bytes.expose(), name);
  if (isWorkbook(bytes.expose()))
    fail(Fault::Input, "{} is a spreadsheet or an office document; save it as CSV or text", name);
  if (const char *compression = unreadableCompression(bytes.expose()))
    fail(Fault::Input, "{} is compressed with {}; unpack it first", name, compression);
  if (isTar(bytes.expose()))
    fail(Fault::Input, "{} is a tar archive; unpack it first", name);
  if (const char *encoding = unreadableEncoding(bytes.expose()))
    fail(Fault::Input, "{} looks like {}; save it as UTF-8, or give raw bytes as a JSON list", name,
         encoding);
  const bool isUtf16 =
      bytes.expose().starts_with("\xff\xfe") || bytes.expose().starts_with("\xfe\xff");
  if (isUtf16 && bytes.expose().size() > kMaxUtf16Bytes)
    fail(Fault::Input, "{} is larger than the limit of {} MiB for UTF-16; save it as UTF-8", name,
         kMaxUtf16Bytes >> 20);
  return decodeText(std::move(bytes));
}

} // namespace wavegate::values
