#pragma once

#include "compiler/interpreter/numbers.h"

namespace wavegate::interpreter {

struct ComputedGrid {
  const frontend::Function &function;
  const frontend::Grid &grid;
  std::span<const plan::Interval> bounds;
  /// For each wire, its cells at every position, with the last index running fastest.
  std::span<const Cells> wires;
};

} // namespace wavegate::interpreter
