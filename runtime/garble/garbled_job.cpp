#include "runtime/garble/garbled_job.h"

#include "runtime/garble/gate_kinds.h"
#include "runtime/garble/packer.h"
#include "runtime/schedule/operand_builder.h"

#include <map>

namespace wavegate::garble {
namespace {

/// Enough for a chunk to be cut by its tables, unless its slices are tiny.
constexpr ChunkCapacity kUsualCapacity = {
    .strips = 1 << 12, .operands = 1 << 15, .listed = 1 << 18};

/// A stored job keeps all its labels, so portions would gain it nothing.
schedule::Tiling tilingOf(const Scheme &scheme) {
  schedule::Tiling tiling = scheme.tiling;
  if (scheme.garbling == Garbling::BeforeInputs)
    tiling.portionLabels = 0;
  return tiling;
}

} // namespace

Assembly::Assembly(const plan::Plan &source, const Scheme &chosen)
    : plan(source), scheme(chosen), classes(plan.stages.size()), capacity(kUsualCapacity) {
  const GateKinds kinds(plan, scheme);
  for (size_t number = 0; number < plan.stages.size(); ++number) {
    const plan::Stage &stage = plan.stages[number];
    if (stage.computedBy || scheme.division.sharedStages.contains(number))
      continue;
    const bool hasLanes = !stage.indices.empty();
    for (const plan::SlotClass &slots : stage.classes) {
      const ClassCode &own = classes[number].emplace_back(
          assemble(slots, plan.circuits[slots.circuit], kinds.opsOf(slots),
                   scheme.tiling.slices != 0 && hasLanes, code));
      if (own.isLarge)
        largeStages.insert(number);
      const size_t operands = schedule::operandCount(slots);
      capacity.operands = std::max(capacity.operands, operands);
      if (hasLanes)
        capacity.listed = std::max(capacity.listed, operands * own.bundleLanes);
    }
  }
}

GarbledJob::GarbledJob(const plan::Plan &plan, std::vector<int64_t> sizes, const Scheme &scheme)
    : GarbledJob(std::make_shared<const Assembly>(plan, scheme), std::move(sizes)) {}

GarbledJob::GarbledJob(std::shared_ptr<const Assembly> assembly, std::vector<int64_t> sizes)
    : assembly_(std::move(assembly)),
      schedule_(assembly_->plan, std::move(sizes), tilingOf(scheme()), assembly_->largeStages,
                scheme().entering) {
  count();
}

GarbledJob::GarbledJob(const std::shared_ptr<const GarbledJob> &whole, size_t portion)
    : assembly_(whole->assembly_),
      schedule_(std::shared_ptr<const schedule::Schedule>(whole, &whole->schedule_), portion) {
  count();
}

void GarbledJob::count() {
  totals_ = {schedule_.totals()};
  numberGates();
  if (isCut())
    countOwnSlots();
  for (size_t stage = 0; stage < schedule_.stageTotals().size(); ++stage) {
    const Totals own = stageTotals(stage);
    totals_.halfGates += own.halfGates;
    totals_.corrections += own.corrections;
    totals_.tableBytes = plan::checkedAdd(totals_.tableBytes, own.tableBytes);
  }
}

void GarbledJob::numberGates() {
  for (const schedule::StageLayout &stage : schedule_.layout().stages) {
    std::vector<plan::Affine> &firstGates = firstGates_.emplace_back();
    for (const schedule::ClassLayout &slots : stage.classes) {
      // A slot with no gates still needs a number of its own, for the labels that it is assigned.
      const int64_t gates = std::max(slots.andGates, 1U);
      firstGates.push_back(schedule::rowMajor(stage.domain) * gates + gateNumbers_);
      // Gate numbers stay below 2^63, so that their two tweaks fit in 64 bits.
      gateNumbers_ = plan::checkedAdd(gateNumbers_,
                                      plan::checkedMultiply(schedule::volume(stage.domain), gates));
    }
  }
}

void GarbledJob::countOwnSlots() {
  for (const schedule::Totals &stage : schedule_.stageTotals())
    ownClassSlots_.emplace_back(stage.classSlots.size());
  totals_.slots = totals_.andGates = 0;
  StretchWalker walker(schedule_, scheme().division, scheme().garbler);
  while (walker.next()) {
    const schedule::Run &run = walker.run();
    if (walker.garbler() != scheme().garbler)
      continue;
    ownClassSlots_[run.stage - schedule_.layout().stages.data()]
                  [run.slots - run.stage->classes.data()] += run.lanes;
    totals_.slots += run.lanes;
    totals_.andGates += run.lanes * run.slots->andGates;
  }
  hasOutputs_ = walker.lastGarbler() == scheme().garbler;
}

Totals GarbledJob::stageTotals(size_t stage) const {
  Totals totals{schedule_.stageTotals()[stage]};
  if (isCut())
    totals.classSlots = ownClassSlots_[stage];
  int64_t rows = 0;
  for (size_t i = 0; i < assembly_->classes[stage].size(); ++i) {
    const ClassCode &slots = classCode(stage, i);
    rows = plan::checkedAdd(rows, plan::checkedMultiply(totals.classSlots[i], slots.gateRows));
    totals.halfGates += totals.classSlots[i] * (2 * slots.andCount - slots.gateRows);
    totals.corrections = plan::checkedAdd(
        totals.corrections, plan::checkedMultiply(totals.classBorderSlots[i], slots.outputs));
  }
  totals.tableBytes = plan::checkedMultiply(plan::checkedAdd(rows, totals.corrections), kRowBytes);
  return totals;
}

plan::Cost GarbledJob::cost() const {
  const plan::Party garbler = scheme().garbler;
  const plan::Party evaluator = scheme().evaluator();
  plan::Cost cost{.andGates = totals_.andGates, .gateBytes = tableBytes()};
  // The garbler sends a bit to decode each of the other's outputs.
  cost.bytesSent[garbler] =
      tableBytes() + (schedule_.outputBitCount(evaluator) + 7) / 8 * hasOutputs_;
  // The evaluator returns the labels of the other's outputs.
  cost.bytesSent[evaluator] = schedule_.outputBitCount(garbler) * sizeof(Block) * hasOutputs_;
  return cost;
}

double GarbledJob::chainSeconds() const {
  constexpr double kStepSeconds = 4e-6;
  constexpr double kDependentGateSeconds = 2.5e-6;
  const plan::Plan &plan = schedule_.plan();
  std::map<std::pair<const plan::Stage *, uint32_t>, double> steps;
  for (size_t number = 0; number < plan.stages.size(); ++number) {
    const plan::Stage &stage = plan.stages[number];
    uint32_t depth = 0;
    for (const plan::SlotClass &slots : stage.classes)
      depth = std::max(depth, plan.circuits[slots.circuit].andDepth());
    const double slices =
        stage.pace == plan::Pace::Ahead ? 0 : schedule_.stageTotals()[number].slices;
    double &seconds = steps[{plan::wavefrontOf(plan, number).data(), stage.step}];
    seconds = std::max(seconds, slices * (kStepSeconds + depth * kDependentGateSeconds));
  }
  double sum = 0;
  for (const auto &[step, seconds] : steps)
    sum += seconds;
  return sum;
}

std::unique_ptr<ChunkStream> GarbledJob::chunks(uint64_t maxRows, Role role) const {
  return packChunks({{this}}, Order::OneByOne, maxRows, role);
}

} // namespace wavegate::garble
