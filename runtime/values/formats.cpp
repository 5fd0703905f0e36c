// The input formats. A new one is a reader in this folder, and a row at the end of kFormats.
#include "runtime/values/columns.h"
#include "runtime/values/readers.h"

namespace wavegate::values {
namespace {

bool opensFasta(Lines lines, const Type & /*type*/) {
  return lines.skip(kCommentMarks).line().starts_with('>');
}

/// A '+' line tells FASTQ from other text with an '@', and so do letters where a sequence is due.
bool opensFastq(Lines lines, const Type &type) {
  if (!takesText(type) || !lines.skip(kCommentMarks).line().starts_with('@'))
    return false;
  if (consistsOf(lines.advance().skip().line(), isLetter) && isText(type))
    return true;
  while (!lines.done() && !lines.line().starts_with('+'))
    lines.advance();
  return !lines.done();
}

bool suitsAny(const Type & /*type*/) { return true; }

constexpr FormatRow kFormats[] = {
    {"json", suitsAny, readJson},
    {"jsonl", suitsAny, readJson},
    {"fasta", takesText, readSequence, opensFasta, forEachRecord},
    {"fastq", takesText, readSequence, opensFastq, forEachRecord},
    {"text", isText, readPlainText},
    {"lines", suitsTable, readTable},
    {"csv", suitsTable, readTable},
    {"tsv", suitsTable, readTable},
    {"spaces", suitsTable, readTable},
    {"", suitsTable, readTable},
    {"vcf", suitsColumns, readVcf, opensVcf},
    {"pgs", suitsColumns, readPgs, opensPgs},
};

} // namespace

const FormatRow &rowOf(Format format) { return kFormats[static_cast<size_t>(format)]; }

std::vector<std::string> formatNames() {
  std::vector<std::string> names;
  for (const FormatRow &row : kFormats)
    if (!row.name.empty())
      names.emplace_back(row.name);
  return names;
}

Format formatNamed(const std::string &name) {
  const auto *found = std::ranges::find(kFormats, name, &FormatRow::name);
  if (name.empty() || found == std::end(kFormats))
    fail(Fault::Usage, "{} is no input format; they are {}", quoteName(name),
         listNames(formatNames()));
  return static_cast<Format>(found - kFormats);
}

std::optional<Format> formatOpening(const Lines &lines, const Type &type) {
  for (const FormatRow &row : kFormats)
    if (row.opens != nullptr && row.opens(lines, type))
      return static_cast<Format>(&row - kFormats);
  return std::nullopt;
}

} // namespace wavegate::values
