#pragma once

#include "runtime/support/descriptor.h"
#include "tools/wavegate/each/checkpoint.h"
#include "tools/wavegate/each/records.h"

namespace wavegate::each {

/// Covers the program, its constants, and the records of the parties that one process plays.
[[nodiscard]] std::string digestOf(driver::Source &source, std::span<const Records *const> records);

/// A file of results that a later run can go on with, and its checkpoint beside it, which
/// docs/batches.md describes. It is locked against other runs.
class Journal {
public:
  enum class Mode { Starts, Resumes };

  /// `digest` is from digestOf(). Fails, and changes nothing, if the file has contents that are not
  /// to be resumed, or that are of another batch or damaged. Half a last line is removed.
  Journal(std::filesystem::path path, Format format, std::string digest, Mode mode);

  /// As it was when the file was opened.
  [[nodiscard]] const Standing &standing() const { return standing_; }
  /// Comes before the first append(). Only the first call counts.
  void meet(const protocol::Token &peer);
  /// Takes formatLines(), and returns when they are on the disk. If it fails, the file is as it
  /// was.
  void append(std::string_view lines);

private:
  /// Fails at a line that the checkpoint's list lacks. If it has no list, it gets one.
  void readResults(Checkpoint &saved);
  [[noreturn]] void refuseLine(size_t number) const;
  void writeCheckpoint(const protocol::Token &peer);

  std::filesystem::path path_;
  std::filesystem::path checkpointPath_;
  Format format_;
  std::string digest_;
  Descriptor file_;
  uint64_t length_ = 0;
  bool hasMet_ = false;
  Standing standing_;
};

} // namespace wavegate::each
