#pragma once

#include "runtime/values/input.h"
#include "runtime/values/json.h"

namespace wavegate::values {

/// What a Document holds.
struct Source {
  Source(SecretText bytes, std::string documentName, InputOptions documentOptions);

  [[nodiscard]] std::string_view text() const { return unpacked.expose(); }

  std::string name;
  InputOptions options;
  SecretText unpacked;
  JsonTree json; ///< Of the text.
};

/// Fails if the options ask for a record; for a source that is neither FASTA nor FASTQ.
void refuseRecordOption(const Source &source);

} // namespace wavegate::values
