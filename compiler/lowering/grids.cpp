// A grid's slots are lowered twice. The first time shows where wires are public, as on a border or
// outside a band. The second time, the slots that read them get their values.
#include "compiler/analysis/search.h"
#include "compiler/lowering/chains.h"
#include "compiler/lowering/grid_builder.h"
#include "compiler/lowering/loop_nest.h"

namespace wavegate::lowering {
namespace {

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

/// Returns their types.
std::vector<const Type *> addWires(Lowerer &outside, const frontend::Grid &source,
                                   GridBuilder &builder) {
  std::vector<const Type *> types;
  for (const uint32_t number : source.wires) {
    const frontend::Variable &wire = outside.frame().function->variables[number];
    if (wire.type->cells > kMaxWireCells)
      outside.reject(wire.name.range,
                     fmt::format("a wire may hold at most {} values", kMaxWireCells),
                     "make the array one more dimension of the grid");
    for (int64_t cell = 0; cell < wire.type->cells; ++cell) {
      const Type &type = *types.emplace_back(&wire.type->cellType(cell));
      builder.addWire(wire.name.text + pathOf(*wire.type, cell), type.bits, type.isSigned);
    }
  }
  return types;
}

/// Copies a class's public wires to a function of their own, which outlives the class.
PublicPart publicPartOf(Body &slots, grid::Grid &grid, const std::string &name, Values values) {
  grid::Unit &unit = slots.unit;
  for (Value *&value : values)
    if (!slots.publics.isPublic(value))
      value = nullptr;
  if (llvm::count(values, nullptr) == std::ssize(values))
    return {slots.region, {}, values};
  Body copy(unit, fmt::format("{}.{}.public", grid.name, name), slots.region, grid.indices);
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i] == nullptr)
      continue;
    std::optional<grid::Region> part;
    grid.publicWires.push_back(
        {grid.wires[i], slots.region, slots.publics.affineIn(values[i], slots.region, part)});
    copy.write(grid.wires[i], values[i] = copy.copyPublic(values[i]), {});
  }
  copy.integers.builder().CreateRetVoid();
  return {slots.region, unit.piecesOf(slots.region, grid), values};
}

void writeSecretWires(Body &slots, const grid::Grid &grid, const Values &values,
                      const PublicPart &part) {
  for (size_t i = 0; i < values.size(); ++i)
    if (part.values[i] == nullptr)
      slots.write(grid.wires[i], values[i], {});
}

} // namespace

void Lowerer::runGrid(const frontend::Grid &source, uint32_t number) {
  grid::Unit &unit = context_.unit;
  std::vector<std::string> indices;
  std::vector<plan::Bounds> domain;
  for (const frontend::Dimension &dimension : source.dimensions) {
    indices.push_back(dimension.index.text);
    domain.push_back({dimension.low, dimension.high});
    noteDirection({&dimension.bounds[0], &dimension.bounds[1]}, body_.valueOf(dimension.low),
                  body_.valueOf(dimension.high));
  }
  context_.hasGrids = true;
  GridBuilder builder(*context_.entry, source.name.text, source.name.range, indices, domain);
  grid::Grid &grid = builder.grid();
  grid.isOfProgram = true;
  frame_->grids[number] = builder.number();
  const std::vector<const Type *> cells = addWires(*this, source, builder);
  builder.setting().owner = frame_->function;
  if (LoopBody *loop = loopBody()) {
    // The grid itself never runs, so its name is free for those that the nest makes.
    discard(unit, grid);
    return loop->nest.traceGrid(*this, builder.number(), cells,
                                [&](Lowerer &slot) { return slot.lowerSlot(number).second; });
  }

  std::vector<PublicPart> parts; // One for each class.
  builder.addClasses(builder.positions(), [&](Lowerer &slot) {
    const auto [name, values] = slot.lowerSlot(number);
    writeSecretWires(slot.body_, grid, values,
                     parts.emplace_back(publicPartOf(slot.body_, grid, name, values)));
    return name;
  });
  builder.schedule();

  std::vector<PublicPart> &publicParts = context_.publicParts[builder.number()];
  llvm::copy_if(parts, std::back_inserter(publicParts),
                [](const PublicPart &part) { return !part.pieces.empty(); });
  // A shift that a whole row shares has no further index, and costs little more than its slots.
  const bool hasLoops = llvm::any_of(unit.nestOf(builder.number()), [&](size_t member) {
    return unit.grids[member].domain.size() > domain.size();
  });
  // Each class would bring its own copy of the loops, and a choice costs little beside them.
  builder.setting().splitsAtPublicParts = !hasLoops;
  auto part = parts.begin();
  for (grid::SlotClass &slots : std::exchange(grid.classes, {})) {
    const bool readsItself =
        hasLoops || llvm::any_of(slots.dependences, [&](const grid::Dependence &read) {
          return unit.stores[read.store].grid == builder.number();
        });
    if (!llvm::is_contained(part->values, nullptr)) {
      discard(unit, slots.body);
    } else if (!readsItself || publicParts.empty()) {
      grid.classes.push_back(std::move(slots));
    } else {
      discard(unit, slots.body);
      builder.addClasses(slots.region, [&](Lowerer &slot) {
        const auto [name, values] = slot.lowerSlot(number);
        writeSecretWires(slot.body_, grid, values, *part);
        return name;
      });
    }
    ++part;
  }
  builder.launch();
  if (Values last = runChain(*this, number); !last.empty())
    context_.chainEnds[builder.number()] = std::move(last);
}

std::string Lowerer::runSlot(uint32_t number) {
  const frontend::Function &function = *frame_->function;
  for (size_t i = 0; i < function.variables.size(); ++i)
    if (function.variables[i].grid == number)
      frame_->variables[i] = memory_.declare(function.variables[i].type, &function.variables[i]);
  std::string name;
  runSlots(function.grids[number], 0, name);
  return name;
}

std::pair<std::string, Values> Lowerer::lowerSlot(uint32_t number) {
  const frontend::Function &function = *frame_->function;
  const std::string name = runSlot(number);
  Values values;
  for (const uint32_t wire : function.grids[number].wires)
    for (int64_t cell = 0; cell < function.variables[wire].type->cells; ++cell)
      values.push_back(memory_.load(frame_->variables[wire], cell));
  return {name, values};
}

void Lowerer::runSlots(const frontend::Grid &source, size_t first, std::string &name) {
  if (first == source.slots.size()) {
    const grid::Finding gap = grid::findPoint(context_.unit, body_.region & allowedSizes(),
                                              body_.publics.formula(body_.guard));
    if (!gap.point && !gap.gaveUp)
      return;
    if (loopBody() != nullptr)
      throw CannotRoll{"its grid may have a position with no slot"};
    const grid::Unit &unit = context_.unit;
    reject(source.name.range,
           gap.point ? fmt::format("no slot applies to {}{}",
                                   unit.describe(unit.grids[slot_->grid], *gap.point),
                                   unit.describeSizes(*gap.point))
                     : "cannot show that a slot applies to every position",
           "end the grid with a slot that has no 'when'");
  }
  const frontend::Slot &slot = source.slots[first];
  const AtLine here(body_, lineOf(slot.range));
  Value *applies = slot.when ? condition(*slot.when) : integers_.constant(-1);
  if (slot.when)
    requirePublic(applies, *slot.when, "a slot's 'when'",
                  "use 'if' inside the slot for a secret condition");
  refuseStrays(0);
  branch(
      applies,
      [&] {
        name += fmt::format("{}{}", name.empty() ? "slot" : "_", first + 1);
        run(slot.body);
      },
      [&] { runSlots(source, first + 1, name); });
}

} // namespace wavegate::lowering
