#pragma once

#include "runtime/values/sink.h"
#include "runtime/values/source.h"

namespace wavegate::values {

/// Whether the type is a list of flat structs.
[[nodiscard]] bool suitsColumns(const Type &type);

/// Passes the rows of a format with fixed columns to a list of structs, whose fields pick columns
/// by name.
class Columns {
public:
  using Text = std::optional<std::string_view>; ///< Nothing for a missing value.

  /// Fails if a field has none of the `names`. `kind` is what a message calls the file.
  Columns(const Source &source, std::string_view kind, std::span<const std::string_view> names,
          const Type &list, Sink &sink);

  [[nodiscard]] bool takes(size_t column) const { return std::ranges::count(picked_, column) > 0; }

  /// Gives the number of rows. `addRows` is called only if the sink needs more than that.
  template <typename AddRows>
  void fill(int64_t count, AddRows addRows) {
    sink_.array(list_, count, source_.at(0));
    if (!sink_.findsSizes() || hasTexts())
      addRows();
    sink_.endArray(list_, count);
  }
  /// `row` has a text for each of the names.
  void add(std::span<const Text> row, const Place &place);

private:
  [[nodiscard]] bool hasTexts() const;

  const Source &source_;
  const Type &list_;
  const Type &row_;
  Sink &sink_;
  std::vector<size_t> picked_; ///< The column of each field.
};

} // namespace wavegate::values
