// The files of an authority: lines of a name and a value, which it has signed.
#pragma once

#include "runtime/support/secret.h"

#include <array>
#include <filesystem>
#include <span>

namespace wavegate::membership {

/// Of Ed25519.
using PublicKey = std::array<uint8_t, 32>;
constexpr size_t kSeedBytes = 32;
constexpr size_t kMaxSignedFileBytes = 64 << 20;

class SignedWriter {
public:
  /// `kind` is one word, such as "credential". The seed of the authority's key outlives this.
  SignedWriter(std::string_view kind, std::span<const uint8_t> seed);

  void add(std::string_view name, std::string_view text);
  void addBytes(std::string_view name, std::span<const uint8_t> bytes);
  /// One of these two comes last.
  [[nodiscard]] SecretText finish();
  /// Only its owner can read the file. Fails with Fault::Usage if the name is taken.
  void save(const std::filesystem::path &path);

private:
  SecretVector<uint8_t> key_;
  SecretText text_;
};

/// Each function fails with Fault::Input, and names the file.
class SignedReader {
public:
  /// Fails unless it is of this kind, and signed by the authority that it names.
  SignedReader(std::string_view kind, SecretText text, std::string name);
  [[nodiscard]] static SignedReader open(std::string_view kind, const std::filesystem::path &path);

  [[nodiscard]] const PublicKey &authority() const { return authority_; }
  /// Whether the next line has this name.
  [[nodiscard]] bool isAt(std::string_view name) const;
  /// The next line's value, which lasts as long as this.
  [[nodiscard]] std::string_view take(std::string_view name);
  void takeBytes(std::string_view name, std::span<uint8_t> bytes);
  void expectEnd() const { require(next_ == lines_.size()); }
  void require(bool holds) const;

private:
  SecretText text_;
  std::string name_;
  std::vector<std::string_view> lines_;
  size_t next_ = 0;
  PublicKey authority_{};
};

} // namespace wavegate::membership
