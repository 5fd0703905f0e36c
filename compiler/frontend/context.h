#pragma once

#include "compiler/frontend/reporter.h"

#include <map>

namespace wavegate::frontend {

/// The greatest magnitude of a size, a length or a grid's bound.
constexpr int64_t kMaxExtent = int64_t{1} << 40;

struct FileScope;

/// An array that a letter has indexed.
struct LetterIndex {
  const Type *letters;
  const Table *table; ///< If the array is a table, or a part of one.
  SourceRange range;
};

/// What all parts of the checker have in common during one run.
struct Context {
  Context(Diagnostics &diagnostics, bool fairplay) : reporter(diagnostics, fairplay) {
    program.fairplay = fairplay;
  }

  [[nodiscard]] std::string format(const Type &type) const { return type.format(sizeNames); }

  Program program;
  Reporter reporter;
  std::vector<std::string> sizeNames;                     ///< Of Program::sizes.
  std::vector<plan::Interval> sizeRanges;                 ///< Of Program::sizes.
  std::map<const Type *, std::vector<Name>> fields;       ///< Where each struct was first written.
  std::multimap<const Type *, LetterIndex> letterIndices; ///< By the array's type.
  std::vector<FileScope *> unseenImports;
  bool outline = false; ///< For outlineInputs(): no constant is checked.
  unsigned depth = 0;   ///< Of the checker's own recursion.
  size_t instances = 0; ///< Of generic functions.
};

} // namespace wavegate::frontend
