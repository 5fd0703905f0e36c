#include "runtime/values/columns.h"

#include <fmt/format.h>

namespace wavegate::values {

bool suitsColumns(const Type &type) {
  return isList(type) && isStruct(elementOf(type)) && !elementOf(type).isTuple &&
         std::ranges::all_of(elementOf(type).parts, fitsCell);
}

Columns::Columns(const Source &source, std::string_view kind,
                 std::span<const std::string_view> names, const Type &list, Sink &sink)
    : source_(source), list_(list), row_(elementOf(list)), sink_(sink) {
  for (const std::string &field : row_.names) {
    const auto found = std::ranges::find_if(
        names, [&](std::string_view name) { return isAnyName(field, {name}); });
    if (found == names.end())
      source.at(0).refuse("the program takes the field {}, but {} gives only {}; for a plain "
                          "table, give {} or {}",
                          quoteName(field), kind, fmt::join(names, ", "),
                          source.formatOption("tsv"), source.formatOption("csv"));
    picked_.push_back(found - names.begin());
  }
}

bool Columns::hasTexts() const {
  return std::ranges::any_of(row_.parts, [](const Type &part) { return isText(valueOf(part)); });
}

void Columns::add(std::span<const Text> row, const Place &place) {
  for (size_t field = 0; field < picked_.size(); ++field) {
    const Text &text = row[picked_[field]];
    if (!text && row_.parts[field].form != Form::Optional)
      place.refuse("{} is missing here; remove the row, or put a '?' after the field's type",
                   row_.names[field]);
    sink_.cell(row_.parts[field], text, place.member(row_.names[field]));
  }
}

} // namespace wavegate::values
