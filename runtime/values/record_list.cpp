#include "runtime/values/record_list.h"

#include "runtime/support/blake2b.h"
#include "runtime/support/hex.h"
#include "runtime/values/readers.h"

namespace wavegate::values {
namespace {

/// Whether a document gives the values that its bytes usually stand for: in the format that they
/// open as, plain text being literal. An option that only confirms those values changes nothing.
bool isReadAsUsual(const Source &source, const plan::Field &field, Format format) {
  const Format usual = source.format ? source.usualFormat(field.type) : format;
  if (usual == Format::Table && rowOf(format).read == readTable)
    return isUsualTable(source, field);
  if (format == Format::Text && !source.format && isText(field.type) &&
      elementOf(field.type).kind == Kind::Char) {
    const std::string_view literal = literalText(source);
    return !isSpace(literal.back()) && !holdsAny(literal, "\r");
  }
  return format == usual;
}

/// The lines that are records. pandas heads a column that has no name with 0.
Lines linesBelowHeader(const Source &source, const Type &type, Format format) {
  Lines lines = source.lines();
  const Lines first = Lines(lines).skip();
  if (source.options.header == true && (valueOf(type).isScalar() || format == Format::Lines))
    return Lines(first).advance();
  if (!source.options.header && source.format != Format::JsonLines && takesDigits(type) &&
      (first.line() == "0" || first.line() == "\"0\"") && !Lines(first).advance().skip().done())
    source.at(first.number())
        .refuse("this row could be a header or a record; give {} or {}",
                source.option("header", "true"), source.option("header", "false"));
  return lines;
}

} // namespace

void RecordList::append(const Document &document, std::span<const plan::Field> fields) {
  documents_.push_back(document);
  readings_.push_back(static_cast<uint8_t>(document.pad().value_or(0)));
  const Source *source = document.source();
  if (source == nullptr || fields.empty())
    return add({});
  // More likely a pipe that failed than a record of no letters.
  if (trim(source->text()).empty())
    return;
  const plan::Field field = wholeOf(fields);
  const Type &type = field.type;
  const Format format = source->formatFor(type);
  // Checkpoints store digests, in which the usual reading has no code.
  if (const auto header = source->options.header; !isReadAsUsual(*source, field, format))
    readings_.back() |= (header ? 1 + *header : 0) << 8 | (1 + static_cast<int>(format)) << 16;
  if (isText(type) && rowOf(format).forEachRecord != nullptr)
    return rowOf(format).forEachRecord(*source, format, [&](const Record &record) {
      add({.line = static_cast<uint32_t>(record.line),
           .format = format,
           .text = record.text,
           .name = record.name()});
    });
  if (format == Format::Text && !source->format && holdsAny(trim(source->text()), "\r\n"))
    source->at(0).refuse(
        "it is neither FASTA nor JSON Lines, and its lines could be one record or many; give "
        "{}, {} or {}",
        source->formatOption("fasta"), source->formatOption("text"), source->formatOption("lines"));
  if (format == Format::JsonLines ? listsStructs(*source, field)
                                  : format != Format::Lines || !fitsCell(type))
    return add({.text = source->text()});
  Lines lines = linesBelowHeader(*source, type, format);
  for (uint32_t next = lines.number(); !lines.skip().done(); lines.advance()) {
    if (valueOf(type).isScalar() && !source->format && lines.number() != next)
      source->at(next).refuse("this blank line could be a missing record or nothing; fill it in, "
                              "or give {} to skip it",
                              source->formatOption("jsonl"));
    next = lines.number() + 1;
    add({.line = next - 1,
         .format = format == Format::Lines ? Format::Text : Format::Json,
         .text = lines.line()});
  }
}

void RecordList::add(Entry entry) {
  if (entries_.size() == kMaxRecords)
    fail(Fault::Input, "the records pass the limit of {}; split them", kMaxRecords);
  hasNames_ |= entry.name.has_value();
  entry.document = documents_.size() - 1;
  entries_.push_back(entry);
}

Document RecordList::operator[](size_t index) const {
  const Entry &entry = entries_.at(index);
  const Document &whole = documents_[entry.document];
  return entry.line == 0 ? whole
                         : Document(std::make_shared<Source>(*whole.source(), entry.text,
                                                             entry.line, entry.format));
}

std::optional<std::string_view> RecordList::nameOf(size_t index) const {
  return hasNames_ ? entries_.at(index).name.value_or("") : entries_.at(index).name;
}

std::string RecordList::digest() const {
  Blake2b<32> hash;
  for (const Entry &entry : entries_) {
    hash.add(std::array<int64_t, 2>{std::ssize(entry.text), readings_[entry.document]})
        .add(entry.text);
    // The samples of a VCF share its text.
    const Source *source = documents_[entry.document].source();
    if (entry.line == 0 && source != nullptr && source->options.record)
      hash.add(std::string_view(*source->options.record));
  }
  const auto digest = hash.finish();
  return hexOf(as_bytes(std::span(digest)));
}

} // namespace wavegate::values
