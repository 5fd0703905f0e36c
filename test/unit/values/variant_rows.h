#pragma once

#include "test/unit/values/helpers.h"

namespace wavegate::values::test {

/// A list of at most N rows. Each field is Optional, and its name tells its type.
inline Type variantRows(const std::vector<std::string> &names) {
  std::vector<Type> parts;
  parts.reserve(names.size());
  for (const std::string &name : names)
    parts.push_back(optional(name == "pos"              ? unsignedInt(32)
                             : name.ends_with("count")  ? unsignedInt(2)
                             : name.ends_with("weight") ? decimal(32, 4)
                                                        : bounded(character(), 16)));
  return bounded(structure(names, parts), kN);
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
