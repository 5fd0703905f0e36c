#pragma once

#include "runtime/values/letters.h"
#include "runtime/values/source.h"

namespace wavegate::values {

/// Whether a source that stands for text is to be read as JSON: a string, a list or an object.
/// Fails if it looks like one and is not valid, since it could as well be plain text.
[[nodiscard]] bool isJsonText(const Source &source);

/// The codes of a FASTA, FASTQ or plain text file. Fails for a letter that `letterType` lacks, and
/// for a file that could be more than one of these.
[[nodiscard]] Codes readTextFile(const Source &source, const plan::Type &letterType);

} // namespace wavegate::values
