#include "runtime/values/text.h"

#include "runtime/support/error.h"
#include "runtime/values/records.h"

namespace wavegate::values {
namespace {

constexpr std::string_view kPlainTextRemedy = "if it is plain text, write it as a JSON string";

bool hasLineStarting(Lines lines, std::string_view start) {
  while (!lines.done() && !lines.line().starts_with(start))
    lines.advance();
  return !lines.done();
}

bool isSequenceLine(std::string_view line) {
  return consistsOf(line, [](char c) { return isLetter(c) || c == '*'; });
}

bool precedesSequence(Lines lines) {
  lines.advance();
  skipComments(lines);
  return isSequenceLine(lines.line());
}

/// Nothing for plain text. `first` is at the first line that is not blank or a comment.
std::optional<RecordFormat> recordFormat(const Lines &first) {
  if (first.line().starts_with('>'))
    return RecordFormat::Fasta;
  if (first.line().starts_with('@') && (precedesSequence(first) || hasLineStarting(first, "+")))
    return RecordFormat::Fastq;
  return std::nullopt;
}

const char *otherSequenceFormat(const Lines &first) {
  const std::string_view line = first.line();
  if (line.starts_with("LOCUS ") && hasLineStarting(first, "ORIGIN"))
    return "GenBank";
  if (line.starts_with("ID   ") && hasLineStarting(first, "SQ "))
    return "EMBL or UniProt";
  if (line.starts_with("@HD\t") || line.starts_with("@SQ\t"))
    return "SAM";
  if (line.starts_with("BAM\x01"))
    return "BAM";
  return nullptr;
}

/// As plain text, the title or header of a FASTA file that is slightly wrong would count as
/// letters.
void refuseNearFasta(const Source &source, const Lines &first) {
  if (trim(source.text()).starts_with(';') && isSequenceLine(first.line()))
    fail(Fault::Input,
         "{}:{}: this looks like FASTA without a header; put a '>' line above the letters, or, {}",
         source.name, first.number(), kPlainTextRemedy);
  for (Lines lines = first; !lines.done(); lines.advance())
    if (lines.line().starts_with('>') && precedesSequence(lines))
      fail(Fault::Input,
           "{}:{}: this looks like a FASTA header, but line {} comes before it; start such lines "
           "with ';', or, {}",
           source.name, lines.number(), first.number(), kPlainTextRemedy);
}

bool opensLikeJson(std::string_view text) {
  return text.starts_with('"') || text.starts_with('[') || text.starts_with('{');
}

/// Whether the text would be JSON without its leading comments or its Markdown fence.
bool isDressedJson(const Source &source) {
  constexpr std::string_view kFence = "```";
  constexpr size_t kLongestDress = 1 << 16;
  Lines lines(source.text().substr(0, kLongestDress));
  for (skipComments(lines); lines.line().starts_with("//") || lines.line().starts_with(kFence);
       skipComments(lines))
    lines.advance();
  std::string_view rest = trim(source.text().substr(lines.rest().data() - source.text().data()));
  if (rest.ends_with(kFence))
    rest.remove_suffix(kFence.size());
  return opensLikeJson(rest) && JsonTree::parse(rest, source.name).problem.empty();
}

void readPlainText(const Source &source, const plan::Type &letterType, Letters &found) {
  std::string_view text = source.text();
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos)
    fail(Fault::Input, "{}:{}: a zero byte, so this is no text; give raw bytes as a JSON list",
         source.name, positionOf(text, zero).line);
  if (text.ends_with('\n'))
    text.remove_suffix(1);
  if (text.ends_with('\r'))
    text.remove_suffix(1);
  const LetterCodes letters(letterType);
  // Spaces within may part several sequences, but those at the end cannot.
  while (!text.empty() && isSpace(text.back()) && !letters.find(text.back()))
    text.remove_suffix(1);
  found.expect(text.size());
  const size_t count = letters.append(text, found);
  if (count == text.size())
    return;
  const Position position = positionOf(text, count);
  fail(Fault::Input, "{}:{}:{}: {}", source.name, position.line, position.column,
       isSpace(text[count]) ? "a space or line end counts in plain text, and the alphabet has "
                              "none; add a first line '>name' to make the file FASTA"
                            : letters.refusal(text.substr(count)));
}

} // namespace

bool looksLikeJson(const Source &source) {
  const std::string_view text = trim(source.text());
  return text.starts_with('[') || text.starts_with('{') ||
         (!opensLikeJson(text) && isDressedJson(source));
}

bool isJsonText(const Source &source) {
  if (!opensLikeJson(trim(source.text())) && !isDressedJson(source))
    return false;
  if (!source.json.problem.empty())
    fail(Fault::Input, "{} (the file looks like JSON; {})", source.json.problem, kPlainTextRemedy);
  return true;
}

std::optional<RecordFormat> recordFormat(const Source &source) {
  Lines first(source.text());
  skipComments(first);
  return otherSequenceFormat(first) != nullptr ? std::nullopt : recordFormat(first);
}

void readTextFile(const Source &source, const plan::Type &letterType, Letters &letters) {
  Lines first(source.text());
  skipComments(first);
  if (const char *format = otherSequenceFormat(first))
    fail(Fault::Input, "{} is in {} format; convert it to FASTA", source.name, format);
  if (const std::optional<RecordFormat> format = recordFormat(first))
    return readSequence(source, pickRecord(source, *format), letterType, letters);
  refuseNearFasta(source, first);
  refuseRecordOption(source);
  readPlainText(source, letterType, letters);
}

} // namespace wavegate::values
