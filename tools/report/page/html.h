// Markup is a type of its own, so that no text enters the page without being escaped.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace wavegate::page {

struct Html {
  std::string text;

  void operator+=(const Html &more) { text += more.text; }
};

/// Safe as content and in a quoted attribute. A byte that is not UTF-8 is taken as Latin-1.
[[nodiscard]] Html escaped(std::string_view text);

template <typename Value>
auto asMarkup(const Value &value) {
  if constexpr (std::is_arithmetic_v<Value>)
    return value;
  else if constexpr (std::is_same_v<Value, Html>)
    return value.text;
  else
    return escaped(value).text;
}

/// Fills in a literal `pattern`. Arguments other than numbers and Html are escaped.
template <typename... Values>
[[nodiscard]] Html
html(fmt::format_string<decltype(asMarkup(std::declval<const Values &>()))...> pattern,
     const Values &...values) {
  return {fmt::format(pattern, asMarkup(values)...)};
}

/// "1,234,567".
[[nodiscard]] std::string grouped(int64_t number);
/// These show a rounded or grouped figure, and keep the exact one in a `data` element.
[[nodiscard]] Html count(uint64_t number);
[[nodiscard]] Html count(uint64_t number, std::string_view noun);
[[nodiscard]] Html bytes(uint64_t number);
/// A horizontal bar, as long as the part is of the whole.
[[nodiscard]] Html bar(double part, double whole);

/// The places of the `most` greatest weights, greatest first, and of equals the earliest.
[[nodiscard]] std::vector<size_t> greatest(const std::vector<uint64_t> &weights, size_t most);

} // namespace wavegate::page
