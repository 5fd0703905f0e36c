// A grid's positions are sorted into classes by running a slot on all of them at once. Whenever
// an affine condition holds at only some, the attempt is dropped and both parts are run afresh.
#include "compiler/lowering/lowerer.h"

#include "compiler/grid/analysis.h"

namespace wavegate::lowering {
namespace {

/// Past this many classes, a public condition chooses between values as a secret one does.
constexpr size_t kMaxClasses = 64;
/// Each cell of a wire has a store and a range of its own.
constexpr int64_t kMaxWireCells = 1 << 16;

/// "[2].score", for a cell of a wire.
std::string pathOf(const Type &type, int64_t cell) {
  if (type.isScalar())
    return "";
  if (type.kind == Type::Kind::Array)
    return fmt::format("[{}]", cell / type.element().cells) +
           pathOf(type.element(), cell % type.element().cells);
  size_t field = 0;
  for (; cell >= type.parts[field]->cells; ++field)
    cell -= type.parts[field]->cells;
  return "." + type.names[field] + pathOf(*type.parts[field], cell);
}

} // namespace

void Lowerer::runGrid(const frontend::Grid &source, uint32_t number) {
  grid::Unit &unit = context_.unit;
  frame_->grids[number] = unit.grids.size();
  grid::Grid &grid = unit.grids.emplace_back();
  llvm::Function *marker =
      unit.declare("grid." + source.name.text, {grid::Role::Kind::Grid, frame_->grids[number]},
                   integers_.builder().getVoidTy(), {});
  grid.name = marker->getName().drop_front(std::string_view("grid.").size()); // Made unique.
  declareGrid(source, grid);
  lowerClasses(number, body_.region.freeFrom(unit.sizes.size()) & unit.everywhere(grid.domain));
  grid::scheduleWavefront(unit, grid, context_.diagnostics);
  context_.diagnostics.throwIfErrors();
  integers_.builder().CreateCall(marker);
}

void Lowerer::declareGrid(const frontend::Grid &source, grid::Grid &grid) {
  grid.where = source.name.range;
  for (const frontend::Dimension &dimension : source.dimensions) {
    // A plan's expressions name sizes and indices alike.
    const bool clashes = llvm::any_of(context_.unit.sizes, [&](const plan::Size &size) {
      return size.name == dimension.index.text;
    });
    grid.indices.push_back(dimension.index.text + (clashes ? "'" : ""));
    grid.domain.push_back({dimension.low, dimension.high});
  }
  for (const uint32_t number : source.wires) {
    const frontend::Variable &wire = frame_->function->variables[number];
    if (wire.type->cells > kMaxWireCells)
      reject(wire.name.range, fmt::format("a wire may hold at most {} values", kMaxWireCells),
             "make the array one more dimension of the grid");
    for (int64_t cell = 0; cell < wire.type->cells; ++cell) {
      const Type &type = wire.type->cellType(cell);
      const std::string name = grid.name + "." + wire.name.text + pathOf(*wire.type, cell);
      grid.wires.push_back(context_.unit.addStore(
          grid::Store::Kind::Wire, {name, static_cast<uint32_t>(type.bits), grid.domain},
          type.isSigned));
    }
  }
}

void Lowerer::lowerClasses(uint32_t number, const grid::Region &positions) {
  grid::Grid &grid = context_.unit.grids[frame_->grids[number]];
  Captures captures(body_, grid.name);
  std::vector<grid::Region> pending;
  if (!positions.empty())
    pending.push_back(positions);
  while (!pending.empty()) {
    const grid::Region region = pending.back();
    pending.pop_back();
    SlotState state{frame_->grids[number], captures,
                    grid.classes.size() + pending.size() + 1 < kMaxClasses};
    Body body(context_.unit, "", region, grid.indices);
    Frame frame = *frame_;
    try {
      const std::string slot =
          Lowerer(context_, body, &state).lowerClass(frame.function->grids[number], number, frame);
      const size_t twins = llvm::count_if(grid.classes, [&](const grid::SlotClass &other) {
        return other.name.starts_with(slot + ".") || other.name == slot;
      });
      const std::string name = twins == 0 ? slot : fmt::format("{}.{}", slot, twins + 1);
      body.function->setName(grid.name + "." + name);
      grid.classes.push_back({name, region, body.function, std::move(body.callResults)});
      llvm::append_range(grid.dependences, state.dependences);
    } catch (const Split &split) {
      body.function->eraseFromParent();
      pending.push_back(region - split.holds);
      pending.push_back(split.holds);
    }
  }
}

/// Returns the name of the slot that the class runs.
std::string Lowerer::lowerClass(const frontend::Grid &source, uint32_t number, Frame &frame) {
  frame_ = &frame;
  for (size_t i = 0; i < frame.variables.size(); ++i)
    if (frame.function->variables[i].grid == number)
      frame.variables[i] = memory_.create(frame.variables[i].type);
  std::string name;
  runSlots(source, 0, name);
  auto store = context_.unit.grids[slot_->grid].wires.begin();
  for (const uint32_t wire : source.wires)
    for (int64_t cell = 0; cell < frame.variables[wire].type->cells; ++cell)
      body_.write(*store++, memory_.load(frame.variables[wire], cell), {});
  integers_.builder().CreateRetVoid();
  return name;
}

void Lowerer::runSlots(const frontend::Grid &source, size_t first, std::string &name) {
  if (first == source.slots.size()) {
    const std::vector<int64_t> point = body_.region.firstPoint();
    const bool isCertain = Integers::known(body_.guard) != nullptr;
    reject(source.name.range,
           fmt::format("{} {}{}",
                       isCertain ? "no slot applies to" : "cannot show that a slot applies to",
                       context_.unit.describe(context_.unit.grids[slot_->grid], point),
                       context_.unit.describeSizes(point)),
           "end the grid with a slot that has no 'when'");
  }
  const frontend::Slot &slot = source.slots[first];
  Value *applies = slot.when ? condition(*slot.when) : integers_.constant(-1);
  if (slot.when)
    requirePublic(applies, *slot.when, "a slot's 'when'",
                  "use 'if' inside the slot for a secret condition");
  branch(
      applies,
      [&] {
        name += fmt::format("{}{}", name.empty() ? "slot" : "_", first + 1);
        run(slot.body);
      },
      [&] { runSlots(source, first + 1, name); });
}

Place Lowerer::readGrid(const Expr &expr) {
  const grid::Unit &unit = context_.unit;
  const frontend::Grid &source = frame_->function->grids[expr.grid];
  const grid::Grid &grid = unit.grids[frame_->grids[expr.grid]];
  std::vector<Value *> indices;
  std::vector<plan::Affine> position;
  grid::Region inside = body_.region;
  for (const Expr &operand : expr.operands) {
    Value *index = indices.emplace_back(scalar(operand));
    requirePublic(index, operand, "an index into a grid",
                  "read every position that it could be, and choose among them with 'if'");
    const std::optional<plan::Affine> affine = body_.publics.affine(index);
    if (!affine)
      reject(operand.range, "an index into a grid must be affine",
             "use a sum of constants, sizes, and constant multiples of indices");
    inside = inside.within(*affine, grid.domain[position.size()]);
    position.push_back(*affine);
  }
  if (const grid::Region outside = body_.region - inside; !outside.empty()) {
    const std::vector<int64_t> point = outside.firstPoint();
    reject(
        expr.range,
        fmt::format("{} reads {}, which is outside the grid{}",
                    slot_ == nullptr ? "this" : unit.describe(unit.grids[slot_->grid], point),
                    unit.describe(grid, point, position), unit.describeSizes(point)),
        slot_ == nullptr
            ? "read a position within the grid's bounds, or guard the read with 'if'"
            : "give such positions a slot of their own with 'when', or guard the read with 'if'");
  }
  const bool isOwnGrid = slot_ != nullptr && slot_->grid == frame_->grids[expr.grid];
  // Where the read does not count it may point at a later slice, so there it is moved outside.
  if (isOwnGrid && Integers::known(body_.guard) == nullptr)
    indices[0] = integers_.select(body_.guard, indices[0], body_.size(grid.domain[0].low - 1));

  auto store = grid.wires.begin();
  for (uint32_t wire = 0; wire < expr.number; ++wire)
    store += frame_->function->variables[source.wires[wire]].type->cells;
  Place result = memory_.create(expr.type);
  for (int64_t cell = 0; cell < expr.type->cells; ++cell, ++store) {
    memory_.store(result, cell, body_.read(*store, indices));
    if (isOwnGrid)
      slot_->dependences.push_back({*store, body_.region, position, expr.range});
  }
  return result;
}

} // namespace wavegate::lowering
