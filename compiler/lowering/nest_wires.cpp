// A grid inside a rolled loop is one more body of the nest. Each wire is an array whose elements
// are written once, so a read has its source wherever that stands in the source's order.
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_array.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// A loop in one of its slots may need the last index.
constexpr size_t kMaxGridDepth = grid::kRegionIndices - 1;

/// The type of an array with a grid's shape.
const Type *arrayOver(Context &context, std::span<const plan::Bounds> domain, const Type *scalar) {
  for (const plan::Bounds &bounds : llvm::reverse(domain)) {
    const plan::Affine length = bounds.high - bounds.low + 1;
    scalar = context.types.array(scalar, length,
                                 std::max<int64_t>(context.unit.everywhere().maximum(length), 0));
  }
  return scalar;
}

Values fromOrigin(Body &body, std::span<const plan::Bounds> domain, Values position) {
  for (size_t i = 0; i < position.size(); ++i)
    position[i] = body.integers.apply(Op::Subtract, position[i], body.valueOf(domain[i].low));
  return position;
}

class WireElements : public Elements {
public:
  WireElements(size_t grid, size_t cell, frontend::SourceRange where)
      : grid_(grid), cell_(cell), where_(where) {}

  Value *load(Lowerer &reader, llvm::ArrayRef<Value *> position) override {
    Body &body = reader.body();
    Integers &integers = body.integers;
    Values indices;
    Value *isInside = integers.constant(-1);
    for (const auto [index, bounds] : llvm::zip_equal(position, body.unit.grids[grid_].domain)) {
      indices.push_back(integers.apply(Op::Add, index, body.valueOf(bounds.low)));
      isInside = integers.both(isInside,
                               integers.isBelow(index, body.valueOf(bounds.high - bounds.low + 1)));
    }
    return reader.chooseFreely(
        isInside, [&] { return reader.readWires(grid_, std::array{cell_}, indices, where_)[0]; },
        [&] { return integers.constant(0); });
  }

private:
  size_t grid_;
  size_t cell_;
  frontend::SourceRange where_;
};

Leaf leafOver(Context &context, std::span<const plan::Bounds> domain, const Type &scalar) {
  double bits = scalar.bits;
  for (const plan::Bounds &bounds : domain)
    bits *= context.unit.everywhere().maximum(bounds.high - bounds.low + 1);
  const Type *array = bits >= 1 && bits < 0x1p62 ? arrayOver(context, domain, &scalar) : nullptr;
  if (array == nullptr || array->cells <= 0)
    throw CannotRoll{"it has a grid with no positions, or too many"};
  return {*array, 0};
}

} // namespace

void LoopNest::traceGrid(Lowerer &outside, size_t number, std::span<const Type *const> cells,
                         llvm::function_ref<Values(Lowerer &)> slot) {
  LoopBody &parent = *outside.loopBody();
  Context &context = outside.context();
  const grid::Grid &grid = context.unit.grids[number];
  std::vector<std::string> indices = parent.indexNames;
  llvm::append_range(indices, grid.indices);
  if (indices.size() > kMaxGridDepth)
    throw CannotRoll{"it and its grid have over three indices"};
  grid::Region positions = parent.region;
  for (size_t i = parent.depth(); i < indices.size(); ++i)
    positions = positions.freeIn(context.unit.sizes.size() + i)
                    .within(context.unit.index(i), grid.domain[i - parent.depth()]);
  if (positions.empty())
    throw CannotRoll{"it has a grid with no positions, or too many"};
  for (const auto [wire, type] : llvm::zip_equal(grid.wires, cells)) {
    wires_[wire] = arrays_.emplace_back(
        std::make_shared<NestArray>(parent, leafOver(context, grid.domain, *type),
                                    context.unit.stores[wire].layout.name, nullptr));
    wires_[wire]->isWire = true;
  }
  LoopBody &body = addBody(outside, positions, std::move(indices));
  body.where = grid.where;
  body.state.owner = body.frame.function;
  body.frame.firstIndex = parent.depth();
  const Values values = slot(body.lowerer);
  const Values all = body.indices(body.depth());
  const Values position = fromOrigin(body, grid.domain, {all.begin() + parent.depth(), all.end()});
  for (const auto [wire, value] : llvm::zip_equal(grid.wires, values))
    wires_.at(wire)->store(body.lowerer, position, value);
}

Value *LoopBody::readWire(size_t store, const Values &position) {
  if (NestArray *array = nest.arrayOfWire(store))
    return array->load(lowerer,
                       fromOrigin(*this, unit.grids[unit.stores[store].grid].domain, position));
  return add(
      {.kind = Placeholder::Kind::Wire, .position = position, .guard = guard, .store = store},
      unit.stores[store].declared);
}

Values readAtSecretInLoop(Lowerer &reader, const Expr &read, const Values &position) {
  Memory &memory = reader.memory();
  const size_t grid = reader.gridOf(read);
  const std::vector<plan::Bounds> &domain = reader.context().unit.grids[grid].domain;
  const Values offsets = fromOrigin(reader.body(), domain, position);
  Values values;
  for (const size_t cell : reader.cellsOf(read)) {
    const Leaf leaf = leafOver(reader.context(), domain, read.type->cellType(values.size()));
    const Place wire = memory.create(leaf.arrays[0]);
    wire.object->leaves[0] = std::make_shared<WireElements>(grid, cell, read.range);
    values.push_back(memory.load(memory.element(wire.object, leaf, offsets)));
  }
  return values;
}

} // namespace wavegate::lowering
