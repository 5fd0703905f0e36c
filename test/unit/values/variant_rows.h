#pragma once

#include "test/unit/values/helpers.h"

namespace wavegate::values::test {

/// A list of at most N rows. Each field is Optional, and its name tells its type.
inline Type variantRows(const std::vector<std::string> &names) {
  const auto formed = [](Type type, Type::Form form) {
    type.form = form;
    return type;
  };
  const auto upTo = [&](const Type &element, const plan::Affine &most) {
    return formed(structure({"items", "length"}, {array(element, most), unsignedInt(32)}),
                  Type::Form::Bounded);
  };
  std::vector<Type> parts;
  for (const std::string &name : names) {
    const Type value =
        name == "pos"             ? unsignedInt(32)
        : name.ends_with("count") ? unsignedInt(2)
        : name.ends_with("weight")
            ? Type{.kind = Kind::Int, .bits = 32, .form = Type::Form::Decimal, .places = 4}
            : upTo(character(), 16);
    parts.push_back(
        formed(structure({"value", "present"}, {value, boolean()}), Type::Form::Optional));
  }
  return upTo(structure(names, parts), kN);
}

/// The outcome() for such a list, with a line for each row, and spaces between its values.
inline std::string rowsOf(const std::string &file, const std::vector<std::string> &names,
                          const InputOptions &options = {}) {
  std::string json = outcome(file, variantRows(names), options);
  if (!json.starts_with('['))
    return json;
  std::string rows;
  for (size_t at = 0; (at = json.find("\":", at)) != std::string::npos; at += 2) {
    const size_t end = json.find_first_of(",}", at);
    rows += json.substr(at + 2, end - at - 2) + (json[end] == ',' ? ' ' : '\n');
  }
  std::erase(rows, '"');
  return rows;
}

/// So that a test can write its files with spaces.
inline std::string tabbed(std::string text) {
  std::ranges::replace(text, ' ', '\t');
  return text;
}

} // namespace wavegate::values::test
