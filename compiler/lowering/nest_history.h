// What is remembered of a loop outside any slot, from one attempt at rolling it to the next.
#pragma once

#include <cstdint>
#include <map>
#include <set>

namespace wavegate::lowering {

/// The fewest passes of a loop that stays rolled outside a slot.
constexpr int64_t kLeastRolledPasses = 8;
/// Each takes milliseconds to compile, so any further ones are unrolled.
constexpr size_t kMaxNests = 1024;

/// What earlier traces of a nest have shown.
struct NestAdvice {
  /// Arrays that are followed by position and not cell by cell: by the variable, or else the type,
  /// and the leaf.
  std::set<std::pair<const void *, size_t>> elements;
  std::map<const void *, bool> rolls;      ///< By Loop::source.
  std::map<const void *, int64_t> periods; ///< How many passes of a loop are traced as one.
  std::set<const void *> unshifted;        ///< Loops whose reads can share no shift.
};

/// What a nest would cost if it were unrolled.
struct NestSize {
  double gates = 0; ///< With one for each bit that it puts in an array.
  double passes = 0;
  double ownPasses = 0; ///< Without those over the cells of an array, as for a secret subscript.
  bool computes = false;
  bool fillsArray = false;
  bool hasChain = false; ///< Its passes wait for one another.
  bool selects = false;  ///< It chooses one of its passes, which takes fewer gates in order.
};

struct LoopHistory {
  NestAdvice advice;
  int64_t passes = 0; ///< Of the outermost loop, when `size` was found.
  NestSize size;
  int failures = 0;
  int intricateRuns = 0;
};

/// Of a function that the entry function calls.
struct CallHistory {
  uint64_t calls = 0;
  bool hasGrids = false;
};

} // namespace wavegate::lowering
