// Reads such as `row[j - w]` in a rolled loop, whose secret `w` is the same in all passes. Loops
// before that one move the array by `w`, a bit at a time, and each pass reads the result publicly.
#pragma once

#include "compiler/lowering/equations.h"
#include "compiler/lowering/index_terms.h"

namespace wavegate::lowering {

/// A read whose secret subscript is a public function of `sum`, which is `offset` and `amount`.
struct ShiftedRead {
  LoopBody *reader;
  LoopBody *loop; ///< The shift runs before it. It is the reader, or lies around that.
  Place place;    ///< Its object is a copy, since the code that follows may change or end that.
  int64_t cell;
  size_t subscript;
  Value *sum;
  Value *offset; ///< Public.
  IndexTerm amount;
  /// The subscript is the same for sums that differ by this. Zero if there is no such number.
  int64_t period = 0;
  /// What holds the elements, and the first of them in that.
  std::tuple<const void *, int64_t, unsigned> source;
  llvm::SmallVector<int64_t, 4> corner; ///< The position of that first one, if they are assigned.
  NestArray *assigned = nullptr;        ///< Set if the nest assigns them.
  grid::Region region;
  Value *guard;
  int64_t time;
  Value *placeholder;

  [[nodiscard]] Value *index() const { return place.subscripts[subscript].index; }
  [[nodiscard]] const Type &array() const { return *place.subscripts[subscript].array; }
  /// Whether the subscript is the sum itself.
  [[nodiscard]] bool isPlain() const { return reader->bare(index()) == reader->bare(sum); }
};

/// Nothing unless a shift would serve the read. The result has no time and no placeholder yet.
[[nodiscard]] std::optional<ShiftedRead> asShiftedRead(LoopBody &reader, const Place &place,
                                                       int64_t cell);

/// Adds the loops of the shifts to the body of `outside`, before the one that it has just traced,
/// and gives the reads their values. Returns false if that loop may write what they read.
[[nodiscard]] bool addShifts(Lowerer &outside, LoopBody &loop, std::span<const ShiftedRead> reads);

} // namespace wavegate::lowering
