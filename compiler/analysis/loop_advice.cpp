#include "compiler/analysis/analysis.h"
#include "compiler/analysis/forms.h"

namespace wavegate::grid {
namespace {

using plan::Affine;

bool mayWrap(const Unit &unit, const Grid &loop) {
  for (const SlotClass &slots : loop.classes) {
    ClassRanges ranges(unit, slots);
    ranges.update();
    for (const Narrowing &narrowing : slots.narrowings)
      if (narrowing.value != nullptr && narrowing.fit != Fit::Index &&
          !narrowing.holds(ranges.ranges().of(narrowing.value)))
        return true;
  }
  return false;
}

/// For each class, by how much its term may beat `start`, under the bounds that suit `goal`.
std::optional<std::vector<Forms>> marginsOf(const Unit &unit, std::deque<ClassRanges> &classes,
                                            const Forms &goal, int64_t start, bool negated) {
  std::vector<Forms> margins;
  for (ClassRanges &each : classes) {
    InstructionSet opaque;
    const FormTracer hopeful(unit, each, opaque);
    for (const llvm::Instruction *instruction : hopeful.reliedOn())
      if (!each.ranges().isExact(*instruction))
        opaque.insert(instruction);
    FormTracer tracer(unit, each, opaque);
    std::optional<Forms> forms;
    tracer.trace(
        goal, [](size_t, bool) { return std::nullopt; },
        [&](const llvm::Instruction &write, const Role &) {
          forms = tracer.formsOf(write.getOperand(0), negated);
        });
    if (!forms)
      return std::nullopt;
    for (Affine &form : *forms)
      form = form - (start + 1) * kBoundScale;
    margins.push_back(std::move(*forms));
  }
  return margins;
}

/// Conditions that every term which beats the loop's first value meets.
plan::Piece usefulPassesOf(const Unit &unit, const Grid &loop, const llvm::ConstantRange &start) {
  const bool negated = !loop.terms->seeksGreatest;
  const llvm::APInt weakest = negated ? start.getSignedMax() : start.getSignedMin();
  if (start.isEmptySet() || !weakest.isSignedIntN(48))
    return {};
  std::deque<ClassRanges> classes;
  std::set<Forms> goals = {{0}};
  for (const SlotClass &slots : loop.classes) {
    classes.emplace_back(unit, slots).update();
    for (const Dependence &read : slots.dependences)
      for (const Bound &bound : unit.stores[read.store].bounds[negated])
        goals.insert(bound.forms);
  }
  std::set<Affine> useful;
  for (const Forms &goal : goals) {
    const auto margins =
        marginsOf(unit, classes, goal, weakest.getSExtValue() * (negated ? -1 : 1), negated);
    if (!margins)
      continue;
    // One class's margin may serve for all: where it is negative, so must the others' be.
    const auto rulesOut = [&](const Affine &condition) {
      bool some = false;
      for (size_t i = 0; i < classes.size(); ++i) {
        const Region beyond = classes[i].slots().region.where(-1 - condition);
        some |= !beyond.empty();
        for (const Affine &margin : (*margins)[i])
          if (!beyond.where(margin).empty())
            return false;
      }
      return some;
    };
    for (const Forms &candidates : *margins)
      for (const Affine &condition : candidates)
        if (!useful.contains(condition) && rulesOut(condition))
          useful.insert(condition);
  }
  return {useful.begin(), useful.end()};
}

} // namespace

bool adviseOnLoops(const Unit &unit, LoopAdvice &advice) {
  if (!advice.usefulPasses.empty())
    return false;
  const size_t serial = advice.serial.size();
  std::map<size_t, plan::Piece> useful;
  for (const size_t grid : unit.gridsOf(*unit.entry)) {
    for (const SlotClass &slots : unit.grids[grid].classes) {
      for (const size_t number : unit.gridsOf(*slots.body)) {
        const Grid &loop = unit.grids[number];
        if (loop.terms && mayWrap(unit, loop))
          advice.serial.insert(loop.terms->loop);
        if (!loop.terms || loop.terms->start == nullptr)
          continue;
        ClassRanges outside(unit, slots);
        outside.update();
        if (plan::Piece piece = usefulPassesOf(unit, loop, outside.ranges().of(loop.terms->start));
            !piece.empty())
          useful[loop.terms->ordinal] = std::move(piece);
      }
    }
  }
  if (advice.serial.size() > serial)
    return true;
  advice.usefulPasses = std::move(useful);
  return !advice.usefulPasses.empty();
}

} // namespace wavegate::grid
