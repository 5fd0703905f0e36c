#include "runtime/transport/keys.h"

#include "runtime/crypto/random.h"
#include "runtime/support/core_dumps.h"
#include "runtime/support/encoding.h"
#include "runtime/support/error.h"
#include "runtime/support/files.h"
#include "runtime/support/hex.h"
#include "runtime/transport/tls_policy.h"

#include <openssl/evp.h>

namespace wavegate::transport {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr std::string_view kMagic = "wavegate-key";
constexpr std::string_view kFormat = "1";
constexpr std::string_view kSpace = " \t\r\n";

bool fromHex(std::string_view text, uint8_t *bytes) {
  size_t count = 0;
  return sodium_hex2bin(bytes, kKeyBytes, text.data(), text.size(), nullptr, &count, nullptr) ==
             0 &&
         count == kKeyBytes;
}

std::string_view takeWord(std::string_view &text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSpace));
  text.remove_prefix(word.size());
  return word;
}

SecretText readKeyFile(const std::filesystem::path &path) {
  try {
    return decodeText(readSecretFile(path, 1 << 20));
  } catch (const Error &error) {
    fail(Fault::Input, "no key: {}", error.what());
  }
}

} // namespace

std::string Fingerprint::format() const { return hexOf(as_bytes(std::span(bytes))); }

Fingerprint Fingerprint::parse(std::string_view text) {
  std::string digits;
  for (const unsigned char letter : text)
    if (!std::isspace(letter) && letter != ':' && letter != '-')
      digits += static_cast<char>(std::tolower(letter));
  if (digits.starts_with("sha256"))
    digits.erase(0, 6);
  Fingerprint result;
  // The text is not repeated: it could be a secret, pasted by mistake.
  if (!fromHex(digits, result.bytes.data()))
    fail(Fault::Usage,
         "a fingerprint is the 64 hexadecimal digits that 'wavegate keygen' prints, but this one "
         "has {}",
         digits.find_first_not_of("0123456789abcdef") == std::string::npos
             ? std::to_string(digits.size())
             : "other characters");
  return result;
}

Fingerprint Fingerprint::of(const EVP_PKEY *key) {
  std::array<uint8_t, kKeyBytes> raw{};
  size_t length = raw.size();
  Fingerprint result;
  requireOfOpenSsl(EVP_PKEY_get_raw_public_key(key, raw.data(), &length) == 1, "Ed25519");
  requireOfOpenSsl(
      EVP_Digest(raw.data(), length, result.bytes.data(), nullptr, EVP_sha256(), nullptr) == 1,
      "SHA-256");
  return result;
}

Identity::Identity(const SecretVector<uint8_t> &secret)
    : key_(EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, secret.data(), secret.size()),
           EVP_PKEY_free) {
  requireOfOpenSsl(key_ != nullptr, "Ed25519");
}

Identity Identity::generate() {
  forbidCoreDumps();
  SecretVector<uint8_t> secret(kKeyBytes);
  crypto::fillRandom(as_writable_bytes(std::span(secret)));
  return Identity(secret);
}

Identity Identity::load(const std::filesystem::path &path) {
  const SecretText text = readKeyFile(path);
  std::string_view rest = text.expose();
  if (takeWord(rest) != kMagic)
    fail(Fault::Input, "{} is not a Wavegate key; 'wavegate keygen' makes one", path.string());
  if (const std::string_view format = takeWord(rest); !format.empty() && format != kFormat)
    fail(Fault::Input, "the key {} is in a format that this version of Wavegate does not read",
         path.string());

  Fingerprint stated;
  SecretVector<uint8_t> secret(kKeyBytes);
  if (takeWord(rest) == "fingerprint" && fromHex(takeWord(rest), stated.bytes.data()) &&
      takeWord(rest) == "secret" && fromHex(takeWord(rest), secret.data()) &&
      takeWord(rest).empty()) {
    Identity identity(secret);
    if (identity.fingerprint() == stated)
      return identity;
  }
  fail(Fault::Input, "the key {} is damaged", path.string());
}

void Identity::save(const std::filesystem::path &path) const {
  SecretVector<uint8_t> secret(kKeyBytes);
  size_t length = secret.size();
  if (EVP_PKEY_get_raw_private_key(key_.get(), secret.data(), &length) != 1)
    fail(Fault::Machine, "OpenSSL cannot export a private key");
  SecretText text(
      fmt::format("{} {}\nfingerprint {}\nsecret ", kMagic, kFormat, fingerprint().format()));
  SecretVector<char> digits(2 * kKeyBytes + 1);
  text.append(sodium_bin2hex(digits.data(), digits.size(), secret.data(), secret.size()));
  text.append("\n");

  if (!createFile({path, text.expose(), FileContents::Readers::Owner}))
    fail(Fault::Usage, "{} exists, and a key is never written over a file", path.string());
}

} // namespace wavegate::transport
