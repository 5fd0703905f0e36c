#include "runtime/values/input.h"

#include "runtime/support/option_names.h"
#include "runtime/values/cells.h"
#include "runtime/values/key.h"
#include "runtime/values/readers.h"

#include <cassert>

namespace wavegate::values {
namespace {

/// Matches JSON to a type.
struct JsonReader {
  void read(JsonValue value, const Type &type, const Place &place) {
    const bool isKey = valueOf(type).form == Form::Digest && value.kind() == JsonKind::String;
    if (isKey && keyOf(value.text()).empty())
      return sink.missing(type, place);
    if (type.form == Form::Optional && value.kind() == JsonKind::Null)
      return sink.missing(type, place);
    if (isKey && !source.options.format && isMissing(value.text(), type))
      place.refuse("this could be a missing key or a key; write null, or give {}",
                   source.formatOption(formatName));
    if (isKey)
      vetKey(value.text(), source, formatName, place);
    readValue(value, valueOf(type), place);
    sink.endValue(type);
  }

  void readValue(JsonValue value, const Type &type, const Place &place) {
    if (type.isScalar()) {
      sink.scalar(type, value.kind(), value.text(), place);
    } else if (isText(type) && value.kind() == JsonKind::String) {
      readText(value.text(), type, place);
    } else if (isStruct(type) && !type.isTuple) {
      readObject(value, type, place);
    } else {
      readList(value, type, place);
    }
  }

  void readText(std::string_view letters, const Type &type, const Place &place) {
    if (source.options.doubtsStrings && elementOf(type).kind == Kind::Char) {
      const bool mayBeSequence = vetText(letters, openLists > 0, source, place);
      hasListedWord |= openLists > 0 && !mayBeSequence;
      hasListedDoubt |= openLists > 0 && differsAsFasta(letters);
    }
    if (source.options.hasSequence)
      sink.noteSequence(type);
    sink.string(type, letters, place);
  }

  void readList(JsonValue list, const Type &type, const Place &place) {
    if (list.kind() != JsonKind::List)
      refuseKind(list.kind(),
                 isText(type)   ? "a string or a list of letters"
                 : type.isTuple ? fmt::format("a list of {} values", type.parts.size())
                                : "a list",
                 place);
    if (type.isTuple && list.size() != type.parts.size())
      place.refuse("expected {} values, but found {}", type.parts.size(), list.size());
    if (!type.isTuple && !isText(type))
      sink.array(type, static_cast<int64_t>(list.size()), place);
    SecretVector<char> letters;
    JsonValue element = list.first();
    ++openLists;
    for (size_t i = 0; i < list.size(); ++i, element = element.next()) {
      const Type &part = partsOf(type)[type.isTuple ? i : 0];
      if (isText(type))
        letters.push_back(letterOf(element.kind(), element.text(), part, place.element(i)));
      else
        read(element, part, place.element(i));
    }
    --openLists;
    if (isText(type))
      readText({letters.data(), letters.size()}, type, place);
    else
      sink.endArray(type, static_cast<int64_t>(list.size()));
  }

  void readObject(JsonValue object, const Type &type, const Place &place) {
    if (object.kind() != JsonKind::Object)
      refuseKind(object.kind(), "an object with the keys " + listNames(type.names), place);
    std::vector<std::optional<JsonValue>> members(type.names.size());
    JsonValue key = object.first();
    for (size_t i = 0; i < object.size(); ++i, key = key.next().next()) {
      const size_t number = std::ranges::find(type.names, key.text()) - type.names.begin();
      if (number == members.size())
        place.refuse("unknown key {}; the keys are {}", quoteName(key.text()),
                     listNames(type.names));
      if (members[number])
        place.refuse("the key {} appears twice", quoteName(key.text()));
      members[number] = key.next();
    }
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i])
        read(*members[i], type.parts[i], place.member(type.names[i]));
      else if (type.parts[i].form == Form::Optional)
        sink.missing(type.parts[i], place);
      else
        place.refuse("the key \"{}\" is missing", type.names[i]);
    }
  }

  const Source &source;
  Sink &sink;
  int openLists = 0;
  std::string_view formatName = source.place == source.name ? "json" : "jsonl";
  bool hasListedWord = false, hasListedDoubt = false;
};

void readJsonLines(const Source &source, const Type &type, Sink &sink) {
  const Place top(source.place);
  if (const auto excess = excessOfJson(source.text()))
    top.refuse("{}", *excess);
  size_t count = 0;
  for (Lines lines = source.lines(); !lines.skip().done(); lines.advance())
    if (++count > kMaxJsonValues)
      top.refuse("the JSON has more than the limit of {} values", kMaxJsonValues);
  sink.array(type, static_cast<int64_t>(count), top);
  for (Lines lines = source.lines(); !lines.skip().done(); lines.advance()) {
    const JsonTree tree = JsonTree::parse(lines.line(), source.name, lines.number());
    if (!tree.problem.empty())
      throw Error(Fault::Input, tree.problem);
    JsonReader{source, sink, 1, "jsonl"}.read(JsonValue(tree), elementOf(type),
                                              source.at(lines.number()));
  }
  sink.endArray(type, static_cast<int64_t>(count));
}

/// Whether the value of a party's only field stands under that field's name.
bool isWrapped(JsonValue value, const plan::Field &field) {
  return value.kind() == JsonKind::Object && value.size() == 1 && !field.name.empty() &&
         value.first().text() == field.name &&
         (!isStruct(valueOf(field.type)) ||
          std::ranges::count(valueOf(field.type).names, field.name) == 0);
}

/// A file that holds one scalar, and no quotes.
void readWord(const Source &source, const Type &type, Sink &sink) {
  const std::string_view word = trim(source.text());
  const Place place(source.place);
  const bool isKey = valueOf(type).form == Form::Digest;
  if ((isKey || type.form == Form::Optional) && isMissing(word, type))
    return sink.missing(type, place);
  if (isKey && holdsAny(word, "\r\n"))
    place.refuse("the program takes one key, but there are several lines");
  sink.scalar(valueOf(type), JsonKind::String, word, place);
  sink.endValue(type);
}

Sink read(const Document &document, std::span<const plan::Field> fields, Sink sink) {
  if (fields.empty()) {
    // A value that nothing reads suggests that the roles or the files were swapped.
    const std::string_view text = document.source() ? trim(document.source()->text()) : "";
    if (!text.empty() && text != "null" && text != "{}")
      document.source()->at(0).refuse("the program takes no input from this party");
    return sink;
  }
  if (document.source() == nullptr)
    fail(Fault::Usage, "the program takes an input from {}, but no file was given",
         plan::nameOf(fields.front().party));
  const Source &source = *document.source();
  const plan::Field field = wholeOf(fields);
  const Type &type = field.type;
  const Format format = source.formatFor(type);
  const FormatRow &row = rowOf(format);
  const bool hasRecords = row.forEachRecord != nullptr;
  if (row.suits(type))
    row.read(source, format, field, sink);
  else if (!hasRecords && valueOf(type).isScalar())
    readWord(source, type, sink);
  else
    source.at(0).refuse("{} does not suit the type of this input; write JSON",
                        hasRecords ? "FASTA or FASTQ" : "that format");
  return sink;
}

} // namespace

void readJson(const Source &source, Format format, const plan::Field &field, Sink &sink) {
  const Type &type = field.type;
  const bool mayBeLines =
      isList(type) && !isText(type) && (source.format || !valueOf(elementOf(type)).isScalar());
  if (format == Format::JsonLines ? mayBeLines : !source.format && listsStructs(source, field))
    return readJsonLines(source, type, sink);
  if (!source.json.problem.empty())
    fail(Fault::Input, "{}{}{}", source.json.problem,
         format == Format::JsonLines ? "; for a run on each line, give " + option("each") : "",
         isText(type) && !source.format
             ? "; if this is plain text, give " + source.formatOption("text")
             : "");
  JsonReader reader{source, sink};
  const JsonValue root(source.json);
  const Place top(source.place);
  if (isWrapped(root, field))
    reader.read(root.first().next(), type, top.member(field.name));
  else
    reader.read(root, type, top);
  if (reader.hasListedDoubt && !reader.hasListedWord)
    refuseSequence(true, source, top);
}

bool listsStructs(const Source &source, const plan::Field &field) {
  const std::string_view line = source.lines().skip().line();
  if (!isList(field.type) || !isStruct(valueOf(elementOf(field.type))) || !line.starts_with('{'))
    return false;
  const JsonTree first = JsonTree::parse(line, source.name);
  return first.problem.empty() && !isWrapped(JsonValue(first), field);
}

plan::Field wholeOf(std::span<const plan::Field> fields) {
  if (fields.size() == 1)
    return fields.front();
  plan::Field whole{.type = {.kind = Kind::Struct}};
  for (const plan::Field &field : fields) {
    whole.type.names.push_back(field.name);
    whole.type.parts.push_back(field.type);
  }
  return whole;
}

plan::SizeValues inferSizes(const Document &document, std::span<const plan::Field> fields,
                            std::span<const std::string> sizeNames, Spelling *spelling,
                            const plan::SizeValues &given) {
  Sink sink = read(document, fields,
                   Sink({.sizeNames = sizeNames, .pad = document.pad(), .given = &given}));
  if (spelling != nullptr) {
    spelling->isSequence |= sink.hasSequence;
    if (sink.hasRawSequence && spelling->refusal.empty())
      spelling->refusal = refusalBesideSequence(*document.source(), wholeOf(fields).type);
  }
  sink.found.merge(sink.least);
  return std::move(sink.found);
}

bool hidesLength(const Type &type, std::span<const std::string> sizeNames,
                 const plan::SizeValues &given) {
  bool isFixed = type.form == Form::Bounded;
  const plan::Affine &length = itemsOf(type).length;
  for (size_t size = 0; size < length.variableCount(); ++size)
    isFixed &= length.coefficient(size) == 0 || given.contains(sizeNames[size]);
  return isFixed || std::ranges::any_of(type.parts, [&](const Type &part) {
           return hidesLength(part, sizeNames, given);
         });
}

PackedBits encodePacked(const Document &document, std::span<const plan::Field> fields,
                        std::span<const std::string> sizeNames, std::span<const int64_t> sizes,
                        std::optional<char> filling) {
  assert(sizeNames.size() == sizes.size());
  return read(document, fields, Sink({sizeNames, sizes, document.pad(), filling})).bits;
}

SecretBits encode(const Document &document, std::span<const plan::Field> fields,
                  std::span<const std::string> sizeNames, std::span<const int64_t> sizes,
                  std::optional<char> filling) {
  return encodePacked(document, fields, sizeNames, sizes, filling).unpacked();
}

} // namespace wavegate::values
