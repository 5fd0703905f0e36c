#pragma once

#include "runtime/values/input.h"
#include "runtime/values/json.h"

namespace wavegate::values {

/// What a Document holds.
struct Source {
  Source(std::string bytes, std::string documentName, InputOptions documentOptions);
  Source(const Source &) = delete;
  Source &operator=(const Source &) = delete;
  ~Source();

  std::string name;
  InputOptions options;
  std::string text; ///< Unpacked. Wiped at the end.
  JsonTree json;    ///< Of `text`.
};

/// Fails if the options ask for a record; for a source that is neither FASTA nor FASTQ.
void refuseRecordOption(const Source &source);

} // namespace wavegate::values
