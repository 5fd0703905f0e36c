#include "runtime/values/records.h"

#include "runtime/support/error.h"

#include <charconv>
#include <utility>

namespace wavegate::values {
namespace {

bool isComment(std::string_view line) { return line.starts_with(';') || line.starts_with('#'); }

/// The bytes taken by a space at the start of `text`: also a no-break one, in UTF-8 or Latin-1.
size_t spaceLength(std::string_view text) {
  if (text.starts_with("\xc2\xa0"))
    return 2;
  return isSpace(text.front()) || text.front() == '\xa0';
}

/// Which records an option asks for. A bare number may be a name too, as chromosomes' are.
struct Choice {
  explicit Choice(std::string_view option) {
    if (option.starts_with("name=")) {
      name = option.substr(option.find('=') + 1);
      return;
    }
    if (option.starts_with("number="))
      option.remove_prefix(option.find('=') + 1);
    else
      name = option;
    if (consistsOf(option, isDigit))
      std::from_chars(option.data(), option.data() + option.size(), number);
  }

  [[nodiscard]] bool names(const Record &record) const {
    return name && (name == record.header || name == record.name());
  }

  std::optional<std::string_view> name;
  size_t number = 0; ///< From 1.
};

Record onlyRecord(const Source &source, RecordReader reader) {
  const Record first = reader.next().value();
  const std::optional<Record> second = reader.next();
  if (!second)
    return first;
  size_t count = 2;
  while (reader.next())
    ++count;
  fail(Fault::Input,
       "{}:{}: a second record starts here, but the program takes one sequence; pick one with "
       "--record NAME or --record NUMBER (1 to {}), or take all with --each",
       source.name, second->line, count);
}

Record chosenRecord(const Source &source, RecordReader reader, std::string_view option) {
  const Choice choice(option);
  std::optional<Record> chosen;
  size_t chosenNumber = 0;
  size_t count = 0;
  while (const std::optional<Record> record = reader.next()) {
    if (++count != choice.number && !choice.names(*record))
      continue;
    if (chosen)
      fail(Fault::Input,
           "{}: --record {} could mean the record at line {} or the one at line {}; "
           "write --record number={} or --record number={}",
           source.name, quoteName(option), chosen->line, record->line, chosenNumber, count);
    chosen = record;
    chosenNumber = count;
  }
  if (!chosen)
    fail(Fault::Input,
         "{} has no record {}; give the first word of a header, or a number from 1 to {}",
         source.name, quoteName(option), count);
  return *chosen;
}

std::string refuseNonLetter(std::string_view text) {
  const char *remedy = "remove it";
  if (isDigit(text.front()))
    remedy = "remove position numbers";
  else if (text.front() == '-' || text.front() == '.')
    remedy = "remove alignment gaps, or give the program an alphabet that has them";
  else if (text.front() == '>' || text.front() == ';')
    remedy = "a header or a comment needs a line of its own";
  return fmt::format("{} is not a letter of a sequence; {}", describeLetter(text), remedy);
}

/// Gathers the codes of a record's letters.
class SequenceBuilder {
public:
  SequenceBuilder(const Source &source, const plan::Type &letterType, Letters &letters)
      : source_(source), codes_(letterType), anyByte_(letterType.kind == plan::Type::Kind::Char),
        letters_(letters) {
    for (char letter = 'A'; letter <= 'z'; ++letter)
      isPlain_[letter] = isLetter(letter) && codes_.find(toUpper(letter));
  }

  void addLine(std::string_view line, size_t number) {
    while (!line.empty()) {
      if (stopLine_ == 0)
        line.remove_prefix(addPlainLetters(line));
      if (line.empty())
        return;
      const size_t space = spaceLength(line);
      if (space == 0) {
        if (stopLine_ != 0)
          add("*", std::exchange(stopLine_, 0));
        if (line.front() == '*')
          stopLine_ = number;
        else
          add(line, number);
      }
      line.remove_prefix(std::max<size_t>(space, 1));
    }
  }

private:
  /// The common case, quickly. Returns how many it took.
  size_t addPlainLetters(std::string_view line) {
    const auto isPlain = [&](uint8_t c) { return isPlain_[c]; };
    const std::string_view plain(line.begin(), std::ranges::find_if_not(line, isPlain));
    letters_.count += std::ssize(plain);
    for (const char letter : letters_.areKept ? plain : "")
      letters_.codes.push_back(*codes_.find(toUpper(letter)));
    return plain.size();
  }

  void add(std::string_view text, size_t line) {
    const std::optional<uint8_t> code = codes_.find(toUpper(text.front()));
    const bool letter = isLetter(text.front()) || text.front() == '*';
    if (!code || (anyByte_ && !letter))
      fail(Fault::Input, "{}:{}: {}", source_.name, line,
           letter ? codes_.refusal(text) : refuseNonLetter(text));
    letters_.add(*code);
  }

  const Source &source_;
  LetterCodes codes_;
  bool anyByte_;
  Letters &letters_;
  std::array<bool, 256> isPlain_{};
  /// The line of a '*' that is held back, or 0. One that closes a protein is not a letter.
  size_t stopLine_ = 0;
};

/// Whether the header ends in what looks like its own sequence, as when line ends were lost.
bool endsInSequence(std::string_view header) {
  constexpr size_t kLongerThanAWord = 30;
  return header.size() >= kLongerThanAWord &&
         consistsOf(header.substr(header.size() - kLongerThanAWord), isLetter);
}

} // namespace

void skipComments(Lines &lines) {
  while (!lines.done() && (lines.line().empty() || isComment(lines.line())))
    lines.advance();
}

std::optional<Record> RecordReader::next() {
  const bool fastq = format_ == RecordFormat::Fastq;
  const char headerMark = fastq ? '@' : '>';
  skipComments(lines_);
  if (lines_.done())
    return std::nullopt;
  if (!lines_.line().starts_with(headerMark))
    fail(Fault::Input, "{}:{}: expected a record's header, which starts with '{}'", source_.name,
         lines_.number(), headerMark);
  Record record{
      .header = trim(lines_.line().substr(1)), .line = lines_.number(), .text = lines_.rest()};
  lines_.advance();
  const std::string_view rest = lines_.rest();
  size_t letterCount = 0;
  for (; !lines_.done() && !lines_.line().starts_with(fastq ? '+' : '>'); lines_.advance())
    letterCount += lines_.line().size();
  record.body = rest.substr(0, rest.size() - lines_.rest().size());
  if (fastq)
    skipQualities(record, letterCount);
  record.text.remove_suffix(lines_.rest().size());
  return record;
}

// Qualities may start with '@' or '+', so only their number shows where they end.
void RecordReader::skipQualities(const Record &record, size_t letterCount) {
  if (lines_.done())
    fail(Fault::Input, "{}:{}: this FASTQ record has no '+' line; the file may be cut short",
         source_.name, record.line);
  size_t qualityCount = 0;
  for (lines_.advance(); !lines_.done() && qualityCount < letterCount; lines_.advance())
    qualityCount += lines_.line().size();
  if (qualityCount != letterCount)
    fail(Fault::Input, "{}:{}: this FASTQ record needs one quality for each of its {} letters",
         source_.name, record.line, letterCount);
}

Record pickRecord(const Source &source, RecordFormat format) {
  const RecordReader reader(source, format);
  return source.options.record ? chosenRecord(source, reader, *source.options.record)
                               : onlyRecord(source, reader);
}

void readSequence(const Source &source, const Record &record, const plan::Type &letterType,
                  Letters &letters) {
  letters.expect(record.body.size());
  SequenceBuilder builder(source, letterType, letters);
  for (Lines lines(record.body, record.line + 1); !lines.done(); lines.advance())
    if (!isComment(lines.line()))
      builder.addLine(lines.line(), lines.number());
  if (letters.count == 0 && endsInSequence(record.header))
    fail(Fault::Input,
         "{}:{}: the record is empty, but its header ends in what looks like a sequence; "
         "start the letters on a new line",
         source.name, record.line);
}

} // namespace wavegate::values
