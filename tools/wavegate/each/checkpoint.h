// The file beside a batch's results that says whose they are. docs/batches.md describes it.
#pragma once

#include "tools/wavegate/each/lines.h"

namespace wavegate::each {

struct Checkpoint {
  std::string digest;
  Format format = Format::JsonLines;
  protocol::Token token{};
  protocol::Token peer{};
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

} // namespace wavegate::each
