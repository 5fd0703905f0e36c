#include "compiler/emit/owners.h"

#include "compiler/emit/extract.h"
#include "compiler/emit/parts.h"

namespace wavegate::emit {
namespace {

using plan::KnownBy;
using plan::Origins;

class OwnerFinder {
public:
  explicit OwnerFinder(Draft &plan) : plan_(plan), firstWire_(interfaceStoreCount(plan)) {
    for (const plan::Store &store : plan.stores)
      origins_.push_back(Origins::ofSecret(store.knownBy));
  }

  std::vector<KnownBy> run() {
    forEachWavefront(plan_, [&](std::span<plan::Stage> wavefront, std::vector<plan::Stage> &all) {
      for (plan::Stage &stage : wavefront)
        for (plan::SlotClass &slots : stage.classes)
          followSplitStores(slots);
      if (wavefront[0].indices.empty())
        splitMixedStores(wavefront[0].classes[0]);
      settle(wavefront);
      std::ranges::move(wavefront, std::back_inserter(all));
    });
    std::vector<KnownBy> owners(origins_.size());
    std::ranges::transform(origins_, owners.begin(), &Origins::knownBy);
    return owners;
  }

private:
  using StoreBit = std::pair<size_t, uint32_t>;

  [[nodiscard]] std::vector<Origins> nodesOf(const plan::SlotClass &slots) const {
    return plan::originsOf(
        plan_, slots, [&](const plan::Access &read, uint32_t) { return origins_[read.store]; });
  }

  void settle(std::span<const plan::Stage> wavefront) {
    std::set<size_t> own = plan::storesWrittenBy(wavefront);
    own.erase(own.begin(), own.lower_bound(firstWire_));
    for (const size_t store : own)
      origins_[store] = Origins::ofPublic();
    for (int sweep = 0; sweep < kMaxSweeps; ++sweep)
      if (!spread(wavefront) || wavefront[0].indices.empty())
        return;
    Origins all;
    for (const plan::Stage &stage : wavefront)
      for (const plan::SlotClass &slots : stage.classes)
        for (const plan::Access &read : slots.reads)
          all = all | origins_[read.store];
    for (const size_t store : own)
      origins_[store] = origins_[store] | all;
  }

  /// Passes the origins of each class's reads on to its writes. Returns whether an owner changed.
  bool spread(std::span<const plan::Stage> wavefront) {
    bool changed = false;
    for (const plan::Stage &stage : wavefront) {
      for (const plan::SlotClass &slots : stage.classes) {
        const std::vector<Origins> nodes = nodesOf(slots);
        forEachOutput(plan_, slots, [&](StoreBit bit, plan::Literal output) {
          Origins &origins = origins_[bit.first];
          const KnownBy before = origins.knownBy();
          origins = origins | nodes[output.node()];
          changed |= origins.knownBy() != before;
        });
      }
    }
    return changed;
  }

  void splitMixedStores(plan::SlotClass &slots) {
    const std::vector<Origins> nodes = nodesOf(slots);
    std::map<size_t, std::map<KnownBy, std::vector<uint32_t>>> bitsByOwner;
    forEachOutput(plan_, slots, [&](StoreBit bit, plan::Literal output) {
      if (bit.first >= firstWire_ && plan_.stores[bit.first].shape.empty() && !output.isConstant())
        bitsByOwner[bit.first][nodes[output.node()].knownBy()].push_back(bit.second);
    });
    for (const auto &[store, owners] : bitsByOwner) {
      for (const auto &[owner, bits] : owners) {
        if (owners.size() == 1 || owner == KnownBy::Nobody)
          continue;
        for (uint32_t i = 0; i < bits.size(); ++i)
          moved_[store][bits[i]] = {plan_.stores.size(), i};
        plan_.stores.push_back({fmt::format("{}.of.{}", plan_.stores[store].name, keyOf(owner)),
                                static_cast<uint32_t>(bits.size())});
        origins_.emplace_back();
      }
    }
    const std::vector<uint32_t> order = relocate(slots.writes);
    if (order.empty())
      return;
    plan::Circuit circuit = plan_.circuits[slots.circuit];
    for (size_t i = 0; i < order.size(); ++i)
      circuit.outputs[order[i]] = plan_.circuits[slots.circuit].outputs[i];
    slots.circuit = addCircuit(plan_, std::move(circuit), plan_.gateLines[slots.circuit]);
  }

  void followSplitStores(plan::SlotClass &slots) {
    const std::vector<uint32_t> order = relocate(slots.reads);
    if (order.empty())
      return;
    plan::Circuit circuit = plan_.circuits[slots.circuit];
    const auto renumber = [&](plan::Literal &literal) {
      if (!literal.isConstant() && literal.node() <= order.size())
        literal = plan::Circuit::input(order[literal.node() - 1]).invertedIf(literal.inverted());
    };
    for (plan::Gate &gate : circuit.gates) {
      renumber(gate.left);
      renumber(gate.right);
    }
    std::ranges::for_each(circuit.outputs, renumber);
    slots.circuit = addCircuit(plan_, std::move(circuit), plan_.gateLines[slots.circuit]);
  }

  /// Cuts each access of a split store into one for each part. Returns where each bit now stands
  /// among those of all the accesses, or nothing if there is no such store.
  std::vector<uint32_t> relocate(std::vector<plan::Access> &accesses) const {
    if (llvm::none_of(accesses, [&](const auto &access) { return moved_.contains(access.store); }))
      return {};
    std::vector<uint32_t> order;
    for (const plan::Access &access : std::exchange(accesses, {})) {
      std::map<size_t, std::vector<std::pair<uint32_t, size_t>>> parts; // Bits, and their numbers.
      uint32_t next = order.size();
      for (const uint32_t bit : access.bits) {
        const auto [store, place] = placeOf({access.store, bit});
        parts[store].emplace_back(place, order.size());
        order.push_back(0);
      }
      for (const auto &[store, bits] : parts) {
        accesses.push_back({store, access.position, {}});
        for (const auto &[bit, number] : bits) {
          accesses.back().bits.push_back(bit);
          order[number] = next++;
        }
      }
    }
    return order;
  }

  [[nodiscard]] StoreBit placeOf(StoreBit bit) const {
    const auto split = moved_.find(bit.first);
    return split != moved_.end() && split->second.contains(bit.second)
               ? split->second.at(bit.second)
               : bit;
  }

  Draft &plan_;
  size_t firstWire_;
  std::vector<Origins> origins_;                         // By store.
  std::map<size_t, std::map<uint32_t, StoreBit>> moved_; // By store and bit.
};

} // namespace

std::vector<KnownBy> findOwners(Draft &plan) { return OwnerFinder(plan).run(); }

} // namespace wavegate::emit
