#pragma once

#include "runtime/values/input.h"
#include "runtime/values/json.h"

namespace wavegate::values {

/// What a Document holds.
struct Source {
  Source(SecretText bytes, std::string documentName, InputOptions documentOptions);
  /// One record of `whole`: `part` of its text, from this line on.
  Source(const Source &whole, std::string_view part, size_t line);

  [[nodiscard]] std::string_view text() const { return unpacked.expose(); }

  std::string name;
  std::string place = name; ///< For a message about the whole value: a record adds its line.
  size_t firstLine = 1;
  InputOptions options;
  SecretText unpacked;
  JsonTree json; ///< Of the text.
};

/// Fails if the options ask for a record; for a source that is neither FASTA nor FASTQ.
void refuseRecordOption(const Source &source);

} // namespace wavegate::values
