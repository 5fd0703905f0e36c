// Running a traced nest: its grids, and what it leaves in the entry function's variables.
#include "compiler/lowering/copier.h"
#include "compiler/lowering/long_arrays.h"
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_array.h"
#include "compiler/lowering/nest_grids.h"

namespace wavegate::lowering {
namespace {

/// An array whose elements lie in more stores than this is gathered into one.
constexpr size_t kMaxResultReads = 8;
/// A longer loop stays rolled even if it only computes public values.
constexpr double kMaxPublicPasses = 1 << 18;

/// An array as a nest has left it. Its elements stay where they were computed.
class NestElements : public Elements {
public:
  NestElements(const Equation &element, const Leaf &leaf) : element_(element), leaf_(leaf) {}

  Value *load(Lowerer &reader, llvm::ArrayRef<Value *> position) override {
    Integers &integers = reader.integers();
    Values indices;
    Value *isInside = integers.constant(-1);
    for (const auto [index, array] : llvm::zip_equal(position, leaf_.arrays)) {
      indices.push_back(reader.simplifiedIndex(index));
      isInside = integers.both(
          isInside, integers.isBelow(indices.back(), reader.body().valueOf(array->length)));
    }
    const auto find = [&] {
      Value *value = Copier(reader).compute(element_, indices);
      const Type &type = *leaf_.scalar;
      return Integers::widthOf(value) > type.bits + !type.isSigned ||
                     Integers::known(value) != nullptr
                 ? integers.wrap(value, type.bits, type.isSigned)
                 : value;
    };
    return reader.chooseFreely(isInside, find, [&] { return integers.constant(0); });
  }

private:
  const Equation &element_;
  Leaf leaf_;
};

} // namespace

LoopNest::LoopNest(Lowerer &entry, NestAdvice &advice) : entry_(entry), advice_(advice) {}

LoopNest::~LoopNest() = default;

std::vector<LoopNest::Result> LoopNest::findResults() {
  LoopBody &root = bodies_.front();
  const grid::Unit &unit = root.unit;
  std::vector<Result> results;
  for (const auto &[outer, inner] : variables_) {
    const std::map<int64_t, Value *> cells(inner.object->cells.begin(), inner.object->cells.end());
    for (const auto &[cell, value] : cells)
      results.push_back({outer, Leaf(*outer.type, cell), &addEquation(root, value, ""), cell});
    for (const Leaf &leaf :
         inner.object->leaves.empty() ? std::vector<Leaf>() : leavesOf(*outer.type)) {
      NestArray *array = assignedElements(*inner.object, leaf.firstCell);
      const grid::Region box =
          root.passes.freeFrom(unit.sizes.size()) & unit.everywhere(leaf.shape());
      if (array == nullptr || !array->isWritten() || box.empty())
        continue;
      LoopBody &body =
          addBody(root.lowerer, box, std::vector<std::string>(leaf.arrays.size(), "i"));
      Value *element = array->load(body.lowerer, body.indices(body.depth()));
      results.push_back({outer, leaf, &addEquation(body, element, array->name()), {}, array});
    }
  }
  for (const Result &result : results)
    result.equation->isAlwaysCopied = true;
  return results;
}

void LoopNest::run(const NestSize &size) {
  const std::vector<Result> results = findResults();
  for (const std::shared_ptr<NestArray> &array : arrays_)
    array->findSources();
  for (const std::shared_ptr<NestArray> &array : arrays_)
    array->findFolds();
  std::set<const NestArray *> withStrides;
  for (const std::shared_ptr<NestArray> &array : arrays_)
    // The strides of rows that take turns cancel in a reader that asks for row `N % 2`.
    if (array->resolveReads() && !array->hasRowsThatTakeTurns())
      withStrides.insert(array.get());
  isTraced_ = true;
  for (LoopBody &body : bodies_)
    for (const auto [number, narrowing] : llvm::enumerate(body.narrowings))
      if (narrowing.concern != grid::Narrowing::Concern::None)
        body.narrowingsOf.emplace(narrowing.value, number);

  std::vector<Equation *> wanted;
  wanted.reserve(results.size());
  for (const Result &result : results)
    wanted.push_back(result.equation);
  const GroupedEquations grouped = groupEquations(wanted);
  if (grouped.publicLoop != nullptr && size.ownPasses <= kMaxPublicPasses)
    throw CannotRoll{"it carries a public variable from pass to pass", grouped.publicLoop};
  for (const EquationGroup &group : grouped.groups)
    (group.kind == EquationGroup::Kind::Fold ? buildFolds : buildGrid)(entry_, group);

  // Nothing is assigned before all is known, since the loop may still have to be unrolled.
  Copier copier(entry_);
  std::vector<std::pair<Value *, std::shared_ptr<Elements>>> contents;
  for (const auto [result, reads] : llvm::zip_equal(results, grouped.resultReads)) {
    const Equation &equation = *result.equation;
    auto &[value, elements] = contents.emplace_back();
    if (result.cell) {
      const Type &type = *result.leaf.scalar;
      value = entry_.integers().wrap(copier.compute(equation, {}), type.bits, type.isSigned);
    } else if (equation.parties != 0 &&
               (reads > kMaxResultReads || withStrides.contains(result.array))) {
      elements = storeElements(entry_, result.leaf, equation.name, equation.parties,
                               [&](Lowerer &slot, const Values &position) {
                                 return Copier(slot).compute(equation, position);
                               });
    } else {
      elements = std::make_shared<NestElements>(equation, result.leaf);
    }
  }
  for (auto [result, content] : llvm::zip_equal(results, contents)) {
    if (result.cell)
      entry_.memory().store(result.variable, *result.cell, content.first);
    else
      entry_.memory().replace(result.variable.object, result.leaf, std::move(content.second));
  }
}

} // namespace wavegate::lowering
