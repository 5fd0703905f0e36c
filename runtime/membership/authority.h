#pragma once

#include "runtime/membership/credential.h"

namespace wavegate::membership {

constexpr uint32_t kMaxMonths = 120;
constexpr uint32_t kMaxPseudonyms = 1024;

/// The folder of a consortium's authority. docs/internals/stored-files.md describes it.
class Authority {
public:
  struct Terms {
    std::string role;
    Period first = 0;
    uint32_t months = 12;
    uint32_t pseudonyms = 32; ///< For each month.
  };

  /// Fails with Fault::Usage if the folder exists and is not empty.
  static Authority create(const std::filesystem::path &folder);
  explicit Authority(std::filesystem::path folder);

  /// In hexadecimal.
  [[nodiscard]] const std::string &name() const { return name_; }
  /// Writes a new credential, and returns its id in hexadecimal.
  [[nodiscard]] std::string issue(const Terms &terms, const std::filesystem::path &output) const;
  /// Revokes credentials, each named by its id or its file, and writes the list of all so far.
  void revoke(std::span<const std::string> credentials, const std::filesystem::path &output) const;

private:
  [[nodiscard]] std::string idOf(const std::string &credential) const;
  [[nodiscard]] std::set<Pseudonym> revoked() const;

  std::filesystem::path folder_;
  std::string name_;
  SecretVector<uint8_t> scalar_;
  SecretVector<uint8_t> seed_;
};

} // namespace wavegate::membership
