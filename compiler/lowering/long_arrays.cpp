#include "compiler/lowering/long_arrays.h"

#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_grids.h"

#include <llvm/ADT/ScopeExit.h>

namespace wavegate::lowering {
namespace {

constexpr int64_t kMaxCopiedCells = 256;
/// A copy between cells and elements takes an access for each, which the analysis must follow.
constexpr int64_t kMaxCopiedAccesses = 64;

class StoredElements : public Elements {
public:
  explicit StoredElements(size_t store) : store_(store) {}

  Value *load(Lowerer &reader, llvm::ArrayRef<Value *> position) override {
    Values indices;
    for (Value *index : position)
      indices.push_back(reader.simplifiedIndex(index));
    return reader.readStored(store_, indices, {});
  }

private:
  size_t store_;
};

class ChosenElements : public Elements {
public:
  ChosenElements(Value *condition, Leaf leaf, std::array<std::shared_ptr<Object>, 2> states)
      : condition_(condition), leaf_(std::move(leaf)), states_(std::move(states)) {}

  Value *load(Lowerer &reader, llvm::ArrayRef<Value *> position) override {
    Memory &memory = reader.memory();
    const auto from = [&](size_t state) {
      return memory.load(memory.element(states_[state], leaf_, position));
    };
    return reader.chooseFreely(
        reader.import(condition_, reader.context().entry->body()), [&] { return from(0); },
        [&] { return from(1); });
  }

private:
  Value *condition_;
  Leaf leaf_;
  std::array<std::shared_ptr<Object>, 2> states_;
};

bool isLong(Lowerer &lowerer, const Place &place) {
  const bool isEager = lowerer.context().rolling == frontend::Rolling::Always;
  return lowerer.nestsMayRoll() && place.type->cells > (isEager ? 4 : kMaxCopiedCells) &&
         (lowerer.loopBody() != nullptr ||
          2 * static_cast<int64_t>(place.object->cells.size()) < place.type->cells);
}

Value *lastIndexOf(Lowerer &lowerer, const Place &array) {
  return lowerer.body().valueOf(array.type->length - 1);
}

} // namespace

void loopOver(
    Lowerer &outside, Value *last, const void *source, const std::shared_ptr<Object> &assigned,
    llvm::function_ref<void(Lowerer &, Value *number, const std::shared_ptr<Object> &)> pass) {
  std::vector<Place> &variables = outside.frame().variables;
  const uint32_t variable = variables.size();
  variables.push_back({assigned, assigned->type});
  const auto remove = llvm::make_scope_exit([&] { variables.pop_back(); });
  const auto run = [&](Lowerer &inside, Value *number) {
    const std::shared_ptr<Object> object = inside.frame().variables[variable].object;
    pass(inside, number, object);
  };
  Loop loop{outside.integers().constant(0), last, outside.context().statement, source, run};
  loop.carried = {variable};
  loop.isOverCells = true;
  outside.repeat(loop);
}

bool copyInLoop(Lowerer &lowerer, const Place &target, const Place &source) {
  const bool followsElements =
      lowerer.loopBody() != nullptr && target.type->cells >= kLeastRolledPasses &&
      mayChange(*target.object) &&
      (source.object->cells.empty() || target.type->cells > kMaxCopiedAccesses);
  if (target.type->isScalar() || !(followsElements || isLong(lowerer, source)))
    return false;
  if (target.type->kind == Type::Kind::Struct) {
    for (size_t i = 0; i < target.type->parts.size(); ++i)
      lowerer.memory().copy(Memory::field(target, i), Memory::field(source, i));
    return true;
  }
  // Two parts with one layout are the same or disjoint, so no pass changes what a later one reads.
  loopOver(lowerer, lastIndexOf(lowerer, target), target.type, target.object,
           [&](Lowerer &inside, Value *index, const std::shared_ptr<Object> &object) {
             Memory &memory = inside.memory();
             Place to = inside.import(target, lowerer.body());
             to.object = object;
             memory.copy(memory.element(std::move(to), index),
                         memory.element(inside.import(source, lowerer.body()), index));
           });
  return true;
}

Value *compareInLoop(Lowerer &lowerer, const Place &a, const Place &b) {
  if (!isLong(lowerer, a) || !isLong(lowerer, b))
    return nullptr;
  if (a.type->kind == Type::Kind::Struct) {
    Value *same = lowerer.integers().constant(-1);
    for (size_t i = 0; i < a.type->parts.size(); ++i)
      same = lowerer.integers().both(
          same, lowerer.compareCells(Memory::field(a, i), Memory::field(b, i)));
    return same;
  }
  const Place differs = lowerer.memory().create(lowerer.context().types.boolean());
  loopOver(
      lowerer, lastIndexOf(lowerer, a), &a.type->kind, differs.object,
      [&](Lowerer &inside, Value *index, const std::shared_ptr<Object> &object) {
        Memory &memory = inside.memory();
        Integers &integers = inside.integers();
        const Place first = memory.element(inside.import(a, lowerer.body()), index);
        Value *same =
            inside.compareCells(first, memory.element(inside.import(b, lowerer.body()), index));
        const Place any{object, differs.type};
        Value *before = memory.load(any);
        memory.store(any, 0, integers.apply(frontend::Op::BitOr, before, integers.negation(same)));
      });
  return lowerer.integers().negation(lowerer.memory().load(differs));
}

std::shared_ptr<Elements>
storeElements(Lowerer &entry, const Leaf &leaf, const std::string &name, Parties parties,
              llvm::function_ref<Value *(Lowerer &slot, const Values &position)> element) {
  Context &context = entry.context();
  GridBuilder builder(entry, "array." + name, context.statement,
                      std::vector<std::string>(leaf.arrays.size(), "i"), leaf.shape());
  const size_t store = addVariableWire(builder, context, name, rangeOfType(*leaf.scalar), parties);
  context.unit.stores[store].isReadOutside = true;
  builder.addClasses(builder.positions(), [&](Lowerer &slot) {
    slot.body().write(store, element(slot, slot.body().indices(leaf.arrays.size())), {});
    return "element";
  });
  builder.launch();
  return std::make_shared<StoredElements>(store);
}

std::shared_ptr<Elements> chooseElements(Lowerer &entry, Value *condition, const Leaf &leaf,
                                         std::shared_ptr<Object> ifTrue,
                                         std::shared_ptr<Object> ifFalse) {
  const frontend::Variable *variable = ifTrue->variable;
  auto chosen = std::make_shared<ChosenElements>(condition, leaf,
                                                 std::array{std::move(ifTrue), std::move(ifFalse)});
  if (entry.body().publics.isPublic(condition))
    return chosen;
  return storeElements(
      entry, leaf, variable == nullptr ? "value" : variable->name.text, kBothParties,
      [&](Lowerer &slot, const Values &position) { return chosen->load(slot, position); });
}

} // namespace wavegate::lowering
