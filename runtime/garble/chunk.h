// The work that every back end runs, as plain data that can be copied to a GPU.
//
// A chunk is the work that fills one table buffer: a list of steps, run in order. A step is a list
// of strips that touch different labels and may run at once. A strip runs some op groups of one
// circuit's code on a run of lanes, a lane being one slot of a grid. It is cut into bundles of up
// to 32 lanes, each for one worker: a CPU thread, or a few warps. A worker runs the op groups in
// order; the ops of one group are independent, and none writes a register that another of them
// reads.
//
// Gate numbers and the order of table rows follow from the plan and the sizes alone. They do not
// depend on where chunks are cut, so parties with different back ends agree. Stored
// preparations rely on that order too, and so on the limits below.
#pragma once

#include "runtime/schedule/operand.h"

namespace wavegate::garble {

using schedule::kNoAddress;
using schedule::Operand;

constexpr uint64_t kRowBytes = 16;
constexpr uint32_t kMaxBundleLanes = 32;
constexpr uint32_t kMaxGroupOps = 256;
/// No bundle has more table rows than this, so a chunk of this many rows can always advance.
constexpr uint64_t kMaxBundleRows = 1 << 16;

/// Zero labels stand for public values: the evaluator holds the all-zero block, and the garbler's
/// label for 0 is that block plus value·Δ. NOT adds Δ to the garbler's label and is otherwise free.
///
/// A bit that a party gives enters with a label of colour 0 on the other side. The colour on its
/// own side is then the bit itself, which is how a half gate learns its known operand.
enum class OpKind : uint16_t {
  /// reg = label memory at bit `right` of operand `left`; the all-zero block at kNoAddress.
  Load,
  /// reg = bit `right` (below 64) of the public value of operand `left`.
  Public,
  /// reg = register `left` XOR register `right`.
  Xor,
  /// reg = register `left` AND register `right`, each inverted first if its flag is set.
  And,
  /// An AND with row TG alone, where the garbler knows `right`.
  GarblerHalf,
  /// An AND with row TE alone, where the evaluator knows `right`. That half ANDs `left` with the
  /// colour of the evaluator's label, which NOT leaves as it is; so under kInvertRight, `left` is
  /// added to the result.
  EvaluatorHalf,
  /// Label memory at bit `right` of operand `left` = reg, inverted if kInvertLeft is set;
  /// nothing at kNoAddress. A strip's StoreMode may change the label.
  Store,
};

/// The table rows of one op on one lane. Only the three kinds of AND have any.
[[nodiscard]] WAVEGATE_HOST_DEVICE constexpr uint32_t rowsOf(OpKind kind) {
  return kind == OpKind::And ? 2 : kind == OpKind::GarblerHalf || kind == OpKind::EvaluatorHalf;
}

constexpr uint32_t kInvertLeft = 1;
constexpr uint32_t kInvertRight = 2;
/// Above these flags, a Store has the number of its circuit's output, and a gate that of its node.
constexpr uint32_t kFlagBits = 2;

/// Under the cross-slice schedule, an output on the border of a tile is stored with a label for 0
/// that the garbler can tell beforehand: W0 = AES(its label key, (the slot's firstGate, the
/// output)).
enum class StoreMode : uint32_t {
  Computed,
  /// For the garbler alone, in a strip of nothing but Store groups: it stores W0.
  Assigns,
  /// The garbler stores nothing, and sends its computed label XOR W0. The evaluator stores its
  /// label XOR that row.
  Corrects,
};

struct alignas(16) Op {
  uint32_t reg;
  uint32_t left;
  uint32_t right;
  uint32_t flags;
};

struct alignas(16) OpGroup {
  OpKind kind;
  uint16_t opCount;
  uint32_t firstOp;
  uint32_t firstAnd;   ///< AND gates of the same circuit before this group.
  uint32_t rowsBefore; ///< Their table rows.
};

struct OpGroupRange {
  uint32_t first;
  uint32_t count;
};

/// The code of all of a plan's circuits, and the registers that it needs, in labels.
struct Code {
  std::vector<Op> ops;
  std::vector<OpGroup> groups;
  std::vector<OpGroupRange> circuits; ///< Those that run whole, in one strip.
  uint32_t workerLabels = 0;          ///< One worker's registers: enough for any bundle.
  uint32_t sharedLabels = 0;          ///< The registers of strips that have `sharesRegisters`.
};

struct Strip {
  uint64_t firstGate; ///< The number of lane 0's first AND gate in the whole circuit.
  int64_t gateStride; ///< From a gate's number in one lane to that in the next.
  uint64_t firstRow;  ///< In the chunk's table buffer.
  uint32_t firstGroup;
  uint32_t groupCount;
  uint32_t rowsBefore; ///< The circuit's rows before these groups.
  uint32_t gateRows;   ///< For one lane, in these groups.
  uint32_t firstOperand;
  uint32_t lanes;
  uint32_t bundleLanes; ///< Of every bundle but the last, which has the rest.
  uint32_t firstBundle; ///< Bundles of earlier strips in the same step.
  /// A very large circuit runs as many strips of one lane, over one set of registers that lasts
  /// from step to step and from chunk to chunk. Other strips use their worker's own registers.
  uint32_t sharesRegisters;
  uint32_t workerLabels; ///< How many of those it uses.
  StoreMode storeMode;
  uint32_t corrections; ///< For one lane: one for each output if it Corrects, else none.

  [[nodiscard]] WAVEGATE_HOST_DEVICE uint64_t laneRows() const {
    return uint64_t{gateRows} + corrections;
  }

  [[nodiscard]] WAVEGATE_HOST_DEVICE uint32_t bundleCount() const {
    return (lanes + bundleLanes - 1) / bundleLanes;
  }

  /// No other slot of the run has this number.
  [[nodiscard]] WAVEGATE_HOST_DEVICE uint64_t slot(uint32_t lane) const {
    return firstGate + static_cast<uint64_t>(gateStride) * lane;
  }

  /// The gate number g of op `op` of an AND group; its tweaks are 2g and 2g + 1.
  [[nodiscard]] WAVEGATE_HOST_DEVICE uint64_t gate(const OpGroup &group, uint32_t op,
                                                   uint32_t lane) const {
    return slot(lane) + group.firstAnd + op;
  }

  /// Where an AND group's rows start, for the bundle of `count` lanes from `firstLane` on. First
  /// come all its TG rows, at op·count + (lane − firstLane), and then its TE rows in that order;
  /// a group of half gates has only the one or the other.
  /// For a Store group it is where the corrections start, at output·count + (lane − firstLane).
  [[nodiscard]] WAVEGATE_HOST_DEVICE uint64_t row(const OpGroup &group, uint32_t firstLane,
                                                  uint32_t count) const {
    return firstRow + laneRows() * firstLane + uint64_t{group.rowsBefore - rowsBefore} * count;
  }
};

struct Step {
  uint32_t firstStrip;
  uint32_t stripCount;
  uint32_t bundleCount;
};

struct Chunk : schedule::OperandLists {
  uint64_t awaits = 0; ///< If not 0, it starts this stretch, whose labels a Partner brings.
  std::vector<Step> steps;
  std::vector<Strip> strips;
  uint64_t rows = 0; ///< Table rows of kRowBytes; may be zero.
  uint64_t andGates = 0;
  uint64_t slots = 0;  ///< Slots that end in this chunk.
  uint64_t slices = 0; ///< Slices that start in it.
};

/// Upper bounds on the lengths of a chunk's lists. Steps are no more than strips.
struct ChunkCapacity {
  size_t strips;
  size_t operands;
  size_t listed;
};

/// The chunks of some jobs, in order.
class ChunkStream {
public:
  virtual ~ChunkStream() = default;
  /// Refills `chunk`, or returns false after the last.
  virtual bool next(Chunk &chunk) = 0;
};

} // namespace wavegate::garble
