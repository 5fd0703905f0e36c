// A plan: what the compiler gives the runtime. docs/internals/plan-format.md describes its files.
#pragma once

#include "runtime/plan/circuit.h"
#include "runtime/plan/formula.h"
#include "runtime/plan/type.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace wavegate::plan {

constexpr int kFormatVersion = 1;
/// A grid's three, and one for a loop whose bounds depend on them.
constexpr size_t kMaxStageDimensions = 4;

/// A public size that each run sets, from 0 to `max`.
struct Size {
  std::string name;
  int64_t max = 0;
};

/// A condition that the sizes of every run must meet.
struct Requirement {
  std::string text; ///< As the program has it.
  Formula holds;    ///< Of the sizes; 0 if they do not meet it.
};

/// The values of one index, both ends included, as expressions of the sizes.
struct Bounds {
  Affine low;
  Affine high;

  [[nodiscard]] Interval at(std::span<const int64_t> sizes) const {
    return {low.evaluate(sizes), high.evaluate(sizes)};
  }
  friend auto operator<=>(const Bounds &, const Bounds &) = default;
};

/// Labels that outlive a slot: one value of `bits` bits at each position of `shape`. A read
/// outside the shape gives zero, and a write there does nothing.
struct Store {
  std::string name;
  uint32_t bits = 0;
  std::vector<Bounds> shape;
  /// If not 0, only the latest `window` slices of the wavefront that writes it are kept.
  uint32_t window = 0;
  /// The party that knows its values: it is an input, or the party computes it alone.
  std::optional<Party> knownBy;
};

/// Connects consecutive inputs or outputs of a circuit to some bits of a stored value.
struct Access {
  size_t store = 0;
  std::vector<Formula> position;
  std::vector<uint32_t> bits;
  friend bool operator==(const Access &, const Access &) = default;
};

/// Feeds consecutive inputs of a circuit with some bits of a public value.
struct PublicInput {
  Formula value;
  std::vector<uint32_t> bits;
  friend bool operator==(const PublicInput &, const PublicInput &) = default;
};

/// The positions at which each of these is 0 or more.
using Piece = std::vector<Affine>;

/// The slots of a stage that share a circuit and its connections.
struct SlotClass {
  std::string name;
  std::vector<Piece> region; ///< Disjoint pieces, each cut to the stage's domain.
  int64_t lag = 0;           ///< Added to the slice that the stage's schedule gives.
  size_t circuit = 0;
  std::vector<Access> reads;         ///< The circuit's first inputs.
  std::vector<PublicInput> publics;  ///< The rest of its inputs.
  std::vector<Access> writes;        ///< Its outputs.
  std::vector<uint32_t> callResults; ///< Gates that give the result of a call, in rising order.
};

/// The positions at which a sum of multiples of the indices has one of these values.
struct Band {
  Affine form;
  Interval values;
};

/// How a stage's slots keep time with its wavefront.
enum class Pace : uint8_t {
  Slice,  ///< The slots of a slice run at once.
  Serial, ///< Within a slice they run in the order of the last index.
  Ahead,  ///< They read nothing of the wavefront, so many slices run at once, before their time.
};

/// Slots over a box of positions. With no indices there is one slot; with a schedule of zeros the
/// slots are independent.
struct Stage {
  std::string name;
  std::vector<std::string> indices;
  std::vector<Bounds> domain;
  std::vector<int64_t> schedule; ///< A position's slice is its dot product with this.
  std::vector<SlotClass> classes;
  /// Whether it shares a wavefront with the stage before it: they take turns in each slice.
  bool joins = false;
  uint32_t step = 0; ///< Its turn. Stages with the same one run at once.
  Pace pace = Pace::Slice;
  std::optional<Band> band; ///< No slot lies outside it, so none takes memory there.
  /// The party that runs it in the clear, before the run. What others read of it is an input.
  std::optional<Party> computedBy;
  /// For `inspect`: whether a recurrence carries its values or their differences, and why.
  std::string form;
};

struct Plan {
  std::string program;
  std::vector<Size> sizes;
  SizeValues constants; ///< Those that -D or an input fixed.
  std::vector<Requirement> requirements;
  /// The letter that pads a text, if the program ignores one.
  std::optional<char> filling;
  std::vector<Field> inputs;
  std::vector<Field> outputs;
  std::vector<Table> tables;
  std::vector<Store> stores; ///< Begins with interfaceStores().
  std::vector<Circuit> circuits;
  std::vector<Stage> stages; ///< In the order in which they run.

  [[nodiscard]] std::vector<int64_t> maxSizes() const;
  /// The names of the variables of a stage's expressions, or of the sizes alone for null.
  [[nodiscard]] std::vector<std::string> variableNames(const Stage *stage = nullptr) const;
};

/// How many stores a value of this type takes: one for each scalar, however many arrays hold it.
[[nodiscard]] size_t storeCount(const Type &type);
[[nodiscard]] size_t storeCount(std::span<const Field> fields);

/// The stores of the inputs and then the outputs, with one dimension for each enclosing array.
[[nodiscard]] std::vector<Store> interfaceStores(std::span<const Field> inputs,
                                                 std::span<const Field> outputs);

/// "slice", "serial" or "ahead".
[[nodiscard]] const char *keyOf(Pace pace);

/// The stages that share a wavefront with stage `number`.
[[nodiscard]] std::span<const Stage> wavefrontOf(const Plan &plan, size_t number);

[[nodiscard]] std::set<size_t> storesWrittenBy(std::span<const Stage> stages);

/// How many slices before a slot's own `writer` has written what the slot reads, if that is the
/// same for all slots of the class. The writer is of the same wavefront, and writes at `lag`.
[[nodiscard]] std::optional<int64_t> slicesBack(const Plan &plan, const Stage &stage,
                                                const SlotClass &slots, const Access &read,
                                                const Stage &writer, int64_t lag);

/// The stores that a party computes alone and that the joint stages read, in rising order.
[[nodiscard]] std::vector<size_t> derivedStores(const Plan &plan, Party party);

/// The position that a stage's slot has itself.
[[nodiscard]] std::vector<Formula> ownPosition(size_t sizeCount, size_t dimensions);

/// Fails, naming the part at fault, unless the plan is well formed. What depends on the sizes is
/// checked when a schedule is made.
void verify(const Plan &plan);

} // namespace wavegate::plan
