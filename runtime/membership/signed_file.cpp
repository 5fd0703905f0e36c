#include "runtime/membership/signed_file.h"

#include "runtime/support/core_dumps.h"
#include "runtime/support/encoding.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"

#include <sodium/crypto_sign.h>

#include <utility>

namespace wavegate::membership {
namespace {

constexpr std::string_view kSignedFormat = "1";
using Signature = std::array<uint8_t, crypto_sign_BYTES>;

const uint8_t *bytesAt(std::string_view text) {
  return reinterpret_cast<const uint8_t *>(text.data());
}

} // namespace

SignedWriter::SignedWriter(std::string_view kind, std::span<const uint8_t> seed)
    : key_(crypto_sign_SECRETKEYBYTES) {
  PublicKey authority;
  crypto_sign_seed_keypair(authority.data(), key_.data(), seed.data());
  add(fmt::format("wavegate-{}", kind), kSignedFormat);
  addBytes("authority", authority);
}

void SignedWriter::add(std::string_view name, std::string_view text) {
  for (const std::string_view part : {name, {" "}, text, {"\n"}})
    text_.append(part);
}

void SignedWriter::addBytes(std::string_view name, std::span<const uint8_t> bytes) {
  SecretVector<char> digits(2 * bytes.size() + 1);
  add(name, sodium_bin2hex(digits.data(), digits.size(), bytes.data(), bytes.size()));
}

SecretText SignedWriter::finish() {
  Signature signature;
  crypto_sign_detached(signature.data(), nullptr, bytesAt(text_.expose()), text_.expose().size(),
                       key_.data());
  addBytes("signature", signature);
  return std::move(text_);
}

void SignedWriter::save(const std::filesystem::path &path) {
  const SecretText text = finish();
  if (text.expose().size() > kMaxSignedFileBytes)
    fail(Fault::Usage, "{} would pass the limit of {} bytes", path.string(), kMaxSignedFileBytes);
  if (!createFile({path, text.expose(), FileContents::Readers::Owner}))
    fail(Fault::Usage, "{} exists, and is never written over", path.string());
}

SignedReader::SignedReader(std::string_view kind, SecretText text, std::string name)
    : text_(decodeText(std::move(text))), name_(std::move(name)) {
  // The signature covers the lines, and not the spaces and line ends that mail may change.
  constexpr std::string_view kSpaces = " \t\r\n";
  for (std::string_view rest = text_.expose();;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(kSpaces), rest.size()));
    if (rest.empty())
      break;
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    lines_.push_back(line.substr(0, line.find_last_not_of(kSpaces) + 1));
    rest.remove_prefix(line.size());
  }
  const std::string magic = fmt::format("wavegate-{}", kind);
  if (!isAt(magic))
    fail(Fault::Input, "{} is not a Wavegate {} file; 'wavegate authority' makes those", name_,
         kind);
  if (take(magic) != kSignedFormat)
    fail(Fault::Input, "{} is in a format that this version of Wavegate does not read", name_);
  takeBytes("authority", authority_);
  const size_t start = std::exchange(next_, lines_.size() - 1);
  Signature signature{};
  takeBytes("signature", signature);
  lines_.pop_back();
  next_ = start;
  SecretText covered;
  for (const std::string_view line : lines_) {
    covered.append(line);
    covered.append("\n");
  }
  require(crypto_sign_verify_detached(signature.data(), bytesAt(covered.expose()),
                                      covered.expose().size(), authority_.data()) == 0);
}

SignedReader SignedReader::open(std::string_view kind, const std::filesystem::path &path) {
  forbidCoreDumps();
  return {kind, readSecretFile(path, kMaxSignedFileBytes), path.string()};
}

bool SignedReader::isAt(std::string_view name) const {
  return next_ < lines_.size() && lines_[next_].starts_with(name) &&
         lines_[next_].substr(name.size()).starts_with(' ');
}

std::string_view SignedReader::take(std::string_view name) {
  require(isAt(name));
  return lines_[next_++].substr(name.size() + 1);
}

void SignedReader::takeBytes(std::string_view name, std::span<uint8_t> bytes) {
  const std::string_view digits = take(name);
  require(digits.size() == 2 * bytes.size() &&
          sodium_hex2bin(bytes.data(), bytes.size(), digits.data(), digits.size(), nullptr, nullptr,
                         nullptr) == 0);
}

void SignedReader::require(bool holds) const {
  if (!holds)
    fail(Fault::Input,
         "{} is damaged, or was changed after it was signed, as pasting it into a mail may do",
         name_);
}

} // namespace wavegate::membership
