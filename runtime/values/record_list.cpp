#include "runtime/values/record_list.h"

#include "runtime/support/hex.h"
#include "runtime/values/input_limits.h"
#include "runtime/values/readers.h"

#include <sodium/crypto_generichash.h>

namespace wavegate::values {
namespace {

/// Checkpoints store digests, so an option that is not given must add nothing.
int64_t optionsCode(const Source *source) {
  if (source == nullptr)
    return 0;
  const std::optional<bool> header = source->options.header;
  return static_cast<uint8_t>(source->options.pad.value_or(0)) | (header ? 1 + *header : 0) << 8 |
         (source->format ? 1 + static_cast<int>(*source->format) : 0) << 16;
}

} // namespace

void RecordList::append(const Document &document, std::span<const plan::Field> fields) {
  documents_.push_back(document);
  const Source *source = document.source();
  if (source == nullptr || fields.empty())
    return add({});
  // More likely a pipe that failed than a record of no letters.
  if (trim(source->text()).empty())
    return;
  const plan::Field field = wholeOf(fields);
  const Type &type = field.type;
  const Format format = source->formatFor(type);
  if (isText(type) && (format == Format::Fasta || format == Format::Fastq))
    return forEachRecord(*source, format, [&](const Record &record) {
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
  uint32_t next = 1;
  for (Lines lines = source->lines(); !lines.skip().done(); lines.advance()) {
    if (type.isScalar() && !source->format && lines.number() != next)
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
  std::array<uint8_t, crypto_generichash_BYTES> digest{};
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  for (const Entry &entry : entries_) {
    const std::array<int64_t, 2> head{std::ssize(entry.text),
                                      optionsCode(documents_[entry.document].source())};
    crypto_generichash_update(&state, reinterpret_cast<const uint8_t *>(head.data()), sizeof head);
    if (!entry.text.empty())
      crypto_generichash_update(&state, reinterpret_cast<const uint8_t *>(entry.text.data()),
                                entry.text.size());
  }
  crypto_generichash_final(&state, digest.data(), digest.size());
  sodium_memzero(&state, sizeof state);
  return hexOf(as_bytes(std::span(digest)));
}

} // namespace wavegate::values
