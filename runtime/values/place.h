#pragma once

#include "runtime/support/error.h"

namespace wavegate::values {

/// Where a value lies in a document. A place refers to its parent, which must outlive it, so that a
/// path is spelled out only for a message.
class Place {
public:
  /// Lines and a table's columns count from 1, and 0 stands for all of them.
  Place(std::string_view document, size_t line = 0, size_t column = 0)
      : name_(document), line_(line), index_(column) {}

  [[nodiscard]] Place member(std::string_view key) const { return below(key, 0); }
  [[nodiscard]] Place element(size_t index) const { return below({}, index); }

  /// Such as "$.rows[2]", or "line 3".
  [[nodiscard]] std::string path() const {
    return line_ == 0 ? steps() : fmt::format("line {}", line_);
  }

  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> reason, Args &&...args) const {
    fail(Fault::Input, "{}: {}{}", root(), parent_ == nullptr ? "" : steps() + ": ",
         fmt::format(reason, std::forward<Args>(args)...));
  }

private:
  [[nodiscard]] Place below(std::string_view key, size_t index) const {
    Place place(key, line_, index);
    place.parent_ = this;
    return place;
  }

  [[nodiscard]] std::string root() const {
    if (parent_ != nullptr)
      return parent_->root();
    return std::string(name_) + (line_ == 0 ? "" : fmt::format(":{}", line_)) +
           (index_ == 0 ? "" : fmt::format(": column {}", index_));
  }

  [[nodiscard]] std::string steps() const {
    if (parent_ == nullptr)
      return "$";
    return parent_->steps() +
           (name_.empty() ? fmt::format("[{}]", index_) : fmt::format(".{}", name_));
  }

  const Place *parent_ = nullptr;
  std::string_view name_; ///< The document's or the key's. Empty for an element.
  size_t line_;
  size_t index_; ///< An element's, or a cell's column.
};

} // namespace wavegate::values
