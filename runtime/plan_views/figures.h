// What a plan costs at given sizes. These figures only describe: no run depends on them.
#pragma once

#include "runtime/garble/garbled_job.h"
#include "runtime/plan/files/plan_files.h"
#include "runtime/plan/knowledge.h"

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace wavegate::plan {

enum class LabelCategory : uint8_t {
  Global,     ///< L_G: a public value, or a read from outside the wavefront.
  Own,        ///< L_O: a wire of the wavefront's own positions, read or written.
  CallResult, ///< L_CO: the result of a call inside a slot.
  Internal,   ///< L_I: the rest of a slot.
};
constexpr std::array kLabelCategories = {LabelCategory::Global, LabelCategory::Own,
                                         LabelCategory::CallResult, LabelCategory::Internal};

enum class StageKind : uint8_t { Slot, Map, Recurrence };

/// "L_G", "L_O", "L_CO" or "L_I".
[[nodiscard]] const char *keyOf(LabelCategory category);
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
  std::optional<Party> computedBy; ///< Its gates then count in no totals.
  std::string form;
  std::vector<Dependence> dependences;
  garble::Totals totals;
  Peaks peaks;
  std::vector<ClassFigures> classes;
};

struct StoreFigures {
  std::string name;
  uint32_t bits = 0;
  uint64_t labels = 0;
  uint32_t lifetime = 0; ///< In slices, or 0 if it is kept until its last reader.
};

struct Figures {
  SizeValues sizes;
  garble::Totals totals;
  Peaks peaks;
  ByParty<uint64_t> derivedBits; ///< The bits that each computes alone, and gives as inputs.
  uint64_t memoryLabels = 0;     ///< These three are those of garble::Workload.
  uint64_t workerLabels = 0;
  uint64_t sharedLabels = 0;
  std::vector<StoreFigures> stores;
  std::vector<StageFigures> stages;
};

[[nodiscard]] Figures figures(const garble::GarbledJob &job);

/// One JSON object, as under "figures" in plan.json.
[[nodiscard]] std::string formatJson(const Figures &figures);

/// writePlan(), with the figures at the maximum sizes.
void savePlan(const Plan &plan, const std::filesystem::path &folder, std::string_view version);

} // namespace wavegate::plan
