#include "runtime/formats/figures.h"

#include "runtime/formats/notation.h"
#include "runtime/schedule/gate_kinds.h"

#include <algorithm>
#include <future>
#include <set>

namespace wavegate::formats {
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

KnownBy ownerOf(const plan::Store &store) {
  if (!store.knownBy)
    return KnownBy::Nobody;
  return store.knownBy == plan::Party::Alice ? KnownBy::Alice : KnownBy::Bob;
}

KnownBy join(KnownBy a, KnownBy b) {
  if (a == KnownBy::Public || b == KnownBy::Public)
    return std::max(a, b);
  return a == b ? a : KnownBy::Nobody;
}

std::vector<KnownBy> wireKnowledge(const plan::Plan &plan, const plan::SlotClass &slots) {
  const plan::Circuit &circuit = plan.circuits[slots.circuit];
  std::vector<KnownBy> wires;
  for (const plan::Access &read : slots.reads)
    wires.insert(wires.end(), read.bits.size(), ownerOf(plan.stores[read.store]));
  wires.resize(circuit.inputCount, KnownBy::Public);
  const auto of = [&](plan::Literal literal) {
    return literal.isConstant() ? KnownBy::Public : wires[literal.node() - 1];
  };
  for (const plan::Gate &gate : circuit.gates)
    wires.push_back(join(of(gate.left), of(gate.right)));
  for (const plan::Literal output : circuit.outputs)
    wires.push_back(of(output));
  return wires;
}

class StageDescriber {
public:
  StageDescriber(const plan::Plan &plan, const schedule::Schedule &schedule,
                 const schedule::GateKinds &kinds, size_t number)
      : plan_(plan), kinds_(kinds), number_(number), stage_(plan.stages[number]),
        schedule_(stage_.computedBy ? *schedule.ownWork(*stage_.computedBy) : schedule),
        ownStores_(plan::storesWrittenBy(plan::wavefrontOf(plan, number))) {}

  [[nodiscard]] StageFigures run() const {
    StageFigures result{.name = stage_.name,
                        .computedBy = stage_.computedBy,
                        .form = stage_.form,
                        .dependences = dependences(),
                        .totals = schedule_.stageTotals()[number_]};
    if (!stage_.indices.empty())
      result.kind = result.dependences.empty() ? StageKind::Map : StageKind::Recurrence;
    if (stage_.computedBy)
      result.totals.andGates = result.totals.halfGates = result.totals.tableBytes = 0;
    for (size_t i = 0; i < stage_.classes.size(); ++i) {
      ClassFigures &slots = result.classes.emplace_back(describeClass(stage_.classes[i]));
      slots.slots = result.totals.classSlots[i];
      raise(result.peaks.slot, slots.load, std::min<uint64_t>(slots.slots, 1));
      raise(result.peaks.task, slots.load, result.totals.bundleLanes[i]);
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
  [[nodiscard]] std::vector<LabelCategory> wireCategories(const plan::SlotClass &slots) const {
    const plan::Circuit &circuit = plan_.circuits[slots.circuit];
    std::vector<LabelCategory> wires;
    for (const plan::Access &read : slots.reads)
      wires.insert(wires.end(), read.bits.size(),
                   ownStores_.contains(read.store) ? LabelCategory::Own : LabelCategory::Global);
    wires.resize(circuit.inputCount, LabelCategory::Global);
    wires.insert(wires.end(), circuit.gates.size(), LabelCategory::Internal);
    for (const uint32_t gate : slots.callResults)
      wires[circuit.inputCount + gate] = LabelCategory::CallResult;
    wires.insert(wires.end(), circuit.outputs.size(), LabelCategory::Own);
    return wires;
  }

  [[nodiscard]] ClassFigures describeClass(const plan::SlotClass &slots) const {
    const plan::Circuit &circuit = plan_.circuits[slots.circuit];
    ClassFigures result{.name = slots.name,
                        .circuit = slots.circuit,
                        .andGates = circuit.andCount(),
                        .andDepth = circuit.andDepth(),
                        .categories = runsOf(wireCategories(slots)),
                        .knownBy = runsOf(wireKnowledge(plan_, slots))};
    result.xorGates = circuit.gates.size() - result.andGates;
    if (stage_.computedBy)
      return result;
    for (const schedule::GateOp gate : kinds_.opsOf(slots))
      result.load.tableBytes += rowsOf(gate.kind) * plan::kTableRowBytes;
    for (const auto [category, count] : result.categories)
      result.load.labels[static_cast<size_t>(category)] += count;
    return result;
  }

  [[nodiscard]] std::optional<std::vector<int64_t>> offsetOf(const plan::Access &read) const {
    std::vector<int64_t> offset;
    for (const plan::Formula &index : read.position) {
      if (index.unguardedAffine() == nullptr)
        return std::nullopt;
      const plan::Affine step =
          *index.unguardedAffine() - plan::Affine::variable(plan_.sizes.size() + offset.size());
      if (!step.isConstant())
        return std::nullopt;
      offset.push_back(step.constant());
    }
    return offset;
  }

  [[nodiscard]] std::vector<Dependence> dependences() const {
    const std::vector<std::string> names = plan_.variableNames(&stage_);
    const std::vector<plan::Formula> own =
        plan::ownPosition(plan_.sizes.size(), stage_.indices.size());
    std::set<std::pair<size_t, std::vector<plan::Formula>>> seen;
    std::vector<Dependence> result;
    for (const plan::SlotClass &slots : stage_.classes)
      for (const plan::Access &read : slots.reads)
        if (ownStores_.contains(read.store) && read.position != own &&
            seen.emplace(read.store, read.position).second)
          result.push_back({describe(plan_, read, names), offsetOf(read)});
    return result;
  }

  const plan::Plan &plan_;
  const schedule::GateKinds &kinds_;
  size_t number_;
  const plan::Stage &stage_;
  const schedule::Schedule &schedule_;
  std::set<size_t> ownStores_;
};

} // namespace

const char *keyOf(LabelCategory category) {
  return std::array{"L_G", "L_O", "L_CO", "L_I"}[static_cast<size_t>(category)];
}

const char *keyOf(KnownBy knownBy) {
  return std::array{"public", "alice", "bob", "nobody"}[static_cast<size_t>(knownBy)];
}

const char *keyOf(StageKind kind) {
  return std::array{"slot", "map", "recurrence"}[static_cast<size_t>(kind)];
}

Figures figures(const plan::Plan &plan, const schedule::Schedule &schedule) {
  Figures result{.totals = schedule.totals(),
                 .memoryLabels = schedule.memoryLabels(),
                 .workerLabels = schedule.code().workerLabels,
                 .sharedLabels = schedule.code().sharedLabels};
  for (const plan::Party party : {plan::Party::Alice, plan::Party::Bob})
    for (const size_t store : plan::derivedStores(plan, party))
      result.derivedBits[party == plan::Party::Bob] += schedule.storeLabels(store);
  for (size_t i = 0; i < plan.sizes.size(); ++i)
    result.sizes[plan.sizes[i].name] = schedule.sizes()[i];
  for (size_t i = 0; i < plan.stores.size(); ++i)
    result.stores.push_back(
        {plan.stores[i].name, plan.stores[i].bits, schedule.storeLabels(i), plan.stores[i].window});
  const schedule::GateKinds kinds(plan, schedule.garbling());
  // Walking the slices of a large grid takes seconds, so those stages go side by side.
  constexpr uint64_t kManySlices = 100'000;
  std::vector<std::future<StageFigures>> stages;
  stages.reserve(plan.stages.size());
  for (size_t i = 0; i < plan.stages.size(); ++i)
    stages.push_back(std::async(schedule.stageTotals()[i].slices >= kManySlices
                                    ? std::launch::async
                                    : std::launch::deferred,
                                [&, i] { return StageDescriber(plan, schedule, kinds, i).run(); }));
  for (std::future<StageFigures> &stage : stages) {
    const Peaks &peaks = result.stages.emplace_back(stage.get()).peaks;
    raise(result.peaks.slot, peaks.slot);
    raise(result.peaks.slice, peaks.slice);
    raise(result.peaks.task, peaks.task);
  }
  return result;
}

} // namespace wavegate::formats
