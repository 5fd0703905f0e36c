// Two runs, of which one saturates, are the same until a slot writes a value at the limit or past
// it. In both, that value then raises an alarm in a slot that reads it, such as a running maximum
// of at least 50 or a flag that is true. If every position of those stores passes its alarm on, and
// since slots only read what came earlier, some alarm ends in the entry function. A value there
// that each such alarm forces to one constant is the same in both runs, whatever else the slots
// compute.
#include "compiler/analysis/public_values.h"
#include "compiler/ir/relation.h"
#include "compiler/simplify/saturation.h"

#include <llvm/ADT/MapVector.h>

namespace wavegate::simplify {
namespace {

class Alarms {
public:
  Alarms(const grid::Unit &unit, const Saturation &saturation, const Influence &influence)
      : unit_(unit), influence_(influence), wire_(saturation.wire),
        sizes_(unit.everywhere().where(-1)) {
    for (const grid::SlotClass &slots : unit.grids[unit.stores[wire_].grid].classes)
      if (valueWritten(slots, wire_) != nullptr)
        sizes_ = sizes_ | slots.region.freeFrom(unit.sizes.size());
    sizes_ = sizes_.merged();
    for (const size_t top : influence.grids)
      for (const grid::SlotClass &slots : unit.grids[top].classes)
        addParts(slots, unit.grids[top].wires);
    addParts(influence.classes.back(), {});

    const unsigned width = unit.stores[wire_].range.getBitWidth();
    alarms_.insert(
        {wire_,
         {from(llvm::APInt(64, saturation.limit, true).sextOrTrunc(width), saturation.isUpper)}});
    for (size_t next = 0; next < alarms_.size(); ++next)
      follow(alarms_.begin()[next].first);
  }

  /// Whether a value of the entry function is one constant in every run that reaches the limit.
  bool settles(const llvm::Instruction &value) {
    std::vector<llvm::APInt> tried;
    for (const Alarm &alarm : llvm::make_second_range(alarms_)) {
      for (const Link &link : alarm.links) {
        const auto forced = link.effect.forced.find(&value);
        if (forced == link.effect.forced.end() || llvm::is_contained(tried, forced->second))
          continue;
        if (alwaysArrives(value, tried.emplace_back(forced->second)))
          return true;
      }
    }
    return false;
  }

private:
  /// Slots of one class whose public choices go the same way.
  struct Part {
    const grid::SlotClass &slots;
    std::span<const size_t> wires;
    grid::PublicValues &publics;
    grid::Region region;
    grid::Ranges ranges;
  };

  /// The wires whose alarms a slot raises, or the values of the entry function that are forced.
  struct Effect {
    std::vector<size_t> raised;
    llvm::DenseMap<const llvm::Value *, llvm::APInt> forced;
    bool operator==(const Effect &) const = default;
  };

  /// Positions of a store, and the effect of an alarm at any of them.
  struct Link {
    grid::Region positions;
    Effect effect;
  };

  /// Reads with one effect, each one further than the last along a dimension.
  struct Run {
    std::vector<plan::Formula> first;
    Effect effect;
    size_t along = 0;
    int64_t length = 1;
  };

  struct Alarm {
    llvm::ConstantRange values;
    std::vector<grid::Region> written; ///< Where the store may get one of those.
    std::vector<Link> links;
    std::map<std::vector<bool>, bool> isCoveredBy; ///< For the choices of links tried so far.
  };

  /// `end`, and all the numbers above it or below it.
  static llvm::ConstantRange from(const llvm::APInt &end, bool isUpper) {
    return llvm::ConstantRange::makeExactICmpRegion(
        isUpper ? llvm::CmpInst::ICMP_SGE : llvm::CmpInst::ICMP_SLE, end);
  }

  [[nodiscard]] const llvm::Value *valueWritten(const grid::SlotClass &slots, size_t store) const {
    for (const llvm::User *write : unit_.stores[store].write->users())
      if (llvm::cast<llvm::Instruction>(write)->getFunction() == slots.body)
        return write->getOperand(0);
    return nullptr;
  }

  void addParts(const grid::SlotClass &slots, std::span<const size_t> wires) {
    constexpr size_t kMaxParts = 16;
    grid::PublicValues &publics = publics_.emplace_back(
        unit_, *slots.body, unit_.indexBox(slots.region, slots.body->arg_size()));
    std::vector<std::pair<grid::Region, Conditions>> parts = {
        {slots.region & sizes_, Conditions()}};
    for (const llvm::Instruction &choice : slots.body->front()) {
      if (!llvm::isa<llvm::SelectInst>(choice) || !influence_.values.contains(&choice) ||
          !publics.isPublic(choice.getOperand(0)) || parts.size() >= kMaxParts)
        continue;
      const llvm::Value *condition = choice.getOperand(0);
      const std::optional<grid::Region> holds = publics.region(condition, slots.region);
      if (!holds)
        continue;
      for (auto &[region, conditions] : std::exchange(parts, {})) {
        for (const bool truth : {false, true}) {
          conditions[condition] = truth;
          if (const grid::Region part = truth ? region & *holds : region - *holds; !part.empty())
            parts.emplace_back(part, conditions);
        }
      }
    }
    for (const auto &[region, conditions] : parts)
      if (!region.empty())
        parts_.push_back(
            {slots, wires, publics, region, rangesWithoutBounds(unit_, slots, conditions)});
  }

  /// The sizes and the positions that some slots touch.
  [[nodiscard]] std::optional<grid::Region> positionsOf(const grid::Region &slots,
                                                        std::vector<plan::Formula> position) const {
    for (size_t size = unit_.sizes.size(); size-- > 0;)
      position.emplace(position.begin(), plan::Affine::variable(size));
    const grid::Allowance allowance;
    const std::optional<grid::Relation> touched = grid::Relation::of(position, slots);
    return touched ? std::optional(touched->range()) : std::nullopt;
  }

  void follow(size_t store) {
    // A slot's own value comes first, since it gives a sharper alarm than a neighbour's does.
    for (const Part &part : parts_)
      if (const llvm::Value *value = valueWritten(part.slots, store))
        followWrite(store, part, value);
    for (const Part &part : parts_)
      for (Run &run : findRuns(store, part))
        followRun(store, part, std::move(run));
  }

  void followWrite(size_t store, const Part &part, const llvm::Value *value) {
    if (part.ranges.of(value).intersectWith(alarms_.find(store)->second.values).isEmptySet())
      return;
    std::vector<plan::Formula> own =
        plan::ownPosition(unit_.sizes.size(), part.slots.body->arg_size());
    if (const std::optional<size_t> omitted = unit_.stores[store].omittedIndex)
      own.erase(own.begin() + *omitted);
    const std::optional<grid::Region> positions = positionsOf(part.region, std::move(own));
    if (!positions)
      throw grid::TooIntricate();
    Effect effect = effectOf(store, part, value);
    // Within one slot an alarm must not go round in a circle.
    std::erase_if(effect.raised,
                  [&](size_t other) { return alarms_.find(other) <= alarms_.find(store); });
    Alarm &alarm = alarms_.find(store)->second;
    alarm.written.push_back(*positions);
    alarm.links.push_back({*positions, std::move(effect)});
  }

  /// Whether a read at `position` goes on with a run, which is then one longer.
  static bool extend(Run &run, std::span<const plan::Formula> position) {
    for (size_t along = 0; along < position.size(); ++along) {
      std::vector<plan::Formula> next = run.first;
      if (next[along].affine() == nullptr || (run.length > 1 && along != run.along))
        continue;
      next[along] = *next[along].affine() + run.length;
      if (std::ranges::equal(next, position)) {
        run.along = along;
        ++run.length;
        return true;
      }
    }
    return false;
  }

  /// A slot of a fold reads a block of positions. One by one, they would be sets with strides, on
  /// which isl is slow.
  std::vector<Run> findRuns(size_t store, const Part &part) {
    const bool hasSpareIndex = part.slots.body->arg_size() < grid::kRegionIndices;
    std::vector<Run> runs;
    for (const llvm::Instruction &instruction : part.slots.body->front()) {
      const grid::Role *read = unit_.roleOf(&instruction, grid::Role::Kind::Read);
      if (read == nullptr || read->number != store)
        continue;
      std::vector<plan::Formula> position;
      for (const llvm::Value *index : llvm::cast<llvm::CallInst>(instruction).args())
        position.push_back(part.publics.formula(index));
      Effect effect = effectOf(store, part, &instruction);
      if (!hasSpareIndex || runs.empty() || runs.back().effect != effect ||
          !extend(runs.back(), position))
        runs.push_back({std::move(position), std::move(effect)});
    }
    return runs;
  }

  void followRun(size_t store, const Part &part, Run run) {
    grid::Region reads = part.region;
    if (run.length > 1) {
      const size_t spare = grid::kRegionIndices - 1;
      reads =
          reads.freeIn(unit_.sizes.size() + spare).within(unit_.index(spare), {0, run.length - 1});
      run.first[run.along] = *run.first[run.along].affine() + unit_.index(spare);
    }
    if (const std::optional<grid::Region> positions = positionsOf(reads, std::move(run.first)))
      alarms_.find(store)->second.links.push_back({*positions, std::move(run.effect)});
  }

  /// The earliest value that equals `value` wherever that is one of `values`: x, if max(0, x)
  /// is 50.
  static const llvm::Value *originOf(const llvm::Value *value, const llvm::ConstantRange &values,
                                     const grid::Ranges &ranges) {
    value = ranges.withoutExactCasts(value);
    const std::optional<grid::Extreme> extreme = ranges.asExactExtreme(value);
    for (unsigned side = 0; extreme && side < 2; ++side) {
      const llvm::ConstantRange arm = ranges.of(extreme->operands[side]);
      const unsigned width = std::max(arm.getBitWidth(), values.getBitWidth());
      if (arm.sextOrTrunc(width).intersectWith(values.sextOrTrunc(width)).isEmptySet())
        return originOf(extreme->operands[1 - side], values, ranges);
    }
    return value;
  }

  /// A part's ranges where `value` is one of `values`.
  grid::Ranges assuming(const Part &part, const llvm::Value *value,
                        const llvm::ConstantRange &values) {
    constexpr int64_t kBudget = int64_t{1} << 22;
    work_ += part.slots.body->getInstructionCount();
    if (work_ > kBudget)
      throw grid::TooIntricate();
    const llvm::ConstantRange rest =
        part.ranges.of(value).intersectWith(values, llvm::ConstantRange::Signed);
    grid::Ranges ranges = part.ranges;
    const llvm::Value *bare = originOf(value, rest, ranges);
    const unsigned width = bare->getType()->getIntegerBitWidth();
    if (rest.isEmptySet() || rest.getMinSignedBits() > width)
      return ranges;
    ranges.set(bare, llvm::ConstantRange::getNonEmpty(rest.getSignedMin().sextOrTrunc(width),
                                                      rest.getSignedMax().sextOrTrunc(width) + 1));
    llvm::DenseSet<const llvm::Value *> changed = {bare};
    for (const llvm::Instruction &instruction : part.slots.body->front()) {
      if (llvm::any_of(instruction.operand_values(),
                       [&](const llvm::Value *operand) { return changed.contains(operand); })) {
        ranges.update(instruction);
        changed.insert(&instruction);
      }
    }
    return ranges;
  }

  /// What follows in a part if `value` is an alarm of `store`. A wire that has no alarm yet gets
  /// the first that tells something about it.
  Effect effectOf(size_t store, const Part &part, const llvm::Value *value) {
    const grid::Ranges ranges = assuming(part, value, alarms_.find(store)->second.values);
    Effect effect = Effect();
    for (const size_t wire : part.wires) {
      const llvm::Value *written =
          influence_.stores.contains(wire) ? valueWritten(part.slots, wire) : nullptr;
      if (written == nullptr || ranges.of(written).isEmptySet())
        continue;
      const llvm::ConstantRange usual = part.ranges.of(written);
      const llvm::ConstantRange alarmed = ranges.of(written);
      if (alarmed.getSignedMin().sgt(usual.getSignedMin()))
        alarms_.insert({wire, {from(alarmed.getSignedMin(), true)}});
      else if (alarmed.getSignedMax().slt(usual.getSignedMax()))
        alarms_.insert({wire, {from(alarmed.getSignedMax(), false)}});
      if (auto *alarm = alarms_.find(wire);
          alarm != alarms_.end() && alarm->second.values.contains(alarmed))
        effect.raised.push_back(wire);
    }
    if (part.slots.body == unit_.entry)
      for (const llvm::Instruction &instruction : unit_.entry->front())
        if (influence_.values.contains(&instruction) && ranges.of(&instruction).isSingleElement())
          effect.forced[&instruction] = ranges.of(&instruction).getLower();
    return effect;
  }

  static bool isCovered(Alarm &alarm, const std::vector<bool> &chosen) {
    const auto [known, isNew] = alarm.isCoveredBy.try_emplace(chosen);
    if (!isNew)
      return known->second;
    constexpr int kMaxStrided = 16;
    int strided = 0;
    for (size_t i = 0; i < chosen.size(); ++i)
      if (chosen[i] && alarm.links[i].positions.hasStride() && ++strided > kMaxStrided)
        throw grid::TooIntricate();
    const grid::Allowance allowance;
    known->second = llvm::all_of(alarm.written, [&](grid::Region rest) {
      for (size_t i = 0; i < chosen.size() && !rest.empty(); ++i)
        if (chosen[i])
          rest = rest - alarm.links[i].positions;
      return rest.empty();
    });
    return known->second;
  }

  /// Drops the stores in which an alarm may get lost, until the rest pass each one on.
  bool alwaysArrives(const llvm::Value &value, const llvm::APInt &constant) {
    std::set<size_t> leaky;
    const auto leadsOn = [&](const Link &link) {
      const auto forced = link.effect.forced.find(&value);
      return (forced != link.effect.forced.end() && forced->second == constant) ||
             llvm::any_of(link.effect.raised, [&](size_t store) { return !leaky.contains(store); });
    };
    for (bool hasDropped = true; hasDropped && !leaky.contains(wire_);) {
      hasDropped = false;
      for (auto &[store, alarm] : llvm::reverse(alarms_)) {
        std::vector<bool> chosen(alarm.links.size());
        llvm::transform(alarm.links, chosen.begin(), leadsOn);
        if (!leaky.contains(store) && !isCovered(alarm, chosen))
          hasDropped = leaky.insert(store).second;
      }
    }
    return !leaky.contains(wire_);
  }

  const grid::Unit &unit_;
  const Influence &influence_;
  size_t wire_;
  grid::Region sizes_; // At which the wire is written at all.
  std::deque<grid::PublicValues> publics_;
  std::vector<Part> parts_;
  llvm::MapVector<size_t, Alarm> alarms_; // By store.
  int64_t work_ = 0;
};

} // namespace

bool isSettledAtLimit(const grid::Unit &unit, const Saturation &saturation,
                      const Influence &influence) {
  try {
    Alarms alarms(unit, saturation, influence);
    const auto isSettled = [&](const llvm::Instruction &value) {
      return value.getFunction() == unit.entry && alarms.settles(value);
    };
    return !Influence(unit, saturation.wire, isSettled).escapes;
  } catch (const grid::TooIntricate &) {
    return false;
  }
}

} // namespace wavegate::simplify
