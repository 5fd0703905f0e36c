#pragma once

#include <algorithm>
#include <string_view>

namespace wavegate::values {

// Unlike <cctype>, these do not depend on the locale.
inline bool isLineEnd(char c) { return c == '\n' || c == '\r'; }
inline bool isSpace(char c) { return c == ' ' || c == '\t' || isLineEnd(c); }
inline bool isDigit(char c) { return c >= '0' && c <= '9'; }
inline char toUpper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
inline bool isLetter(char c) { return toUpper(c) >= 'A' && toUpper(c) <= 'Z'; }

template <typename Test>
bool consistsOf(std::string_view text, Test belongs) {
  return !text.empty() && std::ranges::all_of(text, belongs);
}

inline bool holdsAny(std::string_view text, std::string_view bytes) {
  return std::ranges::any_of(bytes, [&](char c) { return text.find(c) != std::string_view::npos; });
}

inline std::string_view trim(std::string_view text) {
  while (!text.empty() && isSpace(text.front()))
    text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back()))
    text.remove_suffix(1);
  return text;
}

/// Removes the digits that `text` starts with, and returns them.
inline std::string_view takeDigits(std::string_view &text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, isDigit));
  text.remove_prefix(digits.size());
  return digits;
}

/// Whether `text` is one of `names`, but for case, and for spaces, hyphens and underscores.
inline bool isAnyName(std::string_view text, std::initializer_list<std::string_view> names) {
  const auto plain = [](char c) { return c == ' ' || c == '-' ? '_' : toUpper(c); };
  return std::ranges::any_of(names, [&](std::string_view name) {
    return std::ranges::equal(text, name, {}, plain, plain);
  });
}

/// A cursor over lines that end in LF, CRLF or CR. It does not own the text.
class Lines {
public:
  explicit Lines(std::string_view text, size_t firstNumber = 1)
      : rest_(text), length_(lengthOfLine(text)), number_(firstNumber) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  /// The current line, less the spaces around it. Empty when done.
  [[nodiscard]] std::string_view line() const { return trim(untrimmed()); }
  [[nodiscard]] std::string_view untrimmed() const { return rest_.substr(0, length_); }
  [[nodiscard]] size_t number() const { return number_; }
  /// The text from the start of the current line.
  [[nodiscard]] std::string_view rest() const { return rest_; }

  Lines &advance() {
    const std::string_view end = rest_.substr(length_);
    return *this = Lines(end.substr(end.starts_with("\r\n") ? 2 : !end.empty()), number_ + 1);
  }

  /// Moves past blank lines, and those that start with one of `marks`.
  Lines &skip(std::string_view marks = {}) {
    while (!done() && (line().empty() || holdsAny(line().substr(0, 1), marks)))
      advance();
    return *this;
  }

private:
  static size_t lengthOfLine(std::string_view text) {
    // In stretches, since a search for either line end alone could run through the whole text.
    constexpr size_t kStretch = 256;
    for (size_t start = 0; start < text.size(); start += kStretch) {
      const std::string_view stretch = text.substr(start, kStretch);
      if (const size_t end = std::min(stretch.find('\n'), stretch.find('\r')); end < kStretch)
        return start + end;
    }
    return text.size();
  }

  std::string_view rest_;
  size_t length_;
  size_t number_;
};

/// A line, and a column in bytes, both from 1.
struct Position {
  size_t line = 1;
  size_t column = 1;
};

inline Position positionOf(std::string_view text, size_t offset) {
  Position position;
  for (size_t at = 0; at < std::min(offset, text.size()); ++at) {
    if (isLineEnd(text[at]) && text.substr(at, 2) != "\r\n")
      position = {position.line + 1, 1};
    else
      ++position.column;
  }
  return position;
}

} // namespace wavegate::values
