// What a plan costs at given sizes. These figures only describe: no run depends on them.
#pragma once

#include "runtime/plan/plan.h"
#include "runtime/schedule/schedule.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace wavegate::formats {

enum class LabelCategory : uint8_t {
  Global,     ///< L_G: a public value, or a read from outside the wavefront.
  Own,        ///< L_O: a wire of the wavefront's own positions, read or written.
  CallResult, ///< L_CO: the result of a call inside a slot.
  Internal,   ///< L_I: the rest of a slot.
};
constexpr std::array kLabelCategories = {LabelCategory::Global, LabelCategory::Own,
                                         LabelCategory::CallResult, LabelCategory::Internal};

/// Who can compute a wire's value alone.
enum class KnownBy : uint8_t { Public, Alice, Bob, Nobody };

enum class StageKind : uint8_t { Slot, Map, Recurrence };

/// "L_G", "L_O", "L_CO" or "L_I".
[[nodiscard]] const char *keyOf(LabelCategory category);
/// "public", "alice", "bob" or "nobody".
[[nodiscard]] const char *keyOf(KnownBy knownBy);
/// "slot", "map" or "recurrence".
[[nodiscard]] const char *keyOf(StageKind kind);

/// Consecutive wires of an SHDL circuit that have one value.
template <typename Value>
struct WireRun {
  Value value;
  uint32_t count;
  friend bool operator==(const WireRun &, const WireRun &) = default;
};

/// A label is counted for each SHDL wire of each slot.
struct Load {
  std::array<uint64_t, kLabelCategories.size()> labels{};
  uint64_t tableBytes = 0;

  [[nodiscard]] uint64_t labelsOf(LabelCategory category) const {
    return labels[static_cast<size_t>(category)];
  }
  friend bool operator==(const Load &, const Load &) = default;
};

/// Each number is the greatest of its kind, whether or not they occur together.
struct Peaks {
  Load slot;
  Load slice;
  Load task; ///< The widest bundle: the slots that one worker runs side by side.
};

struct ClassFigures {
  std::string name;
  size_t circuit = 0;
  uint64_t slots = 0;
  uint32_t andGates = 0; ///< Of one slot, as are the rest.
  uint32_t xorGates = 0;
  uint32_t andDepth = 0;
  Load load;
  std::vector<WireRun<LabelCategory>> categories;
  std::vector<WireRun<KnownBy>> knownBy;
};

/// A read of another position of the same wavefront.
struct Dependence {
  std::string read;                           ///< Such as "d.cost[i - 1][j]".
  std::optional<std::vector<int64_t>> offset; ///< If it is the same for every slot.
};

struct StageFigures {
  std::string name;
  StageKind kind = StageKind::Slot;
  std::optional<plan::Party> computedBy; ///< Its gates then count in no totals.
  std::string form;
  std::vector<Dependence> dependences;
  schedule::Totals totals;
  Peaks peaks;
  std::vector<ClassFigures> classes;
};

struct StoreFigures {
  std::string name;
  uint32_t bits = 0;
  uint64_t labels = 0;
  uint32_t lifetime = 0; ///< In slices, or 0 for the whole run.
};

struct Figures {
  plan::SizeValues sizes;
  schedule::Totals totals;
  Peaks peaks;
  std::array<uint64_t, 2> derivedBits{}; ///< That Alice and Bob compute alone, and give as inputs.
  uint64_t memoryLabels = 0;             ///< These three are those of schedule::Workload.
  uint64_t workerLabels = 0;
  uint64_t sharedLabels = 0;
  std::vector<StoreFigures> stores;
  std::vector<StageFigures> stages;
};

/// `schedule` must be one of `plan`.
[[nodiscard]] Figures figures(const plan::Plan &plan, const schedule::Schedule &schedule);

/// One JSON object, laid out for reading, as under "figures" in plan.json.
[[nodiscard]] std::string formatJson(const Figures &figures);

} // namespace wavegate::formats
