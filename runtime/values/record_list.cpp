#include "runtime/values/record_list.h"

#include "runtime/support/hex.h"
#include "runtime/values/input_limits.h"
#include "runtime/values/text.h"

#include <sodium/crypto_generichash.h>

namespace wavegate::values {
namespace {

void skipBlankLines(Lines &lines) {
  while (!lines.done() && lines.line().empty())
    lines.advance();
}

/// Whether a line starts as JSON for these fields does, which tells it from plain text or a table.
bool opensValue(std::string_view line, std::span<const plan::Field> fields) {
  if (line.starts_with('{') || line.starts_with('['))
    return true;
  return fields.size() == 1 &&
         (fields[0].type.isScalar() || (isText(fields[0].type) && line.starts_with('"')));
}

bool isJsonLines(const Source &source, const Lines &first, std::span<const plan::Field> fields) {
  return !source.json.problem.empty() && opensValue(first.line(), fields) &&
         JsonTree::parse(first.line(), source.name).problem.empty();
}

} // namespace

void RecordList::append(const Document &document, std::span<const plan::Field> fields) {
  documents_.push_back(document);
  const Source *source = document.source();
  if (source == nullptr || fields.empty())
    return add(0, {});
  // More likely a pipe that failed than a record of no letters.
  if (trim(source->text()).empty())
    return;
  const bool takesText = fields.size() == 1 && isText(fields[0].type);
  if (const std::optional<RecordFormat> format = takesText ? recordFormat(*source) : std::nullopt) {
    const auto addRecord = [&](const Record &each) { add(each.line, each.text, each.name()); };
    if (source->options.record)
      return addRecord(pickRecord(*source, *format));
    RecordReader reader(*source, *format);
    while (const std::optional<Record> record = reader.next())
      addRecord(*record);
    return;
  }
  Lines first(source->text());
  skipBlankLines(first);
  if (isJsonLines(*source, first, fields))
    return appendLines(*source, fields);
  if (takesText && !isJsonText(*source) && std::ranges::any_of(trim(source->text()), isLineEnd))
    fail(Fault::Input,
         "{} has several lines, and is neither FASTA nor JSON Lines; put a '>' line above each "
         "record, or write each as a JSON string on a line of its own",
         source->name);
  add(0, source->text());
}

void RecordList::appendLines(const Source &source, std::span<const plan::Field> fields) {
  refuseRecordOption(source);
  const size_t first = entries_.size();
  for (Lines lines(source.text()); skipBlankLines(lines), !lines.done(); lines.advance())
    add(lines.number(), lines.line());
  // On its own, a line that is not JSON could pass for plain text or a table.
  for (const Entry &entry : std::span(entries_).subspan(first)) {
    if (const JsonTree tree = JsonTree::parse(entry.text, source.name, entry.line);
        !tree.problem.empty())
      throw Error(Fault::Input, tree.problem);
    if (!opensValue(entry.text, fields))
      fail(Fault::Input, "{}:{}: expected a value of the same kind as on line {}", source.name,
           entry.line, entries_[first].line);
  }
}

void RecordList::add(size_t line, std::string_view text, std::optional<std::string_view> name) {
  if (entries_.size() == kMaxRecords) {
    const Source *source = documents_.back().source();
    fail(Fault::Input, "{}: the records pass the limit of {}; split them",
         source != nullptr ? source->name : "the input", kMaxRecords);
  }
  hasNames_ |= name.has_value();
  entries_.push_back(
      {static_cast<uint32_t>(documents_.size() - 1), static_cast<uint32_t>(line), text, name});
}

Document RecordList::operator[](size_t index) const {
  const Entry &entry = entries_.at(index);
  const Document &whole = documents_[entry.document];
  return entry.line == 0
             ? whole
             : Document(std::make_shared<Source>(*whole.source(), entry.text, entry.line));
}

std::optional<std::string_view> RecordList::nameOf(size_t index) const {
  return hasNames_ ? entries_.at(index).name.value_or("") : entries_.at(index).name;
}

std::string RecordList::digest() const {
  std::array<uint8_t, crypto_generichash_BYTES> digest{};
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  for (const Entry &entry : entries_) {
    const std::array<int64_t, 2> head{
        std::ssize(entry.text), static_cast<uint8_t>(documents_[entry.document].pad().value_or(0))};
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
