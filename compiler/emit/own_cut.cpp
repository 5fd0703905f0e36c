// A bit takes 16 bytes to enter the run, as a label or a transfer, and an AND gate up to 32. Work
// in the clear counts as free, so a party may repeat some that the joint stages do too. The
// cheapest choice is then a minimum cut, as for rematerialisation: the source's side is done only
// in the clear, and an arc that leaves it is paid for.
#include "compiler/emit/own_cut.h"

#include "compiler/emit/min_cut.h"
#include "compiler/emit/parts.h"

#include <cmath>

namespace wavegate::emit {
namespace {

using plan::KnownBy;
using plan::Origins;

constexpr double kBitsForAnAnd = 2;
/// Keeping fewer bits of an input out of the run is not worth a stage.
constexpr double kTrivialInputBits = 256;
/// The capacity of an arc that says: the joint stages cannot have its head without its tail.
constexpr double kNever = INFINITY;

class OwnNetwork {
public:
  OwnNetwork(const grid::Unit &unit, const Draft &plan, std::span<const KnownBy> owners,
             plan::Party party)
      : unit_(unit), plan_(plan), owners_(owners), party_(party),
        inputs_(plan::storeCount(plan.inputs)), nodes_(written(plan.stores.size())) {
    for (size_t store = 0; store < plan.stores.size(); ++store)
      if (isOwn(store))
        addStore(store);
    for (const plan::Stage &stage : plan.stages)
      for (const plan::SlotClass &slots : stage.classes)
        if (!stage.computedBy)
          addClass(stage, slots);
  }

  OwnCut choose(LabelBudget &budget) const {
    // Where too much would enter, bits get dearer.
    for (int doublings = 0; doublings < 40; doublings += 1 + doublings / 2) {
      std::vector<Arc> arcs = gateArcs_;
      for (const Arc &arc : bitArcs_)
        arcs.push_back({arc.from, arc.to, std::ldexp(arc.capacity, doublings)});
      const std::vector<bool> isClear = findMinimumCut(nodes_, arcs);
      double entering = 0;
      for (const Arc &arc : bitArcs_)
        if (arc.from != Arc::kSource && isClear[arc.from] && !isClear[arc.to])
          entering += arc.capacity;
      // Sorted or tagged rows are a little longer than those that were given, at any length.
      if (budget.spend(std::max(entering - 2 * inputBits_, 0.0)))
        return cutAt(isClear);
    }
    return {};
  }

private:
  /// One way to feed some outputs of a class: nodes that enter, and the reads that remain.
  struct Feed {
    std::vector<uint32_t> nodes;
    std::map<size_t, std::vector<uint32_t>> reads; ///< The input nodes of each own store.
  };

  /// The party's part of a class. Each of the numbers is a node of the network.
  struct Part {
    const plan::SlotClass *slots;
    uint32_t gates;      ///< If it is clear, the party computes its ANDs.
    uint32_t wires;      ///< If it is clear, the class reads nothing of the party but `frontier`.
    uint32_t ownOutputs; ///< If it is not, the class may still write the party's stores.
    std::vector<uint32_t> frontier;
    Feed joint;
    std::optional<Feed> all; ///< Of the party's stores too, if that is less than they hold.
  };

  /// A store has two nodes: whether joint stages write it, and whether they can read it.
  [[nodiscard]] static uint32_t written(size_t store) { return 2 + 2 * store; }
  [[nodiscard]] static uint32_t readable(size_t store) { return written(store) + 1; }

  [[nodiscard]] bool takesPublics() const { return party_ == plan::Party::Alice; }
  [[nodiscard]] KnownBy self() const { return Origins::ofSecret(party_).knownBy(); }
  [[nodiscard]] bool isOwn(size_t store) const {
    return owners_[store] == self() || (owners_[store] == KnownBy::Public && takesPublics());
  }

  void addStore(size_t store) {
    const double bits = largestVolume(unit_, plan_.stores[store].shape) * plan_.stores[store].bits;
    if (store >= inputs_)
      return bitArcs_.push_back({written(store), readable(store), bits});
    inputBits_ += bits;
    bitArcs_.push_back({Arc::kSource, readable(store), std::max(bits - kTrivialInputBits, 0.0)});
  }

  /// For each node up to the last that the class reads from a store: that store, if it is own.
  [[nodiscard]] std::vector<std::optional<size_t>> sourcesOf(const plan::SlotClass &slots) const {
    std::vector<std::optional<size_t>> sources(1);
    for (const plan::Access &read : slots.reads)
      sources.resize(sources.size() + read.bits.size(),
                     isOwn(read.store) ? std::optional(read.store) : std::nullopt);
    return sources;
  }

  static Feed feedOf(const plan::Circuit &circuit, std::span<const plan::Literal> outputs,
                     const Handover &handover, std::span<const std::optional<size_t>> sources) {
    Feed feed{handover.lastAnds.size() < handover.nodes.size() ? handover.lastAnds
                                                               : handover.nodes};
    const std::vector<bool> needed = findNeededNodes(circuit, outputs, feed.nodes);
    for (uint32_t node = 0; node < sources.size(); ++node)
      if (const std::optional<size_t> store = sources[node]; store && needed[node])
        feed.reads[*store].push_back(node);
    return feed;
  }

  void addClass(const plan::Stage &stage, const plan::SlotClass &slots) {
    const auto readsOwn = [&](const plan::Access &read) { return isOwn(read.store); };
    if (llvm::none_of(slots.reads, readsOwn) && (slots.publics.empty() || !takesPublics()))
      return;
    const std::vector<Origins> origins =
        plan::originsOf(plan_, slots, [&](const plan::Access &read, uint32_t) {
          return readsOwn(read)                           ? Origins::ofSecret(party_)
                 : owners_[read.store] == KnownBy::Public ? Origins::ofPublic()
                                                          : Origins::ofSecret(std::nullopt);
        });
    const auto moves = [&](uint32_t node) {
      const KnownBy knownBy = origins[node].knownBy();
      return knownBy == self() ||
             (knownBy == KnownBy::Public && origins[node].andGates && takesPublics());
    };
    const plan::Circuit &circuit = plan_.circuits[slots.circuit];
    const std::vector<std::optional<size_t>> sources = sourcesOf(slots);
    const std::vector<plan::Literal> outputs =
        outputsTo(plan_, slots, [&](size_t store) { return !isOwn(store); });
    Handover handover = findHandover(circuit, origins, moves, outputs);
    Part part{&slots, nodes_++, nodes_++, nodes_++, std::move(handover.frontier)};
    part.joint = feedOf(circuit, outputs, handover, sources);
    if (handover.ands > 0)
      gateArcs_.push_back({Arc::kSource, part.gates,
                           kBitsForAnAnd * estimateSlots(unit_, stage, slots) * handover.ands});

    const double volume = largestVolume(unit_, stage.domain);
    bitArcs_.push_back({part.wires, Arc::kSink, volume * part.frontier.size()});
    bitArcs_.push_back({part.gates, part.wires, volume * part.joint.nodes.size()});
    for (const auto &[store, nodes] : part.joint.reads)
      bitArcs_.push_back({readable(store), part.wires, volume * nodes.size()});
    linkReadsToGates(part, sources, moves);

    const size_t ownBits = linkWrites(part, sources, moves);
    Feed all = ownBits == 0
                   ? Feed()
                   : feedOf(circuit, circuit.outputs,
                            findHandover(circuit, origins, moves, circuit.outputs), sources);
    const size_t more =
        std::max(all.nodes.size(), part.joint.nodes.size()) - part.joint.nodes.size();
    bitArcs_.push_back({part.gates, part.ownOutputs, more < ownBits ? volume * more : kNever});
    if (more < ownBits) {
      for (const size_t store : llvm::make_first_range(all.reads))
        gateArcs_.push_back({readable(store), part.ownOutputs, kNever});
      part.all = std::move(all);
    }
    parts_.push_back(std::move(part));
  }

  void linkReadsToGates(const Part &part, std::span<const std::optional<size_t>> sources,
                        llvm::function_ref<bool(uint32_t)> moves) {
    const plan::Circuit &circuit = plan_.circuits[part.slots->circuit];
    std::set<size_t> stores;
    for (const auto [number, gate] : llvm::enumerate(circuit.gates))
      for (const uint32_t node : {gate.left.node(), gate.right.node()})
        if (node < sources.size() && moves(circuit.firstGateNode() + number))
          if (const std::optional<size_t> store = sources[node])
            stores.insert(*store);
    for (const size_t store : stores)
      gateArcs_.push_back({readable(store), part.gates, kNever});
  }

  /// Returns how many bits of the party's stores come from its gates. The rest are copied, or
  /// public.
  size_t linkWrites(const Part &part, std::span<const std::optional<size_t>> sources,
                    llvm::function_ref<bool(uint32_t)> moves) {
    size_t computed = 0;
    std::set<std::pair<uint32_t, uint32_t>> links;
    forEachOutput(plan_, *part.slots, [&](std::pair<size_t, uint32_t> bit, plan::Literal output) {
      if (!isOwn(bit.first) || !moves(output.node()))
        return;
      const std::optional<size_t> source =
          output.node() < sources.size() ? sources[output.node()] : std::nullopt;
      links.emplace(source ? readable(*source) : part.ownOutputs, written(bit.first));
      computed += !source;
    });
    for (const auto &[from, to] : links)
      gateArcs_.push_back({from, to, kNever});
    return computed;
  }

  [[nodiscard]] static std::vector<uint32_t> handedIn(const Part &part,
                                                      const std::vector<bool> &isClear) {
    if (part.all && isClear[part.gates] && !isClear[part.ownOutputs])
      return part.all->nodes;
    if (isClear[part.wires])
      return part.frontier;
    std::vector<uint32_t> nodes;
    if (isClear[part.gates])
      nodes = part.joint.nodes;
    for (const auto &[store, inputs] : part.joint.reads)
      if (isClear[readable(store)])
        llvm::append_range(nodes, inputs);
    llvm::sort(nodes);
    return nodes;
  }

  [[nodiscard]] OwnCut cutAt(const std::vector<bool> &isClear) const {
    OwnCut cut;
    for (size_t store = inputs_; store < plan_.stores.size(); ++store)
      if (isClear[written(store)])
        cut.stores.insert(store);
    for (const Part &part : parts_)
      if (std::vector<uint32_t> nodes = handedIn(part, isClear); !nodes.empty())
        cut.handovers[part.slots] = std::move(nodes);
    return cut;
  }

  const grid::Unit &unit_;
  const Draft &plan_;
  std::span<const KnownBy> owners_;
  plan::Party party_;
  size_t inputs_;
  uint32_t nodes_;
  double inputBits_ = 0;     // As many may enter without counting against the budget.
  std::vector<Arc> bitArcs_; // Their capacities are bits that enter.
  std::vector<Arc> gateArcs_;
  std::vector<Part> parts_;
};

} // namespace

OwnCut chooseOwnCut(const grid::Unit &unit, const Draft &plan, std::span<const KnownBy> owners,
                    plan::Party party, LabelBudget &budget) {
  return OwnNetwork(unit, plan, owners, party).choose(budget);
}

} // namespace wavegate::emit
