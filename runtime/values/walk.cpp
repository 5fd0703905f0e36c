#include "runtime/values/walk.h"

#include "runtime/values/lines.h"
#include "runtime/values/scalar.h"
#include "runtime/values/table.h"
#include "runtime/values/text.h"

namespace wavegate::values {
namespace {

using plan::Type;

void walkValue(JsonValue value, const Type &type, const Place &place, Visitor &visitor);

void walkList(JsonValue list, const Type &type, const Place &place, Visitor &visitor) {
  if (list.kind() != JsonKind::List)
    refuseKind(list, isText(type) ? "a string or a list of letters" : "a list", place);
  visitor.array(type, static_cast<int64_t>(list.size()), place);
  JsonValue element = list.first();
  for (size_t i = 0; i < list.size(); ++i, element = element.next())
    walkValue(element, type.parts.front(), place.element(i), visitor);
}

void walkTuple(JsonValue list, const Type &type, const Place &place, Visitor &visitor) {
  if (list.kind() != JsonKind::List)
    refuseKind(list, fmt::format("a list of {} values", type.parts.size()), place);
  if (list.size() != type.parts.size())
    place.refuse(fmt::format("expected {} values, but found {}", type.parts.size(), list.size()));
  JsonValue element = list.first();
  for (size_t i = 0; i < list.size(); ++i, element = element.next())
    walkValue(element, type.parts[i], place.element(i), visitor);
}

void walkObject(JsonValue object, const Type &type, const Place &place, Visitor &visitor) {
  if (object.kind() != JsonKind::Object)
    refuseKind(object, fmt::format("an object with the keys {}", listNames(type.names)), place);
  std::vector<std::optional<JsonValue>> members(type.names.size());
  JsonValue key = object.first();
  for (size_t i = 0; i < object.size(); ++i, key = key.next().next()) {
    const size_t number = std::ranges::find(type.names, key.text()) - type.names.begin();
    if (number == members.size())
      place.refuse(fmt::format("unknown key {}; the keys are {}", quoteName(key.text()),
                               listNames(type.names)));
    if (members[number])
      place.refuse(fmt::format("the key {} appears twice", quoteName(key.text())));
    members[number] = key.next();
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (!members[i])
      place.refuse(fmt::format("the key \"{}\" is missing", type.names[i]));
    walkValue(*members[i], type.parts[i], place.member(type.names[i]), visitor);
  }
}

void walkValue(JsonValue value, const Type &type, const Place &place, Visitor &visitor) {
  if (type.isScalar())
    visitor.scalar(type, value, place);
  else if (type.kind == Type::Kind::Struct && type.isTuple)
    walkTuple(value, type, place, visitor);
  else if (type.kind == Type::Kind::Struct)
    walkObject(value, type, place, visitor);
  else if (isText(type) && value.kind() == JsonKind::String)
    walkString(value.text(), type, place, visitor);
  else
    walkList(value, type, place, visitor);
}

JsonValue jsonRoot(const Source &source) {
  refuseRecordOption(source);
  if (source.json.problem.empty())
    return JsonValue(source.json);
  if (trim(source.text()).starts_with('>'))
    fail(Fault::Input, "{} looks like FASTA, but this input is not a single text; write JSON",
         source.name);
  throw Error(Fault::Input, source.json.problem);
}

/// Whether the value of a party's only field stands under that field's name.
bool isWrapped(JsonValue value, const plan::Field &field) {
  const Type &type = field.type;
  const bool couldBeBare =
      type.kind == Type::Kind::Struct && std::ranges::count(type.names, field.name) > 0;
  return !couldBeBare && value.kind() == JsonKind::Object && value.size() == 1 &&
         value.first().text() == field.name;
}

/// Whether the file is one word that lacks only its quotes, as `echo 0xff` gives.
bool isBareWord(const Source &source) {
  return !source.json.problem.empty() && consistsOf(trim(source.text()), [](char c) {
    return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '+';
  });
}

bool isTable(const Source &source) {
  const std::string_view text = trim(source.text());
  return !text.empty() && !text.starts_with('>') && !looksLikeJson(source);
}

void walkOnlyField(const Source &source, const plan::Field &field, Visitor &visitor) {
  const Place top(source.place);
  const Type &type = field.type;
  if (isText(type) && !isJsonText(source)) {
    Letters letters{visitor.readsLetters()};
    readTextFile(source, type.parts.front(), letters);
    visitor.text(type, letters, top);
  } else if (suitsTable(type) && isTable(source)) {
    walkTable(source, field, visitor);
  } else if (type.isScalar() && isBareWord(source)) {
    refuseRecordOption(source);
    JsonTree word;
    visitor.scalar(type, word.become(JsonKind::String, trim(source.text())), top);
  } else if (const JsonValue root = jsonRoot(source); isWrapped(root, field)) {
    walkValue(root.first().next(), type, top.member(field.name), visitor);
  } else {
    walkValue(root, type, top, visitor);
  }
}

void walkFields(const Source &source, std::span<const plan::Field> fields, Visitor &visitor) {
  Type whole{.kind = Type::Kind::Struct};
  for (const plan::Field &field : fields) {
    whole.names.push_back(field.name);
    whole.parts.push_back(field.type);
  }
  if (suitsTable(whole) && isTable(source))
    return walkTable(source, {.type = whole}, visitor);
  walkObject(jsonRoot(source), whole, Place(source.place), visitor);
}

/// A value that nothing reads suggests that the roles or the files were swapped.
void refuseAnyValue(const Source &source) {
  if (trim(source.text()).empty())
    return;
  const JsonValue root(source.json);
  if (source.json.problem.empty() &&
      (root.kind() == JsonKind::Null || (root.kind() == JsonKind::Object && root.size() == 0)))
    return;
  fail(Fault::Input, "{}: the program takes no input from this party", source.name);
}

} // namespace

void walkString(std::string_view text, const Type &type, const Place &place, Visitor &visitor) {
  const LetterCodes codes(type.parts.front());
  Letters letters{visitor.readsLetters()};
  letters.expect(text.size());
  const size_t count = codes.append(text, letters);
  if (count < text.size())
    place.element(count).refuse(codes.refusal(text.substr(count)));
  visitor.text(type, letters, place);
}

void walk(const Document &document, std::span<const plan::Field> fields, Visitor &visitor) {
  const Source *source = document.source();
  if (source == nullptr) {
    if (!fields.empty())
      fail(Fault::Usage, "the program takes an input from {}, but no file was given",
           plan::nameOf(fields.front().party));
  } else if (fields.empty()) {
    refuseAnyValue(*source);
  } else if (fields.size() == 1) {
    walkOnlyField(*source, fields.front(), visitor);
  } else {
    walkFields(*source, fields, visitor);
  }
}

} // namespace wavegate::values
