#pragma once

#include "runtime/support/secret.h"

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace wavegate::transport {

/// SHA-256 of the 32 bytes of an Ed25519 public key. It is not secret.
struct Fingerprint {
  std::array<uint8_t, 32> bytes{};

  /// 64 hexadecimal digits in lower case.
  [[nodiscard]] std::string format() const;
  /// Takes either case, a leading "sha256:", and spaces, colons or hyphens between the digits.
  /// Anything else, a shortened fingerprint included, is a Fault::Usage.
  [[nodiscard]] static Fingerprint parse(std::string_view text);
  /// Of an Ed25519 key.
  [[nodiscard]] static Fingerprint of(const evp_pkey_st *key);

  friend bool operator==(const Fingerprint &, const Fingerprint &) = default;
};

/// A party's Ed25519 key pair. Copies share one key, which is wiped with the last of them.
/// It may be made before fork() and used after.
class Identity {
public:
  /// Of 32 secret bytes.
  explicit Identity(const SecretVector<uint8_t> &secret);
  [[nodiscard]] static Identity generate();
  /// Fails with Fault::Input if the file is missing, unreadable, damaged or not a key.
  [[nodiscard]] static Identity load(const std::filesystem::path &path);
  /// Makes a file that only its owner can read, whole or not at all. Fails if `path` exists.
  void save(const std::filesystem::path &path) const;

  [[nodiscard]] Fingerprint fingerprint() const { return Fingerprint::of(key_.get()); }
  /// OpenSSL's EVP_PKEY.
  [[nodiscard]] evp_pkey_st *handle() const { return key_.get(); }

private:
  std::shared_ptr<evp_pkey_st> key_;
};

} // namespace wavegate::transport
