#include "runtime/plan_views/figures.h"

#include "runtime/plan/notation.h"

#include <algorithm>
#include <future>
#include <set>

namespace wavegate::plan {
namespace {

template <typename Value>
std::vector<WireRun<Value>> runsOf(const std::vector<Value> &wires) {
  std::vector<WireRun<Value>> runs;
  for (const Value value : wires) {
    if (runs.empty() || runs.back().value != value)
      runs.push_back({value, 0});
    ++runs.back().count;
  }
  return runs;
}

void add(Load &sum, const Load &slot, uint64_t slots) {
  for (size_t i = 0; i < sum.labels.size(); ++i)
    sum.labels[i] += slot.labels[i] * slots;
  sum.tableBytes += slot.tableBytes * slots;
}

void raise(Load &peak, const Load &load, uint64_t times = 1) {
  for (size_t i = 0; i < peak.labels.size(); ++i)
    peak.labels[i] = std::max(peak.labels[i], load.labels[i] * times);
  peak.tableBytes = std::max(peak.tableBytes, load.tableBytes * times);
}

/// Of the SHDL wires: the inputs, the gates, and then the outputs.
std::vector<KnownBy> wireKnowledge(const Plan &plan, const SlotClass &slots) {
  const std::vector<Origins> nodes = originsOf(plan, slots);
  std::vector<KnownBy> wires;
  for (const Origins node : std::span(nodes).subspan(1))
    wires.push_back(node.knownBy());
  for (const Literal output : plan.circuits[slots.circuit].outputs)
    wires.push_back(nodes[output.node()].knownBy());
  return wires;
}

class StageDescriber {
public:
  StageDescriber(const garble::GarbledJob &job, size_t number)
      : job_(job), plan_(job.schedule().plan()), number_(number), stage_(plan_.stages[number]),
        schedule_(stage_.computedBy ? *job.schedule().ownWork(*stage_.computedBy) : job.schedule()),
        ownStores_(storesWrittenBy(wavefrontOf(plan_, number))) {}

  [[nodiscard]] StageFigures run() const {
    StageFigures result{.name = stage_.name,
                        .computedBy = stage_.computedBy,
                        .form = stage_.form,
                        .dependences = dependences(),
                        .totals = job_.stageTotals(number_)};
    if (!stage_.indices.empty())
      result.kind = result.dependences.empty() ? StageKind::Map : StageKind::Recurrence;
    if (stage_.computedBy) {
      result.totals = {schedule_.stageTotals()[number_]};
      result.totals.andGates = 0;
    }
    for (size_t i = 0; i < stage_.classes.size(); ++i) {
      ClassFigures &slots = result.classes.emplace_back(describeClass(i));
      slots.slots = result.totals.classSlots[i];
      raise(result.peaks.slot, slots.load, std::min<uint64_t>(slots.slots, 1));
      if (!stage_.computedBy)
        raise(result.peaks.task, slots.load,
              std::min<uint64_t>(result.totals.classWidestRuns[i],
                                 job_.classCode(number_, i).bundleLanes));
    }
    schedule_.forEachSlice(number_, [&](std::span<const uint64_t> classSlots) {
      Load slice;
      for (size_t i = 0; i < classSlots.size(); ++i)
        add(slice, result.classes[i].load, classSlots[i]);
      raise(result.peaks.slice, slice);
    });
    return result;
  }

private:
  [[nodiscard]] std::vector<LabelCategory> wireCategories(const SlotClass &slots) const {
    const Circuit &circuit = plan_.circuits[slots.circuit];
    std::vector<LabelCategory> wires;
    for (const Access &read : slots.reads)
      wires.insert(wires.end(), read.bits.size(),
                   ownStores_.contains(read.store) ? LabelCategory::Own : LabelCategory::Global);
    wires.resize(circuit.inputCount, LabelCategory::Global);
    wires.insert(wires.end(), circuit.gates.size(), LabelCategory::Internal);
    for (const uint32_t gate : slots.callResults)
      wires[circuit.inputCount + gate] = LabelCategory::CallResult;
    wires.insert(wires.end(), circuit.outputs.size(), LabelCategory::Own);
    return wires;
  }

  [[nodiscard]] ClassFigures describeClass(size_t index) const {
    const SlotClass &slots = stage_.classes[index];
    const Circuit &circuit = plan_.circuits[slots.circuit];
    ClassFigures result{.name = slots.name,
                        .circuit = slots.circuit,
                        .andGates = circuit.andCount(),
                        .andDepth = circuit.andDepth(),
                        .categories = runsOf(wireCategories(slots)),
                        .knownBy = runsOf(wireKnowledge(plan_, slots))};
    result.xorGates = circuit.gates.size() - result.andGates;
    if (stage_.computedBy)
      return result;
    result.load.tableBytes = job_.classCode(number_, index).gateRows * garble::kRowBytes;
    for (const auto [category, count] : result.categories)
      result.load.labels[static_cast<size_t>(category)] += count;
    return result;
  }

  [[nodiscard]] std::optional<std::vector<int64_t>> offsetOf(const Access &read) const {
    std::vector<int64_t> offset;
    for (const Formula &index : read.position) {
      if (index.unguardedAffine() == nullptr)
        return std::nullopt;
      const Affine distance =
          *index.unguardedAffine() - Affine::variable(plan_.sizes.size() + offset.size());
      if (!distance.isConstant())
        return std::nullopt;
      offset.push_back(distance.constant());
    }
    return offset;
  }

  [[nodiscard]] std::vector<Dependence> dependences() const {
    const std::vector<std::string> names = plan_.variableNames(&stage_);
    const std::vector<Formula> own = ownPosition(plan_.sizes.size(), stage_.indices.size());
    std::set<std::pair<size_t, std::vector<Formula>>> seen;
    std::vector<Dependence> result;
    for (const SlotClass &slots : stage_.classes)
      for (const Access &read : slots.reads)
        if (ownStores_.contains(read.store) && read.position != own &&
            seen.emplace(read.store, read.position).second)
          result.push_back({describe(plan_, read, names), offsetOf(read)});
    return result;
  }

  const garble::GarbledJob &job_;
  const Plan &plan_;
  size_t number_;
  const Stage &stage_;
  const schedule::Schedule &schedule_;
  std::set<size_t> ownStores_;
};

} // namespace

const char *keyOf(LabelCategory category) {
  return std::array{"L_G", "L_O", "L_CO", "L_I"}[static_cast<size_t>(category)];
}

const char *keyOf(StageKind kind) {
  return std::array{"slot", "map", "recurrence"}[static_cast<size_t>(kind)];
}

Figures figures(const garble::GarbledJob &job) {
  const schedule::Schedule &schedule = job.schedule();
  const Plan &plan = schedule.plan();
  Figures result{.totals = job.totals(),
                 .memoryLabels = schedule.runLabels(),
                 .workerLabels = job.code().workerLabels,
                 .sharedLabels = job.code().sharedLabels};
  for (const Party party : kParties)
    result.derivedBits[party] = schedule.derivedBitCount(party);
  for (size_t i = 0; i < plan.sizes.size(); ++i)
    result.sizes[plan.sizes[i].name] = schedule.sizes()[i];
  for (size_t i = 0; i < plan.stores.size(); ++i)
    result.stores.push_back(
        {plan.stores[i].name, plan.stores[i].bits, schedule.storeLabels(i), plan.stores[i].window});
  // Walking the slices of a large grid takes seconds, so those stages go side by side.
  constexpr uint64_t kManySlices = 100'000;
  std::vector<std::future<StageFigures>> stages;
  stages.reserve(plan.stages.size());
  for (size_t i = 0; i < plan.stages.size(); ++i)
    stages.push_back(std::async(schedule.stageTotals()[i].slices >= kManySlices
                                    ? std::launch::async
                                    : std::launch::deferred,
                                [&, i] { return StageDescriber(job, i).run(); }));
  for (std::future<StageFigures> &stage : stages) {
    const Peaks &peaks = result.stages.emplace_back(stage.get()).peaks;
    raise(result.peaks.slot, peaks.slot);
    raise(result.peaks.slice, peaks.slice);
    raise(result.peaks.task, peaks.task);
  }
  return result;
}

void savePlan(const Plan &plan, const std::filesystem::path &folder, std::string_view version) {
  writePlan(plan, folder, version, [](const Plan &verified) {
    return formatJson(figures(garble::GarbledJob(verified, verified.maxSizes())));
  });
}

} // namespace wavegate::plan
