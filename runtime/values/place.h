#pragma once

#include "runtime/support/error.h"

#include <string>
#include <string_view>

namespace wavegate::values {

/// Where a value lies in a document. A place refers to its parent, which must outlive it, so that a
/// path is spelled out only for a message.
class Place {
public:
  explicit Place(std::string_view document) : name_(document) {}

  [[nodiscard]] Place member(std::string_view key) const { return {this, key, 0}; }
  [[nodiscard]] Place element(size_t index) const { return {this, {}, index}; }

  /// In a table, with both numbers from 1. Column 0 is the whole row.
  [[nodiscard]] Place cell(size_t line, size_t column) const {
    Place place(name_);
    place.line_ = line;
    place.index_ = column;
    return place;
  }

  /// Such as "$.rows[2]".
  [[nodiscard]] std::string path() const {
    if (parent_ == nullptr)
      return line_ == 0 ? "$" : fmt::format("line {}", line_);
    return parent_->path() +
           (name_.empty() ? fmt::format("[{}]", index_) : fmt::format(".{}", name_));
  }

  [[noreturn]] void refuse(std::string_view reason) const {
    const Place *root = this;
    while (root->parent_ != nullptr)
      root = root->parent_;
    if (root->line_ != 0)
      fail(Fault::Input, "{}:{}: {}{}", root->name_, root->line_,
           root->index_ == 0 ? "" : fmt::format("column {}: ", root->index_), reason);
    if (root == this)
      fail(Fault::Input, "{}: {}", name_, reason);
    fail(Fault::Input, "{}: {}: {}", root->name_, path(), reason);
  }

private:
  Place(const Place *parent, std::string_view key, size_t index)
      : parent_(parent), name_(key), index_(index) {}

  const Place *parent_ = nullptr;
  std::string_view name_; ///< The document's or the key's. Empty for an element.
  size_t index_ = 0;      ///< Or a cell's column; 0 for its whole row.
  size_t line_ = 0;
};

} // namespace wavegate::values
