#include "runtime/values/readers.h"

namespace wavegate::values {
namespace {

/// Whether a text is all bases, or all residues in capitals or long words, or has a label beside
/// a run of letters that no language would have.
bool looksLikeSequence(std::string_view text) {
  constexpr size_t kShortest = 4, kLongWord = 12, kLongerThanAWord = 30;
  size_t letters = 0, word = 0, longestWord = 0, bases = 0, mostBases = 0;
  bool allBases = true, allResidues = true, allCapitals = true;
  for (const char c : text) {
    const bool isBase = std::string_view("ACGTUN").find(toUpper(c)) != std::string_view::npos;
    const bool isFiller = isSpace(c) || c == '*' || c == '-';
    letters += isLetter(c);
    longestWord = std::max(longestWord, word = isLetter(c) ? word + 1 : 0);
    mostBases = std::max(mostBases, bases = isBase ? bases + 1 : 0);
    allBases &= isBase || isFiller || isDigit(c);
    allResidues &= isFiller || (isLetter(c) && toUpper(c) != 'J' && toUpper(c) != 'O');
    allCapitals &= c == toUpper(c);
  }
  const bool isLabelled =
      holdsAny(text, " \t\r\n") && (longestWord >= kLongerThanAWord || mostBases >= 2 * kShortest);
  return isLabelled || (letters >= kShortest &&
                        (allBases || (allResidues && (allCapitals || longestWord >= kLongWord))));
}

} // namespace

void refuseHiddenSequence(std::string_view text, const Source &source, const Place &place) {
  refuseOtherFormats(text, source, place);
  for (Lines lines(text); !lines.done();) {
    const Lines header = lines;
    lines.advance().skip(kCommentMarks);
    if (holdsAny(header.line().substr(0, 1), ">@") &&
        consistsOf(lines.line(), [](char c) { return isLetter(c) || c == '*'; }))
      place.refuse("line {} could be the header of a sequence, or text; give {}, "
                   "with only comments above it, or {}",
                   header.number(),
                   source.formatOption(header.line()[0] == '>' ? "fasta" : "fastq"),
                   source.formatOption("text"));
  }
  constexpr size_t kSampleBytes = 1 << 16;
  const auto differs = [](char c) { return c <= ' ' || c >= 'a'; };
  if ((text.ends_with('*') || std::ranges::any_of(text, differs)) &&
      looksLikeSequence(Lines(text).skip(kCommentMarks).rest().substr(0, kSampleBytes)))
    place.refuse("this could be a sequence, or text in which case, spaces and line ends count; "
                 "give {} if it has no title, or {}",
                 source.formatOption("fasta"), source.formatOption("text"));
}

void readPlainText(const Source &source, const Type &type, Sink &sink) {
  if (source.options.header == true)
    source.at(0).refuse("plain text has no header; remove that line, or start it with '>'");
  std::string_view text = source.text();
  if (source.format) {
    text.remove_suffix(text.ends_with('\n'));
    text.remove_suffix(text.ends_with('\r'));
    return sink.string(type, text, Place(source.place));
  }
  Letters letters = sink.lettersFor(type);
  const size_t end = text.find_last_not_of(" \t\r\n") + 1;
  const bool spacesCount = letters.codeOf(' ') >= 0 && !consistsOf(text.substr(0, end), [](char c) {
                             return c >= 'A' && c <= 'Z';
                           });
  text = text.substr(0, spacesCount ? text.find_first_of("\r\n", end) : end);
  if (type.parts[0].kind == Kind::Char)
    refuseHiddenSequence(text, source, Place(source.place));
  letters.expect(text.size());
  for (Lines lines(text); !lines.done(); lines.advance()) {
    const std::string_view line = lines.untrimmed();
    const Place place = source.at(lines.number());
    if (!line.empty() && isSpace(line.back()) && letters.codeOf('\n') >= 0)
      place.refuse(
          "the space that ends this line could be a slip or a letter; remove it, or give {}",
          source.formatOption("text"));
    const std::string_view rest = letters.append(line);
    if (!rest.empty() && !isSpace(rest[0]))
      source.at(lines.number(), line.size() - rest.size() + 1).refuse("{}", letters.refusal(rest));
    if (!rest.empty() || (line.size() < lines.rest().size() && !letters.append("\n").empty()))
      place.refuse("a space or line end could part several sequences, or lie within one; for one, "
                   "give {}",
                   source.formatOption("fasta"));
  }
  sink.text(type, letters, Place(source.place));
}

} // namespace wavegate::values
