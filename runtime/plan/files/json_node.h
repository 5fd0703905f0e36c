#pragma once

#include "runtime/plan/notation.h"
#include "runtime/support/error.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace wavegate::plan {

/// A value in a JSON file that is not trusted: each way of reading it checks its type, and fails
/// with the file's name and the path to the value.
class JsonNode {
public:
  JsonNode(const nlohmann::json &value, std::string_view file, std::string path = "")
      : value_(&value), file_(file), path_(std::move(path)) {}

  [[noreturn]] void refuse(std::string_view problem) const {
    fail(Fault::Input, "{}: {}{}{}", file_, path_, path_.empty() ? "" : ": ", problem);
  }

  [[nodiscard]] bool isText() const { return value_->is_string(); }

  [[nodiscard]] std::string text() const {
    expect(isText(), "a string");
    return value_->get<std::string>();
  }

  [[nodiscard]] bool boolean() const {
    expect(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  template <typename Integer>
  [[nodiscard]] Integer integer() const {
    using Limits = std::numeric_limits<Integer>;
    expect(value_->is_number(), "an integer");
    if (value_->is_number_unsigned()
            ? !std::in_range<Integer>(value_->get<uint64_t>())
            : value_->is_number_float() || !std::in_range<Integer>(value_->get<int64_t>()))
      refuse(fmt::format("expected an integer from {} to {}", Limits::min(), Limits::max()));
    return value_->get<Integer>();
  }

  /// The one of `choices` whose keyOf() this is.
  template <typename Choice, size_t Count>
  [[nodiscard]] Choice oneOf(const std::array<Choice, Count> &choices) const {
    std::vector<std::string> names;
    for (const Choice choice : choices) {
      if (text() == keyOf(choice))
        return choice;
      names.push_back(quote(keyOf(choice)));
    }
    refuse(fmt::format("expected {}", fmt::join(names, " or ")));
  }

  [[nodiscard]] size_t length() const {
    expect(value_->is_array(), "a list");
    return value_->size();
  }

  [[nodiscard]] JsonNode element(size_t index) const {
    if (index >= length())
      refuse("the list is too short");
    return {(*value_)[index], file_, fmt::format("{}[{}]", path_, index)};
  }

  [[nodiscard]] bool has(const std::string &key) const { return members().contains(key); }

  [[nodiscard]] JsonNode operator[](const std::string &key) const {
    if (!has(key))
      refuse(fmt::format("the key {} is missing", quote(key)));
    return {(*value_)[key], file_, path_.empty() ? key : path_ + "." + key};
  }

  [[nodiscard]] SizeValues sizeValues() const {
    SizeValues values;
    for (const auto &[key, value] : members())
      values[key] = (*this)[key].integer<int64_t>();
    return values;
  }

  /// Keeps a misspelt optional key from being ignored.
  void allowOnly(std::initializer_list<std::string_view> known) const {
    for (const auto &[key, value] : members())
      if (std::ranges::find(known, key) == known.end())
        refuse(fmt::format("the key {} is unknown", quote(key)));
  }

private:
  [[nodiscard]] const nlohmann::json::object_t &members() const {
    expect(value_->is_object(), "an object");
    return value_->get_ref<const nlohmann::json::object_t &>();
  }

  void expect(bool holds, std::string_view expected) const {
    if (!holds)
      refuse(fmt::format("expected {}, but found a JSON {}", expected, value_->type_name()));
  }

  const nlohmann::json *value_;
  std::string_view file_;
  std::string path_;
};

} // namespace wavegate::plan
