#pragma once

#include "runtime/storage/checkpoint.h"
#include "runtime/support/descriptor.h"

namespace wavegate::storage {

/// How far a party has come in a batch.
struct Standing {
  Token token{};
  Token peerToken{}; ///< Zero until there are results.
  std::vector<Pair> done;
  bool isKept = false; ///< A checkpoint holds the token.

  /// With a new token.
  [[nodiscard]] static Standing fresh();
};

/// Keeps a batch's results, so that a later run can go on with them.
class ResultStore {
public:
  virtual ~ResultStore() = default;
  /// Comes first. `digest` covers the program, its constants and the records.
  [[nodiscard]] virtual Standing open(const std::string &digest) = 0;
  /// Comes before the first append(), if the peer is elsewhere. Only the first call counts.
  virtual void meet(const Token &peer) = 0;
  virtual void append(std::span<const Result> results) = 0;
};

/// A file of results and its checkpoint beside it, which docs/batches.md describes. Once open, it
/// is locked against other runs.
class ResultFile : public ResultStore {
public:
  ResultFile(std::filesystem::path path, Format format, bool resumes)
      : path_(std::move(path)), checkpointPath_(path_.string() + ".batch"), format_(format),
        resumes_(resumes) {}

  /// Fails, and changes nothing, if the file has contents that are not to be resumed, or that are
  /// of another batch or damaged. Half a last line is removed.
  [[nodiscard]] Standing open(const std::string &digest) override;
  void meet(const Token &peer) override;
  void append(std::span<const Result> results) override {
    appendLines(formatLines(format_, results));
  }
  /// Takes formatLines(), and returns when they are on the disk. If it fails, the file is as it
  /// was.
  void appendLines(std::string_view lines);

private:
  /// Returns the file's length.
  [[nodiscard]] uint64_t openAndLock();
  /// Fails at a line that the checkpoint's list lacks. If it has no list, it gets one.
  [[nodiscard]] std::vector<Pair> readResults(Checkpoint &saved);
  [[noreturn]] void refuseLine(size_t number) const;
  void writeCheckpoint(const Token &peer) const;

  std::filesystem::path path_;
  std::filesystem::path checkpointPath_;
  Format format_;
  bool resumes_;
  std::string digest_;
  Token token_{};
  Descriptor file_;
  uint64_t length_ = 0;
  bool hasMet_ = false;
};

} // namespace wavegate::storage
