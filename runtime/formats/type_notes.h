// SHDL has only signed integers, so an export keeps each port's type in the comment of its first
// wire, which other readers skip. docs/circuits.md describes these notes.
#pragma once

#include "runtime/formats/word_reader.h"

namespace wavegate::formats {

constexpr std::string_view kNoteStart = "//output$";
constexpr std::string_view kNoteMark = "$0 wavegate-type ";

inline bool isNameLetter(char c) { return values::isLetter(c) || values::isDigit(c) || c == '_'; }

inline std::string spell(const plan::Type &type) {
  std::string text = fmt::format("{} {}{}", plan::kTypeKindKeys[static_cast<size_t>(type.kind)],
                                 type.bits, type.isHexadecimal ? " hexadecimal" : "");
  if (type.form != plan::Type::Form::Plain)
    text += fmt::format(" {}", plan::kTypeFormKeys[static_cast<size_t>(type.form)]);
  if (type.form == plan::Type::Form::Decimal)
    text += fmt::format(" {}", type.places);
  for (const std::string &member : type.names) {
    if (!values::consistsOf(member, isNameLetter))
      fail(Fault::Input, "cannot write SHDL: the enum's member {} is not a name",
           plan::quote(member));
    text += " " + member;
  }
  for (const uint8_t letter : type.letters)
    text += fmt::format(" {}", letter);
  return text;
}

inline plan::Type readScalarType(WordReader &line) {
  const auto kind = static_cast<plan::Type::Kind>(
      std::ranges::find(plan::kTypeKindKeys, line.peek()) - plan::kTypeKindKeys.begin());
  if (kind >= plan::Type::Kind::Array)
    line.refuseWord("the kind of a scalar");
  line.accept(line.peek());
  plan::Type type{.kind = kind, .bits = line.number("a width")};
  if (kind == plan::Type::Kind::Int || kind == plan::Type::Kind::UInt) {
    using Form = plan::Type::Form;
    type.isHexadecimal = line.accept("hexadecimal");
    for (const Form form : {Form::Decimal, Form::Float, Form::Digest})
      if (type.form == Form::Plain && line.accept(plan::kTypeFormKeys[static_cast<size_t>(form)]))
        type.form = form;
    if (type.form == Form::Decimal)
      type.places = line.number("a number of places");
  }
  while (kind == plan::Type::Kind::Enum && values::consistsOf(line.peek(), isNameLetter))
    line.accept(type.names.emplace_back(line.peek()));
  while (kind == plan::Type::Kind::Alphabet && line.atNumber()) {
    const uint32_t letter = line.number("a letter's code");
    if (letter > UINT8_MAX)
      line.refuse("a letter has more than one byte");
    type.letters += static_cast<char>(letter);
  }
  return type;
}

/// What ends the comment of a port's first wire. `defined` counts the types that earlier notes have
/// spelt out, so ports must come in the netlist's order.
inline std::string typeNote(uint32_t type, std::span<const plan::Type> types, size_t &defined) {
  const std::string reference = fmt::format("{}{}", kNoteMark.substr(2), type);
  return type < defined ? reference : reference + " = " + spell(types[defined++]);
}

struct TypeNote {
  std::string_view port;
  uint32_t type;
};

/// The note in the comment that `line` has reached, if there is one. A type that it defines is
/// appended to `types`. Fails if it is malformed.
[[nodiscard]] inline std::optional<TypeNote> readTypeNote(WordReader &line,
                                                          std::vector<plan::Type> &types) {
  const std::string_view comment = line.comment();
  const size_t mark = comment.rfind(kNoteMark);
  if (!comment.starts_with(kNoteStart) || mark == std::string_view::npos ||
      mark < kNoteStart.size())
    return std::nullopt;
  line.skip(mark + kNoteMark.size());
  const uint32_t number = line.number("a type's number");
  if (number == types.size() && line.accept("="))
    types.push_back(readScalarType(line));
  if (number >= types.size())
    line.refuse(fmt::format("type {} is not yet defined", number));
  line.expectLineEnd();
  return TypeNote{comment.substr(kNoteStart.size(), mark - kNoteStart.size()), number};
}

} // namespace wavegate::formats
