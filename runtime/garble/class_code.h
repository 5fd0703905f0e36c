#pragma once

#include "runtime/garble/chunk.h"
#include "runtime/plan/plan.h"

namespace wavegate::garble {

/// A gate as a back end runs it.
struct GateOp {
  OpKind kind;
  bool swapsOperands; ///< A half gate's known operand must be its right one.
};

/// Consecutive groups that one strip runs.
struct Segment {
  uint32_t firstGroup = 0;
  uint32_t groupCount = 0;
  uint32_t rowsBefore = 0;
  uint32_t gateRows = 0;
  uint32_t andCount = 0;
  bool startsStep = false; ///< It needs the results of the segment before it.
};

/// Where a class's code lies in Code, and how it is cut up. Its ops number their operands as a
/// schedule::OperandBuilder lists them.
struct ClassCode {
  std::vector<Segment> segments; ///< One, unless `isLarge`.
  uint32_t andCount = 0;
  uint32_t gateRows = 0;
  uint32_t outputs = 0;
  uint32_t storeGroups = 0; ///< The last of its groups.
  uint32_t registers = 0;
  uint32_t bundleLanes = 1;
  bool isLarge = false;
};

/// Orders a class's gates by level, gives them registers, and appends the result to `code`. It
/// depends on the class alone; both parties rely on that to agree on the order of garbled tables.
/// With `mayCorrect`, bundles leave room for a correction of each output.
[[nodiscard]] ClassCode assemble(const plan::SlotClass &slots, const plan::Circuit &circuit,
                                 std::span<const GateOp> gates, bool mayCorrect, Code &code);

} // namespace wavegate::garble
