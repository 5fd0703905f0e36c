// A batch's results as text, a line for each. docs/batches.md shows the forms.
#pragma once

#include "tools/wavegate/each/result.h"

#include <filesystem>

namespace wavegate::each {

enum class Format { JsonLines, Tsv };

/// The one that is named, "jsonl" or "tsv", or else the one that suits the file's name. Fails with
/// Fault::Usage for another name.
[[nodiscard]] Format chooseFormat(const std::optional<std::string> &name,
                                  const std::filesystem::path &file);

/// Whole lines, under the header that TSV has. `results` is not empty.
[[nodiscard]] std::string formatLines(Format format, std::span<const Result> results);
/// Those lines as they follow others.
[[nodiscard]] std::string_view withoutHeader(Format format, std::string_view lines);

[[nodiscard]] bool isHeader(Format format, std::string_view line);
/// Whether a line of formatLines() that was cut short could be this.
[[nodiscard]] bool couldStartLine(Format format, std::string_view text);
/// The records that a line of formatLines() is about, or nothing if it is no such line.
[[nodiscard]] std::optional<Pair> pairOf(Format format, std::string_view line);

} // namespace wavegate::each
