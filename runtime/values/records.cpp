#include "runtime/support/option_names.h"
#include "runtime/values/readers.h"

#include <charconv>

namespace wavegate::values {
namespace {

/// With the bytes of a no-break space, in UTF-8 or Latin-1.
constexpr std::string_view kBlanks = " \t\xc2\xa0";

// Qualities may start with '@' or '+', so only their number shows where they end.
void skipQualities(Lines &lines, size_t letterCount, const Place &place) {
  if (lines.done())
    place.refuse("this FASTQ record has no '+' line; the file may be cut short");
  size_t qualityCount = 0;
  for (lines.advance(); !lines.done() && qualityCount < letterCount; lines.advance())
    qualityCount += lines.line().size();
  if (qualityCount != letterCount)
    place.refuse("this FASTQ record needs one quality for each of its {} letters", letterCount);
}

/// A FASTA file may leave out the header of its only record.
Record takeRecord(const Source &source, Format format, Lines &lines) {
  const bool isFastq = format == Format::Fastq;
  const Lines start = lines;
  const bool hasHeader = start.line().starts_with(isFastq ? '@' : '>');
  if (hasHeader)
    lines.advance();
  const Lines body = lines;
  size_t letterCount = 0;
  for (; !lines.done() && !lines.line().starts_with(isFastq ? '+' : '>'); lines.advance())
    letterCount += lines.line().size();
  if (!hasHeader && (isFastq || !lines.done()))
    source.at(start.number())
        .refuse("expected a record's header, which starts with '{}'", isFastq ? '@' : '>');
  const auto since = [&](const Lines &from) {
    return std::string_view(from.rest().begin(), lines.rest().begin());
  };
  const Lines letters(since(body), body.number());
  if (isFastq)
    skipQualities(lines, letterCount, source.at(start.number()));
  return {hasHeader ? trim(start.line().substr(1)) : "", letters, start.number(), since(start)};
}

void addLine(std::string_view line, Letters &letters, const Place &place) {
  while (!(line = letters.append(line)).empty()) {
    const char c = line.front();
    if (isLetter(c) || c == '*')
      place.refuse("{}", letters.refusal(line));
    const size_t blank = line.starts_with("\xc2\xa0") ? 2 : isSpace(c) || c == '\xa0';
    if (blank == 0)
      place.refuse("{} is not a letter of a sequence; {}", describeLetter(line),
                   isDigit(c) ? "remove position numbers"
                   : c == '-' || c == '.'
                       ? "remove alignment gaps, or give the program an alphabet that has them"
                   : c == '>' || c == ';' ? "a header or a comment needs a line of its own"
                   : c == '\0'            ? "save the file as UTF-8"
                                          : "remove it");
    line.remove_prefix(blank);
  }
}

void readRecord(const Source &source, const Record &record, const Type &type, const Place &place,
                Sink &sink) {
  sink.noteSequence(type);
  Letters letters = sink.lettersFor(type, true);
  readLetters(source, record, letters);
  sink.text(type, letters, place);
}

void readRecords(const Source &source, Format format, const Type &list, Sink &sink) {
  int64_t count = 0;
  forEachRecord(source, format, [&](const Record &record) {
    if (!trim(record.text).starts_with(format == Format::Fastq ? '@' : '>') &&
        holdsAny(trim(record.text), "\r\n"))
      source.at(record.line)
          .refuse("with no headers, the lines could be one sequence or many; for many, give {}",
                  source.formatOption("lines"));
    ++count;
  });
  sink.array(list, count, Place(source.place));
  forEachRecord(source, format, [&](const Record &record) {
    readRecord(source, record, elementOf(list), source.at(record.line), sink);
  });
  sink.endArray(list, count);
}

} // namespace

void readLetters(const Source &source, const Record &record, Letters &letters) {
  letters.expect(record.text.size());
  // Each line waits for the next, since a '*' that closes the last is not a letter.
  std::string_view held;
  size_t heldNumber = 0;
  for (Lines lines = record.body; !lines.skip(kCommentMarks).done(); lines.advance()) {
    const std::string_view line = lines.line();
    if (const size_t last = line.find_last_not_of(kBlanks); last != std::string_view::npos) {
      addLine(std::exchange(held, line.substr(0, last + 1)), letters, source.at(heldNumber));
      heldNumber = lines.number();
    }
  }
  addLine(held.substr(0, held.size() - held.ends_with('*')), letters, source.at(heldNumber));
  const std::string_view header = record.header;
  if (letters.count == 0 && header.size() >= kLongerThanAWord &&
      consistsOf(header.substr(header.size() - kLongerThanAWord), isLetter))
    source.at(record.line)
        .refuse("the record is empty, but its header ends in what looks like a sequence; "
                "start the letters on a new line");
}

bool picks(std::string_view option, const Record &record, size_t number) {
  const auto names = [&](std::string_view name) {
    return name == record.header || name == record.name();
  };
  const std::string_view value = option.substr(option.find('=') + 1);
  if (option.starts_with("name="))
    return names(value);
  const bool isNumber = option.starts_with("number=");
  const std::string_view digits = isNumber ? value : option;
  size_t wanted = 0;
  if (consistsOf(digits, isDigit))
    std::from_chars(digits.begin(), digits.end(), wanted);
  return wanted == number || (!isNumber && names(option));
}

void forEachRecord(const Source &source, Format format,
                   const std::function<void(const Record &)> &take) {
  const std::optional<std::string> &option = source.options.record;
  size_t count = 0;
  size_t picked = 0;
  for (Lines lines = source.lines(); !lines.skip(kCommentMarks).done();) {
    const Record record = takeRecord(source, format, lines);
    if (++count; option && !picks(*option, record, count))
      continue;
    if (option && picked != 0)
      source.at(record.line)
          .refuse("{} {} could mean this record or an earlier one; write {} or {}",
                  source.option("record"), quoteName(*option),
                  source.option("record", fmt::format("number={}", picked)),
                  source.option("record", fmt::format("number={}", count)));
    picked = count;
    take(record);
  }
  if (count == 0)
    source.at(0).refuse("there is no record");
  if (picked == 0)
    source.at(0).refuse(
        "there is no record {}; give the first word of a header, or a number from 1 to {}",
        quoteName(option.value_or("")), count);
}

void readSequence(const Source &source, Format format, const plan::Field &field, Sink &sink) {
  const Type &type = field.type;
  if (!isText(type))
    return readRecords(source, format, type, sink);
  std::vector<Record> records;
  size_t count = 0;
  forEachRecord(source, format, [&](const Record &record) {
    if (++count <= 2)
      records.push_back(record);
  });
  if (count > 1)
    source.at(records[1].line)
        .refuse("a second record starts here, but the program takes one sequence; pick one with "
                "{} or {} (1 to {}), or take all with {}",
                source.option("record", "NAME"), source.option("record", "NUMBER"), count,
                option("each"));
  readRecord(source, records[0], type, Place(source.place), sink);
}

} // namespace wavegate::values
