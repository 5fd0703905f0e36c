#pragma once

#include "runtime/values/records.h"

namespace wavegate::values {

/// Whether a source that stands for text is to be read as JSON: a string, a list or an object.
/// Fails if it looks like one and is not valid, since it could as well be plain text.
[[nodiscard]] bool isJsonText(const Source &source);

/// Whether a source is meant as a JSON list or object, valid or not.
[[nodiscard]] bool looksLikeJson(const Source &source);

/// Nothing for a file that is neither FASTA nor FASTQ.
[[nodiscard]] std::optional<RecordFormat> recordFormat(const Source &source);

/// The letters of a FASTA, FASTQ or plain text file. Fails for a letter that `letterType` lacks,
/// and for a file that could be more than one of these.
void readTextFile(const Source &source, const plan::Type &letterType, Letters &letters);

} // namespace wavegate::values
