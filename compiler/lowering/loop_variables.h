#pragma once

#include "compiler/lowering/lowerer.h"

namespace wavegate::lowering {

/// What a loop outside a slot does with the variables of its function.
struct LoopVariables {
  struct Carried {
    uint32_t variable;
    bool isReadAgain; ///< By a later pass, or after the loop.
    bool isReadAfter;
  };
  /// A public variable to which each pass adds the same number.
  struct Counter {
    uint32_t variable;
    int64_t increment;
    Value *start;
  };

  LoopVariables(Lowerer &outside, const Loop &loop);

  std::vector<Carried> carried;
  std::vector<Counter> counters;
  std::vector<uint32_t> local;
};

/// Sets the counters to what they are after so many passes. `outside` has their starts.
void setCounters(const LoopVariables &variables, Lowerer &lowerer, const Body &outside,
                 Value *passes);

} // namespace wavegate::lowering
