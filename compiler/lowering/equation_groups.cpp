#include "compiler/lowering/equation_groups.h"

#include "compiler/ir/relation.h"
#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/tree.h"

#include <llvm/ADT/MapVector.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using GroupKind = EquationGroup::Kind;

/// An equation with no gates is copied into its readers if it looks at no more stores than this.
constexpr size_t kMaxCopiedReads = 32;
/// A copy from an earlier pass takes a class for each pass that it reaches back, and each class
/// has all the gates of the body.
constexpr unsigned kMaxCopiedPasses = 4;
constexpr double kMaxGatesForCopiedPasses = 1500;
constexpr int kMaxSharingRounds = 8;

/// Whether an instruction takes no gates once its class is known.
bool onlyMoves(LoopBody &body, const Value *value) {
  const auto picksPublicly = [&](const Value *part) {
    while (llvm::isa<llvm::SExtInst>(part))
      part = llvm::cast<llvm::SExtInst>(part)->getOperand(0);
    const auto *choice = llvm::dyn_cast<llvm::SelectInst>(part);
    return choice != nullptr && body.publics.isPublic(choice->getCondition()) ? choice : nullptr;
  };
  const auto *instruction = llvm::cast<llvm::Instruction>(value);
  if (instruction->getOpcode() != llvm::Instruction::Xor)
    return llvm::isa<llvm::CastInst, llvm::FreezeInst>(value) || picksPublicly(value) != nullptr ||
           body.unit.roleOf(value) != nullptr;
  // As the sources of a read are joined.
  return llvm::any_of(instruction->operand_values(), [&](const Value *operand) {
    const llvm::SelectInst *choice = picksPublicly(operand);
    return choice != nullptr && llvm::isa<llvm::Constant>(choice->getFalseValue());
  });
}

class Grouper {
public:
  explicit Grouper(std::span<Equation *const> results) : results_(results) {}

  GroupedEquations run() {
    for (int round = 0;; ++round) {
      do
        analyse();
      while (serialiseFolds());
      formGroups();
      if (round == kMaxSharingRounds || !shareValues())
        break;
    }
    widenSharedValues();
    GroupedEquations result{std::move(groups_)};
    for (Equation *each : results_) {
      result.resultReads.push_back(facts_.at(each).reads);
      if (const Uses &stored = facts_.at(each).stored; each->parties == 0 && !stored.empty())
        result.publicLoop = stored.front().first->body;
    }
    for (const EquationGroup &group : result.groups)
      for (const Equation *each : group.equations)
        if (each->parties == 0 && !each->fold)
          result.publicLoop = each->body;
    return result;
  }

private:
  /// With each, whether it is only read in the same pass.
  using Uses = llvm::MapVector<Equation *, bool>;

  struct Facts {
    Uses uses;
    Uses stored; ///< The uses, with those that are copied replaced by their own.
    bool onlyMoves = true;
    bool readsGrid = false;
    size_t reads = 0;
    unsigned passesBack = 0;
    enum class State : uint8_t { New, Open, Settled } state = State::New;
    bool isOnCycle = false;
    bool hasStored = false;
    size_t number = 0; ///< These three are for Tarjan's algorithm.
    size_t lowest = 0;
    std::optional<size_t> component;
    size_t level = 0;
  };

  static void addUse(Uses &uses, Equation *equation, bool isSamePass) {
    uses.insert({equation, isSamePass}).first->second &= isSamePass;
  }

  static const Placeholder *sourceOf(const Equation &user, const Value *value) {
    const auto shared = user.body->shared.find(value);
    return shared != user.body->shared.end() && user.collapsed == 0 &&
                   shared->second.equation != &user
               ? &shared->second
               : user.body->placeholderOf(value);
  }

  void describe(Equation &equation) {
    LoopBody &body = *equation.body;
    Facts &facts = facts_[&equation];
    body.walk(equation.value, [&](Value *value) {
      const Placeholder *source = sourceOf(equation, value);
      if (source == nullptr) {
        facts.onlyMoves &= onlyMoves(body, value);
        facts.reads += body.unit.roleOf(value, grid::Role::Kind::Read) != nullptr;
        return true;
      }
      if (source->equation != nullptr)
        addUse(facts.uses, source->equation, source->isOfSamePass(body));
      else if (source->kind != Placeholder::Kind::Alias)
        ++facts.reads;
      facts.readsGrid |= source->kind == Placeholder::Kind::Wire &&
                         body.unit.stores[source->store].layout.shape.size() == body.depth();
      return source->kind == Placeholder::Kind::Alias;
    });
  }

  void analyse() {
    facts_.clear();
    components_.clear();
    llvm::SetVector<Equation *> live(results_.begin(), results_.end());
    for (size_t i = 0; i < live.size(); ++i) {
      describe(*live[i]);
      for (Equation *used : llvm::make_first_range(facts_.at(live[i]).uses))
        live.insert(used);
    }
    live_.assign(live.begin(), live.end());
    for (Equation *each : live_)
      each->parties |= each->body->partiesOf(each->value, kBothParties);
    for (bool grew = true; std::exchange(grew, false);) {
      for (Equation *each : llvm::reverse(live_)) {
        for (const Equation *used : llvm::make_first_range(facts_.at(each).uses)) {
          grew |= (used->parties & ~each->parties) != 0;
          each->parties |= used->parties;
        }
      }
    }
    for (Equation *each : live_)
      settleCopying(*each);
    for (Equation *each : results_)
      for (Equation *used : llvm::make_first_range(storedUses(*each)))
        if (facts_.at(used).number == 0)
          connect(*used);
  }

  void settleCopying(Equation &equation) {
    Facts &facts = facts_.at(&equation);
    facts.isOnCycle |= facts.state == Facts::State::Open;
    if (facts.state != Facts::State::New)
      return;
    facts.state = Facts::State::Open;
    equation.isCopied = false;
    if (equation.isAlwaysCopied || (facts.onlyMoves && !equation.fold)) {
      for (Equation *used : llvm::make_first_range(facts.uses)) {
        settleCopying(*used);
        const Facts &other = facts_.at(used);
        facts.reads += used->isCopied ? other.reads : 1;
        facts.passesBack = std::max(facts.passesBack, used->isCopied ? other.passesBack : 0);
      }
      facts.passesBack += equation.isCarried && facts.reads > 0;
      const bool takesClasses = equation.isCarried && facts.reads > 0 &&
                                (facts.passesBack > kMaxCopiedPasses ||
                                 equation.body->gates() > kMaxGatesForCopiedPasses);
      equation.isCopied = equation.isAlwaysCopied ||
                          (!facts.isOnCycle && facts.reads <= kMaxCopiedReads && !takesClasses);
    }
    facts.state = Facts::State::Settled;
  }

  const Uses &storedUses(Equation &equation) {
    Facts &facts = facts_.at(&equation);
    if (std::exchange(facts.hasStored, true))
      return facts.stored;
    for (const auto &[used, isSamePass] : facts.uses) {
      if (!used->isCopied) {
        addUse(facts.stored, used, isSamePass);
        continue;
      }
      for (const auto &[further, isStillSame] : storedUses(*used))
        addUse(facts.stored, further, isSamePass && isStillSame);
      facts.readsGrid |= facts_.at(used).readsGrid && isSamePass;
    }
    return facts.stored;
  }

  /// Tarjan's algorithm, which finds each strongly connected component after all that it needs.
  void connect(Equation &equation) {
    Facts &facts = facts_.at(&equation);
    facts.number = facts.lowest = ++visits_;
    stack_.push_back(&equation);
    for (Equation *used : llvm::make_first_range(storedUses(equation))) {
      const Facts &other = facts_.at(used);
      if (other.number == 0)
        connect(*used);
      if (!other.component)
        facts.lowest = std::min(facts.lowest, other.lowest);
    }
    if (facts.lowest != facts.number)
      return;
    const auto first = llvm::find(stack_, &equation);
    const bool isCycle = stack_.back() != &equation || facts.stored.contains(&equation);
    for (Equation *member : llvm::make_range(first, stack_.end()))
      facts_.at(member).component = components_.size();
    components_.push_back({isCycle         ? GroupKind::Recurrence
                           : equation.fold ? GroupKind::Fold
                                           : GroupKind::Map,
                           {first, stack_.end()}});
    stack_.erase(first, stack_.end());
  }

  /// A fold whose terms need its earlier results runs in order, within their recurrence.
  bool serialiseFolds() {
    bool changed = false;
    for (const EquationGroup &component : components_) {
      for (Equation *each : component.equations) {
        if (component.kind == GroupKind::Recurrence && each->fold) {
          serialise(*each);
          changed = true;
        }
      }
    }
    return changed;
  }

  static void serialise(Equation &result) {
    LoopBody &body = *result.body;
    const grid::Unit &unit = body.unit;
    const Fold fold = *result.fold;
    Integers &integers = body.integers;
    const llvm::ConstantRange values = result.range();
    std::vector<plan::Affine> previous = ownIndices(unit, body.depth());
    previous[fold.dimension] = previous[fold.dimension] - 1;
    Value *follows = body.isIn(result.region.preimage(unit.at(previous)));
    Value *earlier = body.add({}, values);
    Value *sum =
        fold.join(integers.select(follows, earlier, fold.identity), result.value, integers);
    Equation &running = body.nest.addEquation(
        body,
        integers.wrap(sum, std::max(grid::magnitudeBits(values), 1U), !values.isAllNonNegative()),
        result.name);
    running.region = result.region;
    body.placeholders.at(earlier) = {.kind = Placeholder::Kind::Equation,
                                     .equation = &running,
                                     .position = body.valuesOf(previous),
                                     .guard = follows};

    std::vector<plan::Formula> kept;
    previous[fold.dimension] = 0;
    llvm::append_range(kept, unit.at(previous));
    const grid::Relation toResult = grid::Relation::of(kept, result.region).value();
    result.region = toResult.range().withoutStrides();
    result.value = integers.constant(0);
    const grid::Relation toLast = toResult.reversed().last();
    for (const grid::Relation::Case &each : toLast.cases()) {
      Values position = body.indices(body.depth());
      position[fold.dimension] =
          body.valueOfFormula(each.values[unit.sizes.size() + fold.dimension]);
      Value *holds = body.valueOfFormula(grid::conditionOf(each.where, result.region));
      result.value = integers.select(holds, body.refer(running, position, holds), result.value);
    }
    result.collapsed |= 1U << fold.dimension;
    result.fold.reset();
    result.isAlwaysCopied = true;
  }

  static bool fitsBeside(const EquationGroup &a, const EquationGroup &b) {
    const Equation &x = *a.equations[0];
    const Equation &y = *b.equations[0];
    // Along one index all recurrences keep the same time.
    const auto isOfOneIndex = [&](const Equation *each) {
      return each->body == x.body && x.body->depth() == 1;
    };
    if (a.kind == GroupKind::Recurrence &&
        !llvm::all_of(llvm::concat<Equation *const>(a.equations, b.equations), isOfOneIndex))
      return false;
    return a.kind == b.kind && x.body == y.body && x.collapsed == y.collapsed &&
           x.parties == y.parties &&
           (a.kind != GroupKind::Fold ||
            (x.fold->dimension == y.fold->dimension && x.region.contains(y.region) &&
             y.region.contains(x.region)));
  }

  void formGroups() {
    std::map<size_t, std::vector<EquationGroup>> levels;
    for (EquationGroup &component : components_) {
      size_t level = 0;
      for (Equation *member : component.equations) {
        const Facts &facts = facts_.at(member);
        component.followsRecurrence |= facts.readsGrid;
        for (const auto &[used, isSamePass] : facts.stored) {
          const EquationGroup &other = components_[*facts_.at(used).component];
          if (&other == &component)
            continue;
          const bool sharesSlot =
              (component.kind == GroupKind::Map ? isSamePass
                                                : component.kind == GroupKind::Recurrence) &&
              fitsBeside(component, other);
          level = std::max(level, facts_.at(used).level + (sharesSlot ? 0 : 1));
          const bool isAlike =
              used->body->depth() == member->body->depth() && used->collapsed == 0 && !used->fold;
          component.followsGrid |= isAlike;
          component.followsRecurrence |=
              isAlike && (other.kind == GroupKind::Recurrence || other.followsRecurrence);
        }
      }
      for (Equation *member : component.equations)
        facts_.at(member).level = level;
      std::vector<EquationGroup> &peers = levels[level];
      const auto home =
          llvm::find_if(peers, [&](auto &peer) { return fitsBeside(peer, component); });
      if (home == peers.end()) {
        peers.push_back(component);
        continue;
      }
      llvm::append_range(home->equations, component.equations);
      home->followsGrid |= component.followsGrid;
      home->followsRecurrence |= component.followsRecurrence;
    }
    groups_.clear();
    for (std::vector<EquationGroup> &peers : llvm::make_second_range(levels))
      llvm::append_range(groups_, peers);
  }

  static bool takesAnds(const Equation &user, Value *start) {
    bool found = false;
    user.body->walk(start, [&](Value *value) {
      if (const Placeholder *source = sourceOf(user, value))
        return source->kind == Placeholder::Kind::Alias;
      found |= llvm::cast<llvm::Instruction>(value)->getOpcode() != llvm::Instruction::Xor &&
               user.body->gatesOf(value) > 0;
      return !found;
    });
    return found;
  }

  /// Gives an equation to each value that two slots would both compute. Returns whether any did.
  bool shareValues() {
    using Slot = std::pair<const EquationGroup *, unsigned>;
    llvm::DenseMap<const Value *, std::pair<Slot, Equation *>> owners;
    llvm::MapVector<Value *, std::pair<Equation *, unsigned>> wanted;
    for (const EquationGroup &group : groups_) {
      const bool hasPhases = llvm::any_of(group.equations, [&](const Equation *each) {
        return each->body != group.equations[0]->body;
      });
      for (Equation *each : group.equations) {
        const Slot slot(&group, hasPhases ? each->phase : 0);
        each->body->walk(each->value, [&](Value *value) {
          if (each->collapsed != 0 || sourceOf(*each, value) != nullptr)
            return false;
          const auto [owner, isNew] = owners.try_emplace(value, slot, each);
          if (owner->second.first != slot) {
            unsigned &phase = wanted.insert({value, {each, each->phase}}).first->second.second;
            phase = std::min({phase, each->phase, owner->second.second->phase});
          }
          return isNew;
        });
      }
    }
    bool changed = false;
    for (const auto &[value, user] : wanted) {
      LoopBody &body = *user.first->body;
      std::ignore = body.ranges();
      if (!takesAnds(*user.first, value))
        continue;
      Equation &equation = body.nest.addEquation(body, value, user.first->name);
      equation.phase = user.second;
      equation.region = body.passes.where(-1);
      pending_.push_back(&equation);
      changed = true;
    }
    for (Equation *each : std::exchange(pending_, {}))
      each->body->shared[each->value] = {.kind = Placeholder::Kind::Equation,
                                         .equation = each,
                                         .position = each->body->indices(each->body->depth())};
    return changed;
  }

  /// A shared value is computed wherever an equation needs it.
  void widenSharedValues() {
    const auto sharingOf = [](const Equation &equation) {
      const auto found = equation.body->shared.find(equation.value);
      return found != equation.body->shared.end() && found->second.equation == &equation
                 ? &found->second
                 : nullptr;
    };
    for (bool grew = true; std::exchange(grew, false);) {
      for (Equation *user : live_) {
        for (Equation *used : llvm::make_first_range(facts_.at(user).uses)) {
          if (sharingOf(*used) == nullptr || used->region.contains(user->region))
            continue;
          used->region = (used->region | user->region).merged();
          grew = true;
        }
      }
    }
    for (Equation *each : live_)
      if (Placeholder *sharing = sharingOf(*each))
        sharing->guard = each->body->isIn(each->region);
  }

  std::span<Equation *const> results_;
  std::unordered_map<const Equation *, Facts> facts_;
  std::vector<Equation *> live_;
  std::vector<Equation *> stack_;
  std::vector<Equation *> pending_;
  size_t visits_ = 0;
  std::vector<EquationGroup> components_;
  std::vector<EquationGroup> groups_;
};

} // namespace

GroupedEquations groupEquations(std::span<Equation *const> results) {
  return Grouper(results).run();
}

} // namespace wavegate::lowering
