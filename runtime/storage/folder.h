// What writing and using a preparation share. docs/internals/stored-files.md describes the files.
#pragma once

#include "runtime/storage/record.h"
#include "runtime/support/block.h"
#include "runtime/support/descriptor.h"
#include "runtime/support/secret.h"

#include <array>
#include <memory>
#include <span>

struct XXH3_state_s;

namespace wavegate::storage {

constexpr const char *kRecordFile = "preparation.json";
constexpr const char *kPlanFolder = "plan";
constexpr const char *kTablesFile = "tables";
/// A preparation can be used exactly while this file exists. It is written last.
constexpr const char *kSecretsFile = "secrets";
/// What the secrets become when they are claimed.
constexpr const char *kSpentFile = "spent";
/// The secrets that a claim leaves, until they replace the others.
constexpr const char *kLaterFile = "later";

/// The start of the two binary files.
using Header = std::array<char, 32>;
constexpr Header kTablesHeader = {"wavegate-tables 1\n"};
constexpr Header kSecretsHeader = {"wavegate-secrets 1\n"};

/// BLAKE2b of the record's text and the secrets. It ends their file, and is erased with them.
using Seal = std::array<unsigned char, 32>;
[[nodiscard]] Seal sealOf(std::string_view record, std::span<const Block> secrets);

/// Secrets in the middle of their file's bytes, so that writing them takes no second copy.
class Secrets {
public:
  explicit Secrets(uint64_t count = 0) : file_(kHeaderBlocks + count + kSealBlocks) {}

  [[nodiscard]] std::span<Block> blocks() { return {&file_[kHeaderBlocks], count()}; }
  [[nodiscard]] std::span<const Block> blocks() const { return {&file_[kHeaderBlocks], count()}; }
  /// Returns the whole file, sealed with the record's text.
  [[nodiscard]] std::string_view seal(std::string_view record);

private:
  static constexpr size_t kHeaderBlocks = sizeof(Header) / sizeof(Block);
  static constexpr size_t kSealBlocks = sizeof(Seal) / sizeof(Block);

  [[nodiscard]] size_t count() const { return file_.size() - kHeaderBlocks - kSealBlocks; }

  SecretVector<Block> file_;
};

/// XXH3 with 128 bits, which keeps up with a fast disk. It shows damage, not forgery.
class TableChecksum {
public:
  TableChecksum();
  void add(std::span<const Block> rows);
  /// Returns kChecksumDigits hexadecimal digits, and starts again.
  [[nodiscard]] std::string finish();

private:
  std::shared_ptr<XXH3_state_s> state_;
};

/// One party's folder, held open and locked against other runs. Every name is looked up in the
/// folder that was opened, even if its path comes to mean another.
class Folder {
public:
  [[nodiscard]] static std::filesystem::path pathOf(const std::filesystem::path &root,
                                                    plan::Party party);
  explicit Folder(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path &path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  [[nodiscard]] bool has(const char *name) const;
  /// Whether it is a file that starts with as much of `header` as it has room for, or with zeros:
  /// one of ours, which may be unfinished or half erased.
  [[nodiscard]] bool hasOwn(const char *name, const Header &header) const;
  /// A file that this makes is private to the user. The result may be no descriptor.
  [[nodiscard]] Descriptor open(const char *name, int flags) const;
  /// Writes a file that is private to the user, whole and durably.
  void write(const char *name, std::string_view bytes) const;
  /// Overwrites a file with zeros and empties it, if it exists.
  void erase(const char *name) const;
  void erase(const Descriptor &file, const char *name) const;
  /// Fails with Fault::Machine and errno's cause, unless `succeeded`.
  void checkWrite(bool succeeded, const char *name) const;

private:
  std::filesystem::path path_;
  Descriptor descriptor_;
};

} // namespace wavegate::storage
