// Between the parties' bits and the cells of the entry function.
#pragma once

#include "compiler/interpreter/interpreter.h"
#include "compiler/interpreter/numbers.h"

namespace wavegate::interpreter {

[[nodiscard]] inline int64_t lengthOf(const frontend::Type &array, std::span<const int64_t> sizes) {
  return std::max<int64_t>(array.length.evaluate(sizes), 0);
}

/// Fills in one party's fields of `input`. Fails if there are too few bits or too many.
void readParty(const frontend::Program &program, std::span<const int64_t> sizes, plan::Party party,
               const SecretBits &bits, Cells &input);

[[nodiscard]] Outputs writeOutputs(const frontend::Program &program, std::span<const int64_t> sizes,
                                   const Cells &result);

} // namespace wavegate::interpreter
