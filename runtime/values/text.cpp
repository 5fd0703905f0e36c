#include "runtime/values/readers.h"

#include <array>

namespace wavegate::values {
namespace {

/// How much a text looks like a sequence. A word or a name may be Possible, but is not Clear.
enum class Likeness { None, Possible, Clear };

bool isOneOf(char c, std::string_view capitals) {
  return capitals.find(toUpper(c)) != std::string_view::npos;
}

/// Only letters tell bases. Residues are nearly all letters, so they must also be in capitals or
/// in long words, with few signs and few of J and O, which proteins lack.
Likeness likenessOfLetters(std::string_view text) {
  constexpr size_t kShortest = 4, kLongWord = 12, kBlock = 9;
  size_t letters = 0, words = 0, word = 0, longestWord = 0, bases = 0, mostBases = 0, strays = 0;
  bool allBases = true, allCodes = true, allCapitals = true, followsSign = false;
  for (const char c : text) {
    const bool isBase = isOneOf(c, "ACGTUN");
    const bool isSign = !isLetter(c) && !isSpace(c) && c != '*' && c != '-';
    letters += isLetter(c);
    longestWord = std::max(longestWord, word = isLetter(c) ? word + 1 : 0);
    words += word == 1;
    mostBases = std::max(mostBases, bases = isBase ? bases + 1 : 0);
    strays += isOneOf(c, "JO") ? 2 : isSign && !followsSign;
    followsSign = isSign;
    allBases &= isBase || !isLetter(c);
    allCodes &= isBase || !isLetter(c) || isOneOf(c, "RYSWKMBDHV"); // IUPAC's, for unsure bases.
    allCapitals &= c == toUpper(c);
  }
  const bool hasEachBase = std::ranges::all_of(
      std::array{"Aa", "Cc", "Gg", "TtUu"}, [&](const char *base) { return holdsAny(text, base); });
  const bool hasLongWords =
      (longestWord >= kLongWord && strays == 0) ||
      (letters >= kBlock * words && (longestWord >= kLongWord || letters >= kLongerThanAWord));
  const bool isResidues = strays * kLongWord <= letters && (allCapitals || hasLongWords);
  if (mostBases >= 2 * kShortest ||
      (longestWord >= kLongerThanAWord && (isResidues || holdsAny(text, " \t\r\n"))))
    return Likeness::Clear;
  return letters >= kShortest && (allBases || (allCodes && hasEachBase) || isResidues)
             ? Likeness::Possible
             : Likeness::None;
}

/// Fails for the content of a file of sequences, which would be read with its headers.
void refuseHeaders(std::string_view text, const Source &source, const Place &place) {
  refuseOtherFormats(text, source, place);
  const size_t firstLine = Lines(text).skip(kCommentMarks).number();
  for (Lines lines(text); !lines.done();) {
    const Lines header = lines;
    const std::string_view below = lines.advance().skip(kCommentMarks).line();
    const bool isFasta = header.line().starts_with('>');
    if ((isFasta || header.line().starts_with('@')) && !below.empty() &&
        ((isFasta && header.number() == firstLine) ||
         consistsOf(below, [](char c) { return isLetter(c) || c == '*'; }) ||
         likenessOfLetters(below.substr(0, kSampleBytes)) != Likeness::None))
      place.refuse("line {} could be the header of a sequence, or text; give {}, "
                   "with only comments above it, or {}",
                   header.number(), source.formatOption(isFasta ? "fasta" : "fastq"),
                   source.formatOption("text"));
  }
}

/// With or without a title. Fails as refuseHeaders() does.
Likeness likenessOf(std::string_view text, const Source &source, const Place &place) {
  // About one random byte in nine is a control character.
  const std::string_view start = text.substr(0, kSampleBytes);
  const auto isControl = [](uint8_t c) { return c != 0 && c < ' ' && !isSpace(c); };
  if (std::ranges::count_if(start, isControl) * 16 > std::ssize(start))
    return Likeness::None;
  // Less its zero bytes and its byte-order mark, a sequence in UTF-16 is the same in ASCII.
  SecretVector<char> narrow;
  if (start.find('\0') != std::string_view::npos) {
    std::ranges::remove_copy(start, std::back_inserter(narrow), '\0');
    text = {narrow.data(), narrow.size()};
  }
  text.remove_prefix(std::min(text.find_first_not_of("\xef\xbb\xbf\xfe\xff"), text.size()));
  refuseHeaders(text, source, place);
  const std::string_view body = Lines(text).skip(kCommentMarks).rest().substr(0, kSampleBytes);
  const size_t titleEnd = std::min(body.find_first_of("\t\r\n"), body.size());
  return std::max(likenessOfLetters(body), likenessOfLetters(body.substr(titleEnd)));
}

} // namespace

void refuseSequence(bool isListed, const Source &source, const Place &place) {
  // No file's format applies within a list.
  place.refuse(
      "this could be a sequence, or text in which case, spaces and line ends count; {}, or give {}",
      isListed ? "write only its letters, in capitals"
               : "give " + source.formatOption("fasta") + " if it has no title",
      source.formatOption("text"));
}

bool vetText(std::string_view text, bool isListed, const Source &source, const Place &place) {
  Likeness likeness = Likeness::Clear;
  try {
    likeness = likenessOf(text, source, place);
  } catch (const Error &) {
    if (!isListed)
      throw;
  }
  if (likeness >= (isListed ? Likeness::Clear : Likeness::Possible) && differsAsFasta(text))
    refuseSequence(isListed, source, place);
  return likeness != Likeness::None;
}

std::string refusalBesideSequence(const Source &source, const Type &type) {
  if (const std::string named = source.options.format.value_or("");
      named == "text" || named.starts_with("json"))
    return "";
  const Format usual = source.usualFormat(type);
  const bool isPlain = source.options.doubtsStrings || (!source.format && usual == Format::Text);
  const bool isLines = source.place != source.name || usual == Format::JsonLines;
  return fmt::format("{}: case, spaces and a final '*' count here, but not in the other party's "
                     "FASTA or FASTQ; {}, or give {}{}",
                     source.place,
                     isPlain && isText(type) ? "give " + source.formatOption("fasta")
                                             : "write only capitals, with no final '*'",
                     isPlain ? "" : "JSON with ",
                     source.formatOption(isPlain   ? "text"
                                         : isLines ? "jsonl"
                                                   : "json"));
}

std::string_view literalText(const Source &source) {
  std::string_view text = source.text();
  text.remove_suffix(text.ends_with('\n'));
  text.remove_suffix(text.ends_with('\r'));
  return text;
}

void readPlainText(const Source &source, Format /*format*/, const plan::Field &field, Sink &sink) {
  const Type &type = field.type;
  if (source.options.header == true)
    source.at(0).refuse("plain text has no header; remove that line, or start it with '>'");
  if (source.format)
    return sink.string(type, literalText(source), Place(source.place));
  std::string_view text = source.text();
  Letters letters = sink.lettersFor(type);
  const size_t end = text.find_last_not_of(" \t\r\n") + 1;
  if (end == 0)
    source.at(0).refuse(
        "it is empty, as after a command that failed; for a text of no letters, give {}",
        source.formatOption("text"));
  const bool spacesCount = letters.codeOf(' ') >= 0 && !consistsOf(text.substr(0, end), [](char c) {
                             return c >= 'A' && c <= 'Z';
                           });
  text = text.substr(0, spacesCount ? text.find_first_of("\r\n", end) : end);
  if (elementOf(type).kind == Kind::Char && differsAsFasta(text))
    vetText(text, false, source, Place(source.place));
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
  sink.noteSpelling(type, text);
  sink.text(type, letters, Place(source.place));
}

} // namespace wavegate::values
