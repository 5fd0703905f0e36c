// What the text of a cell means, where that depends on the program that saved it.
#pragma once

#include "runtime/values/shapes.h"
#include "runtime/values/source.h"

namespace wavegate::values {

/// Whether the text stands for a missing value of the type. The fewer values a type has, the more
/// words do: "-" is a missing number, but it is a text.
[[nodiscard]] bool isMissing(std::string_view text, const Type &type);

[[nodiscard]] bool isMissingKey(std::string_view text);

/// Fails if a key may not be what its owner typed, unless the source's format was named.
void vetKey(std::string_view text, const Source &source, std::string_view format,
            const Place &place);

/// Tells decimal commas and points from those that mark thousands, by all numbers of a table.
class DecimalMarks {
public:
  void note(std::string_view number);
  /// The number with a decimal point, which `room` holds if it differs. Nothing if its mark could
  /// be one of thousands. A point is trusted unless it `mayGroup`, or the table says otherwise.
  [[nodiscard]] std::optional<std::string_view> withPoint(std::string_view number, bool mayGroup,
                                                          SecretVector<char> &room) const;

private:
  bool hasComma_ = false, hasPoint_ = false; ///< That can only be a decimal one.
};

} // namespace wavegate::values
