// The file beside a batch's results that says whose they are. See docs/internals/stored-files.md.
#pragma once

#include "runtime/storage/lines.h"

#include <array>
#include <filesystem>

namespace wavegate::storage {

/// Names one party's part in a batch, over all its interruptions. It is random, and no key.
using Token = std::array<uint8_t, 16>;

struct Checkpoint {
  std::string digest;
  Format format = Format::JsonLines;
  Token token{};
  Token peer{};
  /// checksumOf() each line that the batch has written. A checkpoint may lack the list.
  std::optional<std::vector<uint64_t>> checksums;

  /// Fails with Fault::Input if the file is damaged, or no checkpoint of this version.
  [[nodiscard]] static Checkpoint read(const std::filesystem::path &path);
  /// Whole or not at all, durably, and for its owner only.
  void write(const std::filesystem::path &path) const;
};

/// Of a line without its end. It shows mistakes, not forgery.
[[nodiscard]] uint64_t checksumOf(std::string_view line);
/// Durably adds those of whole `lines` to a checkpoint that has a list.
void appendChecksums(const std::filesystem::path &checkpoint, std::string_view lines);

} // namespace wavegate::storage
