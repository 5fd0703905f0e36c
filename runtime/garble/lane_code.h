// A second form of a circuit's code, for a thread that runs a whole slot by itself. It needs no
// levels, so it keeps the circuit's own order, in which few labels are live at once. It also takes
// XORs into the ops that use them, and passes a result to the next op without storing it.
// Gate numbers and table rows are those of the first form.
#pragma once

#include "runtime/garble/chunk.h"

namespace wavegate::garble {

struct alignas(16) LaneOp {
  /// In place of a register: zero as a source, and no store as the target.
  static constexpr uint16_t kNone = 0xffff;
  /// As source 0 or 2: the result of the op before.
  static constexpr uint16_t kLast = 0xfffe;

  /// The flag of an XOR whose result is its right operand alone.
  static constexpr uint8_t kLeavesOutLeft = 1;

  /// The left operand is the XOR of the first two, and the right that of the others. A Store takes
  /// the XOR of both.
  uint16_t sources[4];
  uint16_t target;
  /// An AND's number and first row among its circuit's. An XOR has a target for its left operand,
  /// so that it can stand for two. Other kinds have their operand and its bit.
  uint16_t first;
  uint16_t second;
  uint8_t lastOfGroup; ///< A whole AND's second row comes this many and one after its first.
  uint8_t kindAndFlags;

  [[nodiscard]] WAVEGATE_HOST_DEVICE OpKind kind() const {
    return static_cast<OpKind>(kindAndFlags >> kFlagBits);
  }
};

struct LaneCode {
  std::vector<LaneOp> ops;
  uint32_t registers = 0;
};

/// The code of one of `code.circuits`, for StoreMode::Computed. It has no ops if it would take over
/// `maxRegisters`, or a number would not fit its field.
[[nodiscard]] LaneCode makeLaneCode(const Code &code, OpGroupRange groups, uint16_t maxRegisters);

} // namespace wavegate::garble
