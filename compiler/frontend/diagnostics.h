#pragma once

#include "runtime/support/diagnostic.h"

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace wavegate::frontend {

/// Bytes `begin` up to `end` of a source that a Diagnostics holds.
struct SourceRange {
  uint32_t source = 0; ///< Zero for no place at all.
  uint32_t begin = 0;
  uint32_t end = 0;

  /// From the start of this range to the end of `last`.
  [[nodiscard]] SourceRange through(SourceRange last) const { return {source, begin, last.end}; }
  friend auto operator<=>(const SourceRange &, const SourceRange &) = default;
};

/// Holds a program's sources and the messages about them, each with its line and a caret.
/// A message that repeats an earlier one at the same place is dropped, with its notes and help,
/// so a pass may report from inside an unrolled loop.
class Diagnostics {
public:
  /// At this many errors, error() gives up and throws SourceError.
  static constexpr size_t kMaxErrors = 20;

  Diagnostics();
  Diagnostics(const Diagnostics &) = delete;
  Diagnostics &operator=(const Diagnostics &) = delete;
  ~Diagnostics();

  /// Keeps a copy of `text`, and returns its number for SourceRange::source.
  uint32_t addSource(const std::string &name, std::string_view text);
  [[nodiscard]] std::string_view sourceText(SourceRange range) const;
  /// The name and the bytes of every source. Other sources give another text.
  [[nodiscard]] std::string allSourceText() const;
  /// The line on which `range` starts, counted from 1.
  [[nodiscard]] unsigned lineOf(SourceRange range) const;

  /// These chain: `error(where, "...").note(other, "...").help("...")`.
  Diagnostics &error(SourceRange range, std::string_view message);
  Diagnostics &warning(SourceRange range, std::string_view message);
  Diagnostics &note(SourceRange range, std::string_view message);
  Diagnostics &help(std::string_view remedy);

  [[nodiscard]] size_t errorCount() const;
  /// Everything reported so far, in order.
  [[nodiscard]] const std::vector<Diagnostic> &all() const;
  /// Throws SourceError, with all(), if there has been an error.
  void throwIfErrors() const;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace wavegate::frontend
