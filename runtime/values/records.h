#pragma once

#include "runtime/values/letters.h"
#include "runtime/values/lines.h"
#include "runtime/values/source.h"

namespace wavegate::values {

enum class RecordFormat { Fasta, Fastq };

/// One sequence of a FASTA or FASTQ file. It points into its source.
struct Record {
  std::string_view header; ///< Less its '>' or '@'.
  std::string_view body;   ///< The lines of letters, which follow the header's.
  size_t line = 0;         ///< The header's.
  std::string_view text;   ///< All of its lines.

  /// The header's first word.
  [[nodiscard]] std::string_view name() const {
    return header.substr(0, header.find_first_of(" \t"));
  }
};

/// Moves past blank lines and comments.
void skipComments(Lines &lines);

/// The records of a source, in order.
class RecordReader {
public:
  RecordReader(const Source &source, RecordFormat format)
      : source_(source), format_(format), lines_(source.text(), source.firstLine) {}

  /// Nothing at the end. Fails, with the line, for a record that is not well formed.
  std::optional<Record> next();

private:
  void skipQualities(const Record &record, size_t letterCount);

  const Source &source_;
  RecordFormat format_;
  Lines lines_;
};

/// The only record, or the one that the source's options name. Fails unless that is exactly one.
[[nodiscard]] Record pickRecord(const Source &source, RecordFormat format);

/// The letters of a record in upper case, as codes of `letterType`. Fails, with the line, for
/// anything that is neither a letter of that type nor to be skipped.
void readSequence(const Source &source, const Record &record, const plan::Type &letterType,
                  Letters &letters);

} // namespace wavegate::values
