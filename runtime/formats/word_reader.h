#pragma once

#include "runtime/formats/netlist.h"
#include "runtime/plan/notation.h"
#include "runtime/support/error.h"
#include "runtime/values/lines.h"

#include <charconv>

namespace wavegate::formats {

/// Reads a circuit file by lines and words. Brackets count as spaces, but must close on their line,
/// which shows most files that were cut short. "//" starts a comment.
class WordReader {
public:
  explicit WordReader(const NamedText &file) : name_(file.name), lines_(file.text) {}

  /// Moves to the next line that has words, or returns false at the end of the file.
  bool nextLine() {
    for (rest_ = {}; atLineEnd() && !lines_.done(); lines_.advance()) {
      rest_ = lines_.line();
      line_ = lines_.number();
      skipSpaces();
    }
    return !atLineEnd();
  }

  [[nodiscard]] size_t line() const { return line_; }
  [[nodiscard]] bool atLineEnd() const { return rest_.empty() || rest_.starts_with("//"); }
  [[nodiscard]] bool atNumber() const { return !atLineEnd() && values::isDigit(rest_.front()); }

  /// The next word, or nothing at the end of the line.
  [[nodiscard]] std::string_view peek() const {
    size_t end = 0;
    while (end < rest_.size() && !isGap(rest_[end]) && rest_.substr(end, 2) != "//")
      ++end;
    return rest_.substr(0, end);
  }

  /// Once the line's words are read: its comment, with the slashes, or nothing.
  [[nodiscard]] std::string_view comment() const { return rest_; }

  /// Moves on by so many bytes of this line, even into its comment.
  void skip(size_t count) {
    rest_.remove_prefix(count);
    skipSpaces();
  }

  bool accept(std::string_view word) {
    if (peek() != word)
      return false;
    skip(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word))
      refuseWord(plan::quote(word));
  }

  void expectLineEnd() const {
    if (!atLineEnd())
      refuseWord("the end of the line");
  }

  uint32_t number(std::string_view meaning) {
    const std::string_view word = peek();
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error == std::errc::result_out_of_range)
      refuse(fmt::format("{} is too large for {}", plan::quote(word), meaning));
    if (error != std::errc() || end != word.data() + word.size())
      refuseWord(meaning);
    skip(word.size());
    return value;
  }

  std::string_view quoted(std::string_view meaning) {
    const size_t close = rest_.find('"', 1);
    if (!rest_.starts_with('"') || close == std::string_view::npos)
      refuseWord(meaning);
    const std::string_view text = rest_.substr(1, close - 1);
    skip(close + 1);
    return text;
  }

  [[noreturn]] void refuse(std::string_view problem) const { refuseAt(line_, problem); }
  [[noreturn]] void refuseAt(size_t line, std::string_view problem) const {
    fail(Fault::Input, "{}:{}: {}", name_, line, problem);
  }
  [[noreturn]] void refuseWord(std::string_view expected) const {
    refuse(fmt::format("expected {}, but found {}", expected,
                       atLineEnd() ? "the end of the line" : plan::quote(peek())));
  }

private:
  static bool isGap(char c) { return values::isSpace(c) || c == '[' || c == ']'; }

  void skipSpaces() {
    for (; !rest_.empty() && isGap(rest_.front()); rest_.remove_prefix(1))
      if (!values::isSpace(rest_.front()))
        inBrackets_ = rest_.front() == '[';
    if (inBrackets_ && atLineEnd())
      refuse("a '[' is not closed; the file may be cut short");
  }

  std::string_view name_;
  values::Lines lines_;
  std::string_view rest_;
  size_t line_ = 1;
  bool inBrackets_ = false;
};

} // namespace wavegate::formats
