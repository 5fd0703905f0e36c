// Chains of stages that each write a new store, as loops and the library give them.
#pragma once

#include "test/unit/plan/grid_plans.h"

namespace wavegate::test {

/// Alice gives a number that nothing reads and a list of pairs, and learns a number. Bob gives a
/// list and a number, and learns a list. All numbers have kGridBits.
class Chain {
public:
  static constexpr size_t kAlicesFirsts = 1;
  static constexpr size_t kAlicesSeconds = 2;
  static constexpr size_t kBobsList = 3;
  static constexpr size_t kBobsNumber = 4;
  static constexpr size_t kNumberOutput = 5;
  static constexpr size_t kListOutput = 6;
  static constexpr size_t kNewStore = SIZE_MAX;

  explicit Chain(int64_t length) {
    using plan::Party;
    const plan::Type number = unsignedType(kGridBits);
    const plan::Type pair{
        .kind = plan::Type::Kind::Struct, .names = {"first", "second"}, .parts = {number, number}};
    plan.program = "Chain";
    plan.inputs = {{"unread", Party::Alice, number},
                   {"pairs", Party::Alice, arrayType(pair, length)},
                   {"list", Party::Bob, arrayType(number, length)},
                   {"number", Party::Bob, number}};
    plan.outputs = {{"alice", Party::Alice, number},
                    {"bob", Party::Bob, arrayType(number, length)}};
    plan.stores = plan::interfaceStores(plan.inputs, plan.outputs);
  }

  static plan::Affine index() { return plan::Affine::variable(0); }
  static plan::Access at(size_t store, const std::vector<plan::Formula> &position) {
    return {store, position, lowBits(kGridBits)};
  }

  [[nodiscard]] plan::Interval indicesOf(size_t store) const {
    return plan.stores[store].shape[0].at({});
  }

  /// Adds a stage whose slots mix `reads`, and returns the store that they write.
  size_t add(const std::vector<plan::Bounds> &domain, const std::vector<plan::Access> &reads,
             size_t store = kNewStore, std::optional<plan::Party> computedBy = {}) {
    if (store == kNewStore) {
      store = plan.stores.size();
      plan.stores.push_back({"store", kGridBits, domain, 0, computedBy});
    }
    plan::Stage &stage = plan.stages.emplace_back(plan::Stage{.name = "stage",
                                                              .domain = domain,
                                                              .schedule = Point(domain.size()),
                                                              .computedBy = computedBy});
    for (size_t i = 0; i < domain.size(); ++i)
      stage.indices.emplace_back(1, "ij"[i]);
    stage.classes = {{.name = "slot",
                      .region = {{}},
                      .circuit = plan.circuits.size(),
                      .reads = reads,
                      .writes = {at(store, plan::ownPosition(0, domain.size()))}}};
    plan.circuits.push_back(
        mixingCircuit(reads.size() * kGridBits, kGridBits, 3, 2, plan.circuits.size()));
    return store;
  }

  /// One slot for each element of the first store, which reads the same element of all.
  size_t map(const std::vector<size_t> &stores, size_t store = kNewStore,
             std::optional<plan::Party> computedBy = {}) {
    std::vector<plan::Access> reads;
    reads.reserve(stores.size());
    for (const size_t each : stores)
      reads.push_back(at(each, {index()}));
    return add(std::vector(plan.stores[stores[0]].shape), reads, store, computedBy);
  }

  /// One level of a reduction.
  size_t gather(size_t store, int64_t fanIn) {
    const plan::Interval indices = indicesOf(store);
    std::vector<plan::Access> reads;
    reads.reserve(fanIn);
    for (int64_t i = 0; i < fanIn; ++i)
      reads.push_back(at(store, {index() * fanIn + indices.low + i}));
    return add({{0, (indices.count() - 1) / fanIn}}, reads);
  }

  /// Each element with the one at its index XOR `stride`, as in a sorting network.
  size_t exchange(size_t store, int64_t stride) {
    return add(
        std::vector(plan.stores[store].shape),
        {at(store, {index()}), at(store, {combine(plan::Formula::Op::Xor, index(), stride)})});
  }

  /// A short recurrence for each element, and a map that takes its last value.
  size_t iterate(size_t store, int64_t passes) {
    const plan::Affine pass = plan::Affine::variable(1);
    const plan::Bounds rows = plan.stores[store].shape[0];
    const size_t cells = add({rows, {0, passes - 1}},
                             {at(store, {index()}), at(plan.stores.size(), {index(), pass - 1})});
    plan.stages.back().schedule[1] = 1;
    return add({rows}, {at(cells, {index(), plan::Affine(passes - 1)})});
  }

  /// Reduces a store to Alice's output.
  void reduce(size_t store, int64_t fanIn) {
    while (indicesOf(store).count() > 1)
      store = gather(store, fanIn);
    add({}, {at(store, {plan::Affine(indicesOf(store).low)})}, kNumberOutput);
  }

  plan::Plan plan;
};

/// Its stages may leave positions or bits unwritten, shift their indices, and read far back.
inline plan::Plan randomChain(uint32_t seed) {
  std::mt19937 random(seed);
  const int64_t length = 100 + random() % 100;
  Chain chain(length);
  std::vector<size_t> lists = {Chain::kAlicesFirsts, Chain::kAlicesSeconds, Chain::kBobsList};
  if (random() % 2 == 0)
    lists[1] = chain.map({lists[1]}, Chain::kNewStore, plan::Party::Alice);
  const size_t number = chain.add({}, {Chain::at(Chain::kBobsNumber, {})});
  const auto any = [&] { return lists[random() % lists.size()]; };
  lists.push_back(chain.map(lists));
  // Half of the chains can stream throughout.
  for (uint32_t left = 2 + random() % 8; left-- > 0;) {
    const size_t last = lists.back();
    const plan::Affine i = Chain::index();
    const plan::Bounds indices = chain.plan.stores[last].shape[0];
    switch (random() % (seed % 2 == 0 ? 5 : 10)) {
    case 0:
      lists.push_back(chain.add({indices}, {Chain::at(last, {i}), Chain::at(number, {})}));
      break;
    case 1:
      lists.push_back(chain.map({last, any()}));
      chain.plan.stages.back().classes[0].region = {{i - 7, length - 9 - i}};
      break;
    case 2:
      lists.push_back(chain.map({last}));
      chain.plan.stages.back().classes[0].writes[0].bits.pop_back();
      chain.plan.circuits.back().outputs.pop_back();
      break;
    case 3:
      lists.push_back(chain.iterate(last, 3));
      break;
    case 4:
      lists.push_back(chain.map({last, any()}));
      break;
    case 5:
      lists.push_back(chain.add({{indices.low + 3, indices.high + 3}}, {Chain::at(last, {i - 3})}));
      break;
    case 6:
      lists.push_back(chain.add({indices}, {Chain::at(last, {i}), Chain::at(any(), {i + 1})}));
      break;
    case 7:
      lists.push_back(chain.gather(last, 2));
      break;
    case 8:
      lists.push_back(chain.map({any(), Chain::kBobsList}));
      break;
    default:
      lists.push_back(chain.exchange(last, 1 << random() % 8));
    }
  }
  chain.map({lists.back(), any()}, Chain::kListOutput);
  chain.reduce(any(), 2 + random() % 4);
  plan::verify(chain.plan);
  return chain.plan;
}

} // namespace wavegate::test
