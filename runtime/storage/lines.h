// A batch's results as text, a line for each. docs/batches.md shows the forms.
#pragma once

#include "runtime/plan/party.h"
#include "runtime/values/output.h"

#include <optional>

namespace wavegate::storage {

/// One record of each party, counted from 0.
using Pair = plan::ByParty<uint32_t>;

/// What a process knows of one pair's job.
struct Result {
  Pair records;
  plan::ByParty<std::optional<std::string>> names; ///< As their files have them.
  plan::ByParty<std::optional<values::Value>> outputs;
};

enum class Format { JsonLines, Tsv };

/// Whole lines, under the header that TSV has. `results` is not empty.
[[nodiscard]] std::string formatLines(Format format, std::span<const Result> results);
/// Those lines as they follow others.
[[nodiscard]] std::string_view withoutHeader(Format format, std::string_view lines);

[[nodiscard]] bool isHeader(Format format, std::string_view line);
/// Whether a line of formatLines() that was cut short could be this.
[[nodiscard]] bool couldStartLine(Format format, std::string_view text);
/// The records that a line of formatLines() is about, or nothing if it is no such line.
[[nodiscard]] std::optional<Pair> pairOf(Format format, std::string_view line);

} // namespace wavegate::storage
