// Gives a party a copy of all that it can compute alone, and has the joint stages read what the
// chosen cut lets in. Whatever then reaches no output is dropped, on both sides.
#include "compiler/emit/hoist.h"
#include "compiler/emit/liveness.h"
#include "compiler/emit/own_cut.h"
#include "compiler/emit/owners.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

using plan::KnownBy;
using plan::Party;

class OwnWorkMover {
public:
  OwnWorkMover(Draft &plan, std::span<const KnownBy> owners, Party party, OwnCut cut)
      : plan_(plan), owners_(owners), party_(party), cut_(std::move(cut)),
        suffix_(std::string(".by.") + plan::keyOf(party)), inputs_(plan::storeCount(plan.inputs)) {}

  void run() {
    if (cut_.stores.empty() && cut_.handovers.empty())
      return;
    forEachWavefront(plan_, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &rest) {
      if (!wavefront[0].computedBy)
        separate(wavefront);
      std::ranges::move(wavefront, std::back_inserter(rest));
    });
    plan_.stages.insert(plan_.stages.begin(), std::move_iterator(own_.begin()),
                        std::move_iterator(own_.end()));
    removeDeadStores(plan_);
    nameCopies();
  }

private:
  [[nodiscard]] bool canCompute(size_t store) const {
    return owners_[store] == KnownBy::Public ||
           owners_[store] == plan::Origins::ofSecret(party_).knownBy();
  }

  size_t copyOf(size_t store) {
    if (store < inputs_)
      return store;
    const auto [entry, isNew] = copies_.try_emplace(store, plan_.stores.size());
    if (isNew) {
      plan::Store copy = plan_.stores[store];
      copy.knownBy = party_;
      plan_.stores.push_back(std::move(copy));
    }
    return entry->second;
  }

  void useCopies(std::vector<plan::Access> &accesses) {
    for (plan::Access &access : accesses)
      access.store = copyOf(access.store);
  }

  void separate(std::span<plan::Stage> wavefront) {
    const std::set<size_t> recurrent = plan::storesWrittenBy(wavefront);
    std::vector<plan::Stage> copies;
    for (plan::Stage &stage : wavefront) {
      plan::Stage copy = stage;
      copy.classes.clear();
      copy.computedBy = party_;
      copy.joins = !copies.empty();
      for (plan::SlotClass &slots : stage.classes) {
        copyClass(slots, copy);
        cutClass(slots, recurrent, copy);
      }
      if (!copy.classes.empty())
        copies.push_back(std::move(copy));
    }
    std::ranges::move(copies, std::back_inserter(own_));
  }

  void copyClass(const plan::SlotClass &slots, plan::Stage &copy) {
    if (llvm::none_of(slots.writes, [&](const auto &write) { return canCompute(write.store); }))
      return;
    // Rewriting may have left a read of a joint store that no gate needs.
    plan::SlotClass &part = copy.classes.emplace_back(
        partWriting(plan_, slots, [&](size_t store) { return canCompute(store); }));
    useCopies(part.reads);
    useCopies(part.writes);
  }

  void cutClass(plan::SlotClass &slots, const std::set<size_t> &recurrent, plan::Stage &copy) {
    if (const auto found = cut_.handovers.find(&slots); found != cut_.handovers.end())
      keepPartAfter(plan_, slots, found->second, handOver(slots, found->second, recurrent, copy));
    keepWrites(plan_, slots, [&](size_t store) { return !cut_.stores.contains(store); });
    for (plan::Access &read : slots.reads) {
      if (cut_.stores.contains(read.store)) {
        read.store = copyOf(read.store);
        plan_.stores[read.store].window = 0;
      }
    }
  }

  /// Has the party compute some nodes of a class, and returns where it keeps them.
  plan::Access handOver(const plan::SlotClass &slots, std::span<const uint32_t> nodes,
                        const std::set<size_t> &recurrent, plan::Stage &copy) {
    plan::SlotClass part = partBefore(plan_, slots, nodes);
    const bool recurs = llvm::any_of(
        part.reads, [&](const plan::Access &read) { return recurrent.contains(read.store); });
    useCopies(part.reads);
    plan::Access access =
        lowBitsOf(plan_.stores.size(), plan::ownPosition(plan_.sizes.size(), copy.domain.size()),
                  nodes.size());
    part.writes = {access};
    const std::string name = copy.name + suffix_;
    plan_.stores.push_back({name, static_cast<uint32_t>(nodes.size()), copy.domain, 0, party_});
    if (!recurs) {
      part.lag = 0;
      own_.push_back({.name = name,
                      .indices = copy.indices,
                      .domain = copy.domain,
                      .schedule = std::vector<int64_t>(copy.domain.size()),
                      .computedBy = party_});
    }
    (recurs ? copy : own_.back()).classes.push_back(std::move(part));
    return access;
  }

  /// A copy has the name of its original, unless that is still there.
  void nameCopies() {
    std::set<std::string> taken;
    for (const plan::Stage &stage : plan_.stages)
      if (stage.computedBy != party_)
        taken.insert(stage.name);
    for (plan::Stage &stage : plan_.stages)
      if (stage.computedBy == party_ && taken.contains(stage.name))
        stage.name += suffix_;
    const std::set<size_t> written = plan::storesWrittenBy(plan_.stages);
    for (const auto &[store, copy] : copies_)
      if (written.contains(store))
        plan_.stores[copy].name += suffix_;
  }

  Draft &plan_;
  std::span<const KnownBy> owners_;
  Party party_;
  OwnCut cut_;
  std::string suffix_;
  size_t inputs_;
  std::map<size_t, size_t> copies_; // Of stores.
  std::vector<plan::Stage> own_;
};

} // namespace

void separateOwnWork(const grid::Unit &unit, Draft &plan, LabelBudget &budget) {
  std::vector<KnownBy> owners = findOwners(plan);
  // Alice comes last, since what is public becomes hers where it enters.
  for (const Party party : {Party::Bob, Party::Alice}) {
    owners.resize(plan.stores.size(), KnownBy::Bob);
    OwnWorkMover(plan, owners, party, chooseOwnCut(unit, plan, owners, party, budget)).run();
  }
}

} // namespace wavegate::emit
