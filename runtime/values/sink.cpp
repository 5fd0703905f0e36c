#include "runtime/values/sink.h"

#include "runtime/values/fraction.h"
#include "runtime/values/input.h"
#include "runtime/values/integer.h"
#include "runtime/values/key.h"
#include "runtime/values/lines.h"

#include <charconv>
#include <utility>

namespace wavegate::values {
namespace {

std::string counted(const Type &array, int64_t count) {
  return fmt::format("{} {}{}", count, isText(array) ? "letter" : "element", count == 1 ? "" : "s");
}

} // namespace

void refuseKind(JsonKind found, std::string_view expected, const Place &place) {
  constexpr const char *kNames[] = {"null",     "a Boolean", "a Boolean", "a number",
                                    "a string", "a list",    "an object"};
  place.refuse("expected {}, but found {}", expected, kNames[static_cast<size_t>(found)]);
}

char letterOf(JsonKind kind, std::string_view text, const Type &type, const Place &place) {
  if (uint8_t byte = 0; type.kind == Kind::Char && kind == JsonKind::Number) {
    if (std::from_chars(text.begin(), text.end(), byte) != std::from_chars_result{text.end(), {}})
      place.refuse("expected a byte, from 0 to 255");
    return static_cast<char>(byte);
  }
  if (kind != JsonKind::String)
    refuseKind(kind, "a string of one letter", place);
  if (text.size() != 1)
    place.refuse("expected one letter of one byte, but found {} bytes", text.size());
  return text[0];
}

void Sink::expect(const Type &type, const Place &place) {
  const int64_t count = type.bitCount(*settings_.sizes);
  if (count > kMaxInputBits - static_cast<int64_t>(bits.size()))
    place.refuse("the input takes more than the limit of {} bits", kMaxInputBits);
  if (bits.size() == 0)
    bits.reserve(count);
}

void Sink::checkLength(const Type &type, int64_t count, int64_t room, const Place &place) const {
  const bool isBounded = type.form == Form::Bounded;
  if (const plan::Affine &length = itemsOf(type).length; isBounded ? count > room : count != room)
    place.refuse("found {}, but the program {} {}{}", counted(type, count),
                 isBounded ? "takes at most" : "needs", room,
                 length.isConstant() ? "" : " (" + length.format(settings_.sizeNames) + ")");
}

void Sink::array(const Type &type, int64_t length, const Place &place) {
  if (settings_.sizes) {
    checkLength(type, length, itemsOf(type).lengthAt(*settings_.sizes), place);
    expect(type, place);
  } else if (!itemsOf(type).length.isConstant()) {
    type.form == Form::Bounded ? inferBound(type, length, place) : inferSize(type, length, place);
  }
}

void Sink::endArray(const Type &type, int64_t length) {
  if (const auto &sizes = settings_.sizes; sizes && type.form == Form::Bounded) {
    appendZeros((itemsOf(type).lengthAt(*sizes) - length) * elementOf(type).bitCount(*sizes));
    bits.append(length, type.parts[1].bits);
  }
}

void Sink::missing(const Type &type, const Place &place) {
  if (type.form != Form::Optional)
    place.refuse("the {} is missing; fill it in, or remove its row",
                 type.form == Form::Digest ? "key" : "value");
  if (settings_.sizes) {
    expect(type, place);
    appendZeros(type.bitCount(*settings_.sizes));
  }
}

void Sink::endValue(const Type &type) {
  for (const Type *outer = &type; settings_.sizes && outer->form == Form::Optional;
       outer = outer->parts.data())
    bits.append(1, 1);
}

void Sink::cell(const Type &type, std::optional<std::string_view> text, const Place &place) {
  const Type &value = valueOf(type);
  if (!text || (value.form == Form::Digest && keyOf(*text).empty()))
    return missing(type, place);
  if (isText(value)) {
    string(value, *text, place);
  } else if (value.kind == Kind::Boolean) {
    const std::string_view word =
        !text->empty() && isDigit(text->front()) ? wholeNumber(*text, place, room_) : *text;
    if (!isAnyName(word, {"true", "1", "false", "0"}))
      place.refuse("expected TRUE, FALSE, 1 or 0");
    scalar(value, isAnyName(word, {"true", "1"}) ? JsonKind::True : JsonKind::False, {}, place);
  } else {
    const bool isInteger = takesDigits(value) && !takesFraction(value);
    scalar(value, JsonKind::String, isInteger ? wholeNumber(*text, place, room_) : *text, place);
  }
  endValue(type);
}

void Sink::key(const Type &type, std::string_view text, const Place &place) {
  const std::string_view bare = keyOf(text);
  if (bare.empty())
    place.refuse("the key is empty");
  checkKey(bare, place);
  if (settings_.sizes)
    appendDigest(bare, type.bits, bits);
}

void Sink::inferBound(const Type &type, int64_t count, const Place &place) {
  const plan::Affine &length = itemsOf(type).length;
  int64_t fixed = length.constant();
  std::optional<size_t> open;
  for (size_t size = 0; size < length.variableCount(); ++size) {
    const std::string &name = settings_.sizeNames[size];
    const int64_t factor = length.coefficient(size);
    if (settings_.given != nullptr && settings_.given->contains(name))
      fixed = plan::checkedAdd(fixed, plan::checkedMultiply(factor, settings_.given->at(name)));
    else if (factor < 0 || (factor > 0 && std::exchange(open, size)))
      return;
  }
  if (!open)
    return checkLength(type, count, std::max<int64_t>(fixed, 0), place);
  int64_t &value = least[settings_.sizeNames[*open]];
  if (count > 0)
    value = std::max(
        value, -plan::floorDivide(plan::checkedSubtract(fixed, count), length.coefficient(*open)));
}

void Sink::inferSize(const Type &type, int64_t count, const Place &place) {
  const plan::Affine &length = type.length;
  const size_t size = length.variableCount() - 1;
  const int64_t factor = length.coefficient(size);
  for (size_t other = 0; other < size; ++other)
    if (length.coefficient(other) != 0)
      return;
  const std::string &name = settings_.sizeNames[size];
  const int64_t excess = plan::checkedSubtract(count, length.constant());
  // A negative length counts as zero, so [N - 1] is empty for two values of N.
  if (count == 0 && (factor < 0 || excess >= factor))
    return;
  const int64_t value = excess / factor;
  if (count == 0 ? excess < 0 : value < 0 || excess % factor != 0)
    place.refuse("found {}, but the length is {}, and no value of {} gives that",
                 counted(type, count), length.format(settings_.sizeNames), name);
  const auto [entry, isNew] = found.try_emplace(name, value);
  if (isNew)
    firstUses_[size] = {place.path(), length, count};
  if (entry->second == value)
    return;
  const Use &first = firstUses_[size];
  if (first.length == length)
    place.refuse("found {}, but {} has {}, and both have the length {}", counted(type, count),
                 first.path, first.count, length.format(settings_.sizeNames));
  place.refuse("found {}, which makes {} {}, but {} has {}, which makes it {}",
               counted(type, count), name, value, first.path, first.count, entry->second);
}

void Sink::scalar(const Type &type, JsonKind kind, std::string_view value, const Place &place) {
  int64_t code = kind == JsonKind::True;
  if (type.kind == Kind::Boolean) {
    if (kind != JsonKind::True && kind != JsonKind::False)
      refuseKind(kind, "true or false", place);
  } else if (type.kind == Kind::Enum) {
    code = std::ranges::find(type.names, value) - type.names.begin();
    if (code == std::ssize(type.names))
      place.refuse("the enum has no such member; it has {}", listNames(type.names));
  } else if (type.kind == Kind::Char || type.kind == Kind::Alphabet) {
    const Letters letters(type, false);
    code = letters.codeOf(letterOf(kind, value, type, place));
    if (code < 0)
      place.refuse("{}", letters.refusal(value));
  } else if (kind != JsonKind::Number && kind != JsonKind::String) {
    refuseKind(kind,
               type.form == Form::Digest ? "a key, as a string or an integer"
               : takesFraction(type)     ? "a number"
                                         : "an integer",
               place);
  } else if (type.form == Form::Digest) {
    if (kind == JsonKind::Number && holdsAny(value, ".eE"))
      place.refuse("the key is a float, and may have lost digits; give an integer or a string");
    return key(type, value, place);
  } else if (settings_.sizes && type.form == Form::Decimal) {
    return appendDecimal(value, type, place, room_, bits);
  } else if (settings_.sizes && type.form == Form::Float) {
    return appendFloat(value, type, place, bits);
  } else if (settings_.sizes) {
    return appendInteger(value, type, place, bits);
  }
  if (settings_.sizes)
    bits.append(code, type.bits);
}

void Sink::noteSequence(const Type &type) {
  hasSequence |= elementOf(type).kind == Kind::Char || holdsAny(elementOf(type).letters, "*");
}

void Sink::noteSpelling(const Type &type, std::string_view text) {
  const auto suits = [](char c) { return isLetter(c) || isSpace(c) || c == '*' || c == '-'; };
  // An alphabet ignores case, but may have the '*' that FASTA drops from the end.
  hasRawSequence |=
      !settings_.sizes &&
      (elementOf(type).kind == Kind::Char ? differsAsFasta(text) : text.ends_with('*')) &&
      consistsOf(text, suits);
}

void Sink::text(const Type &type, const Letters &letters, const Place &place) {
  const auto &sizes = settings_.sizes;
  // A Bounded has its length to say where it ends.
  const std::optional<char> pad = type.form == Form::Bounded ? std::nullopt : settings_.pad;
  const std::optional<char> &filling = settings_.filling;
  const int64_t length = std::max(letters.count, pad && sizes ? type.lengthAt(*sizes) : 0);
  if (sizes || !pad)
    array(type, length, place);
  if (!sizes)
    return;
  const Type &letterType = elementOf(type);
  const char fill = pad.value_or(filling.value_or(0));
  const int code = pad || filling ? Letters(letterType, false).codeOf(fill) : -1;
  if (pad && code < 0)
    place.refuse("cannot pad with {}: it is not in the alphabet {}", describeLetter({&fill, 1}),
                 letterType.letters);
  const auto end = letters.codes.end();
  const auto first = code < 0 ? end : std::ranges::find(letters.codes, code);
  if (pad && first != end)
    place.refuse("cannot pad with {}: the text holds that letter", describeLetter({&fill, 1}));
  if (first != end && std::count(first, end, code) != end - first)
    place.refuse(
        "letter {} is {}, the program's filling, which may stand only at the end of a text",
        first - letters.codes.begin() + 1, describeLetter({&fill, 1}));
  for (int64_t i = 0; i < length; ++i)
    bits.append(i < letters.count ? letters.codes[i] : code, letterType.bits);
  endArray(type, length);
}

void Sink::string(const Type &type, std::string_view bytes, const Place &place) {
  Letters letters = lettersFor(type);
  if (const std::string_view rest = letters.append(bytes); !rest.empty())
    place.element(letters.count).refuse("{}", letters.refusal(rest));
  noteSpelling(type, bytes);
  text(type, letters, place);
}

} // namespace wavegate::values
