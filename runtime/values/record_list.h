#pragma once

#include "runtime/values/input.h"

namespace wavegate::values {

enum class Format;

/// One party's inputs to many runs of a program. Failures are those of input.h.
class RecordList {
public:
  /// Adds each record of a FASTA or FASTQ file, or each line of JSON Lines; any other document is
  /// one record. `fields` are as for inferSizes().
  void append(const Document &document, std::span<const plan::Field> fields);

  [[nodiscard]] size_t size() const { return entries_.size(); }
  /// Its messages give the record's line.
  [[nodiscard]] Document operator[](size_t index) const;
  /// The first word of a record's header, as the file has it; nothing if none has a header.
  [[nodiscard]] std::optional<std::string_view> nameOf(size_t index) const;
  /// Changes with any record or name, and with an option that changes a value. It allows guesses,
  /// so it must not go to the peer.
  [[nodiscard]] std::string digest() const;

private:
  struct Entry {
    uint32_t document;
    uint32_t line; ///< Zero for the whole document.
    Format format; ///< Of a part.
    std::string_view text;
    std::optional<std::string_view> name;
  };

  void add(Entry entry);

  std::vector<Document> documents_;
  std::vector<int64_t> readings_; ///< What the digest holds of how each document is read.
  std::vector<Entry> entries_;
  bool hasNames_ = false;
};

} // namespace wavegate::values
