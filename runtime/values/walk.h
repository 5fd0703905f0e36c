#pragma once

#include "runtime/values/input.h"
#include "runtime/values/json.h"
#include "runtime/values/letters.h"
#include "runtime/values/place.h"

namespace wavegate::values {

/// Receives a document's values in the order of their bits, whatever form the file has.
class Visitor {
public:
  virtual ~Visitor() = default;

  /// Comes before an array's elements, with the number that the document has.
  virtual void array(const plan::Type &type, int64_t length, const Place &place) = 0;
  /// If not, text() is given only their count.
  [[nodiscard]] virtual bool readsLetters() const { return true; }
  /// In place of array() and the elements, for text that was not written as a list.
  virtual void text(const plan::Type &type, const Letters &letters, const Place &place) = 0;
  /// `value` has not been checked against `type`.
  virtual void scalar(const plan::Type &type, JsonValue value, const Place &place) = 0;
};

/// Visits text that stands in a string or a cell.
void walkString(std::string_view text, const plan::Type &type, const Place &place,
                Visitor &visitor);

/// Matches a document to one party's fields. Fails if their shapes differ; lengths and widths are
/// left to the visitor.
void walk(const Document &document, std::span<const plan::Field> fields, Visitor &visitor);

} // namespace wavegate::values
