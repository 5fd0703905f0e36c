// Recurrences of any shape, and a plain model that runs any plan one slot at a time.
#pragma once

#include "test/unit/plan/sample_plans.h"

#include <algorithm>
#include <map>

namespace wavegate::test {

using Point = std::vector<int64_t>;

constexpr uint32_t kGridBits = 4;
/// The stores of gridPlan(), after Alice's input and Bob's.
constexpr size_t kGridOutput = 2;
constexpr size_t kGridCells = 3;

struct GridShape {
  std::vector<plan::Interval> domain;
  Point schedule;
  std::vector<Point> offsets; ///< Of the cells that a slot reads.
  uint32_t window = 0;
  uint32_t width = 3; ///< These two are those of randomCircuit().
  uint32_t layers = 3;
};

inline plan::Formula combine(plan::Formula::Op op, const plan::Affine &a, const plan::Affine &b) {
  plan::Formula formula;
  formula.nodes = {{.term = a}, {.term = b}, {op, {0, 1}}};
  return formula;
}

inline GridShape wavefront(int64_t rows, int64_t columns, uint32_t window = 3) {
  return {{{0, rows - 1}, {0, columns - 1}}, {1, 1}, {{-1, 0}, {0, -1}, {-1, -1}}, window};
}

inline plan::Circuit copyCircuit(uint32_t bits) {
  plan::Circuit circuit{.inputCount = bits};
  for (uint32_t bit = 0; bit < bits; ++bit)
    circuit.outputs.push_back(plan::Circuit::input(bit));
  return circuit;
}

/// One stage with no sizes. Class 0 mixes its neighbours, Alice's element at its first index, Bob's
/// at its last, and the sum of its indices. Class 1, a slice later, shows each cell to Bob.
inline plan::Plan gridPlan(const GridShape &shape) {
  const size_t dimensions = shape.domain.size();
  const plan::Type cell = unsignedType(kGridBits);
  plan::Type all = cell;
  for (size_t i = dimensions; i-- > 0;)
    all = arrayType(all, shape.domain[i].high + 1);
  plan::Plan result{
      .program = "Grid",
      .inputs = {{"alice", plan::Party::Alice, arrayType(cell, shape.domain.front().high + 1)},
                 {"bob", plan::Party::Bob, arrayType(cell, shape.domain.back().high + 1)}},
      .outputs = {{"bob", plan::Party::Bob, all}}};
  plan::Stage stage{.name = "grid", .schedule = shape.schedule};
  plan::Affine sum;
  for (size_t i = 0; i < dimensions; ++i) {
    stage.indices.emplace_back(1, "ijkl"[i]);
    stage.domain.push_back({shape.domain[i].low, shape.domain[i].high});
    sum = sum + plan::Affine::variable(i);
  }
  result.stores = plan::interfaceStores(result.inputs, result.outputs);
  result.stores.push_back({"cell", kGridBits, stage.domain, shape.window});

  const std::vector<plan::Formula> own = plan::ownPosition(0, dimensions);
  const std::vector<uint32_t> bits = lowBits(kGridBits);
  plan::SlotClass inner{.name = "inner",
                        .region = {{}},
                        .reads = {{0, {own.front()}, bits}, {1, {own.back()}, bits}},
                        .publics = {{sum, bits}},
                        .writes = {{kGridCells, own, bits}}};
  for (const Point &offset : shape.offsets) {
    plan::Access &read = inner.reads.emplace_back(plan::Access{kGridCells, {}, bits});
    for (size_t i = 0; i < dimensions; ++i)
      read.position.emplace_back(plan::Affine::variable(i) + offset[i]);
  }
  result.circuits = {
      mixingCircuit((inner.reads.size() + 1) * kGridBits, kGridBits, shape.width, shape.layers, 7),
      copyCircuit(kGridBits)};
  stage.classes = {inner,
                   {.name = "show",
                    .region = {{}},
                    .lag = 1,
                    .circuit = 1,
                    .reads = {{kGridCells, own, bits}},
                    .writes = {{kGridOutput, own, bits}}}};
  result.stages = {stage};
  return result;
}

/// gridPlan(), with the two parties' elements mixed by a stage that runs ahead of the wavefront.
inline plan::Plan aheadPlan(const GridShape &shape) {
  plan::Plan result = gridPlan(shape);
  plan::Stage ahead = result.stages[0];
  ahead.name = "ahead";
  ahead.pace = plan::Pace::Ahead;
  ahead.classes.pop_back();
  plan::SlotClass &mix = ahead.classes[0];
  mix.reads.resize(2);
  mix.circuit = result.circuits.size();
  mix.writes[0].store = result.stores.size();
  result.circuits.push_back(mixingCircuit(3 * kGridBits, kGridBits, 2, 1, 8));
  result.stores.push_back({"mixed", kGridBits, ahead.domain, 1});
  result.stages[0].joins = true;
  result.stages[0].classes[0].reads[0] = mix.writes[0];
  result.stages.insert(result.stages.begin(), ahead);
  return result;
}

/// The meaning of a plan, with none of the schedule's frames, windows, registers or batches.
class PlanModel {
public:
  PlanModel(const plan::Plan &plan, Point sizes, SecretBits alice, SecretBits bob)
      : plan_(plan), sizes_(std::move(sizes)), stores_(plan.stores.size()) {
    std::ranges::reverse(alice);
    std::ranges::reverse(bob);
    forEachBit(plan.inputs, 0, [&](plan::Party party, uint8_t &bit) {
      SecretBits &input = party == plan::Party::Alice ? alice : bob;
      bit = input.back();
      input.pop_back();
    });
    for (const plan::Stage &stage : plan.stages) {
      std::multimap<int64_t, Slot> slots;
      Point variables = sizes_;
      collect(stage, variables, 0, slots);
      for (const auto &[slice, slot] : slots)
        run(slot);
      slotCount += slots.size();
    }
  }

  SecretBits output(plan::Party wanted) {
    SecretBits bits;
    forEachBit(plan_.outputs, plan::storeCount(plan_.inputs), [&](plan::Party party, uint8_t bit) {
      if (party == wanted)
        bits.push_back(bit);
    });
    return bits;
  }

  uint64_t slotCount = 0;
  uint64_t andCount = 0;

private:
  struct Slot {
    const plan::SlotClass *slots;
    Point variables;
  };

  std::vector<uint8_t> &cell(size_t store, const Point &position) {
    return stores_[store].try_emplace(position, plan_.stores[store].bits).first->second;
  }

  template <typename Visit>
  void forEachBit(const std::vector<plan::Field> &fields, size_t store, Visit visit) {
    for (const plan::Field &field : fields) {
      walk(field.type, store, {}, [&](uint8_t &bit) { visit(field.party, bit); });
      store += plan::storeCount(field.type);
    }
  }

  template <typename Visit>
  void walk(const plan::Type &type, size_t store, Point position, Visit visit) {
    if (type.isScalar()) {
      std::ranges::for_each(cell(store, position), visit);
    } else if (type.kind == plan::Type::Kind::Array) {
      for (position.push_back(0); position.back() < type.lengthAt(sizes_); ++position.back())
        walk(type.parts[0], store, position, visit);
    } else {
      for (size_t i = 0; i < type.parts.size(); store += plan::storeCount(type.parts[i++]))
        walk(type.parts[i], store, position, visit);
    }
  }

  void collect(const plan::Stage &stage, Point &variables, int64_t slice,
               std::multimap<int64_t, Slot> &slots) const {
    if (const size_t index = variables.size() - sizes_.size(); index < stage.domain.size()) {
      const plan::Interval range = stage.domain[index].at(sizes_);
      for (variables.push_back(range.low); variables.back() <= range.high; ++variables.back())
        collect(stage, variables, slice + stage.schedule[index] * variables.back(), slots);
      variables.pop_back();
      return;
    }
    const auto holds = [&](const plan::Affine &bound) { return bound.evaluate(variables) >= 0; };
    for (const plan::SlotClass &candidate : stage.classes)
      for (const plan::Piece &piece : candidate.region)
        if (std::ranges::all_of(piece, holds))
          slots.emplace(slice + candidate.lag, Slot{&candidate, variables});
  }

  /// Null outside the store.
  std::vector<uint8_t> *find(const plan::Access &access, const Point &variables) {
    Point position;
    for (const plan::Bounds &bounds : plan_.stores[access.store].shape) {
      position.push_back(access.position[position.size()].evaluate(variables, plan_.tables));
      if (!bounds.at(sizes_).contains(position.back()))
        return nullptr;
    }
    return &cell(access.store, position);
  }

  void run(const Slot &slot) {
    SecretBits inputs;
    for (const plan::Access &read : slot.slots->reads) {
      const std::vector<uint8_t> *value = find(read, slot.variables);
      for (const uint32_t bit : read.bits)
        inputs.push_back(value != nullptr ? (*value)[bit] : 0);
    }
    for (const plan::PublicInput &input : slot.slots->publics)
      for (const uint32_t bit : input.bits)
        inputs.push_back(input.value.evaluate(slot.variables, plan_.tables) >> bit & 1);
    const plan::Circuit &circuit = plan_.circuits[slot.slots->circuit];
    andCount += circuit.andCount();
    const SecretBits outputs = evaluateCircuit(circuit, inputs);
    size_t next = 0;
    for (const plan::Access &write : slot.slots->writes) {
      if (std::vector<uint8_t> *value = find(write, slot.variables))
        for (size_t i = 0; i < write.bits.size(); ++i)
          (*value)[write.bits[i]] = outputs[next + i];
      next += write.bits.size();
    }
  }

  const plan::Plan &plan_;
  Point sizes_;
  std::vector<std::map<Point, std::vector<uint8_t>>> stores_;
};

} // namespace wavegate::test
