#include "compiler/analysis/search.h"
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/reductions.h"
#include "compiler/lowering/shifted_rows.h"

#include <llvm/Support/SaveAndRestore.h>

#include <numeric>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using plan::Affine;

std::optional<std::vector<Affine>> ifAllAffine(std::span<const std::optional<Affine>> position) {
  std::vector<Affine> indices;
  for (const std::optional<Affine> &index : position) {
    if (!index)
      return std::nullopt;
    indices.push_back(*index);
  }
  return indices;
}

bool isAllKnown(const Values &position) { return llvm::all_of(position, Integers::known); }

} // namespace

std::vector<size_t> Lowerer::cellsOf(const Expr &read) const {
  const frontend::Function &function = *frame_->function;
  size_t first = 0;
  for (const uint32_t wire : std::span(function.grids[read.grid].wires).first(read.number))
    first += function.variables[wire].type->cells;
  std::vector<size_t> cells(read.type->cells);
  std::iota(cells.begin(), cells.end(), first);
  return cells;
}

Value *Lowerer::gridIndex(const Expr &index, bool mayBeSecret) {
  Value *value = scalar(index);
  if (mayBeSecret && !body_.publics.isPublic(value))
    return value;
  requirePublic(
      value, index, "an index into a grid",
      "a range and its reduction need public indices; only a single position may be secret");
  return simplifiedIndex(value);
}

std::vector<std::optional<Affine>> Lowerer::affineIndices(const Values &position) {
  std::vector<std::optional<Affine>> indices;
  for (const Value *index : position)
    indices.push_back(body_.publics.affine(index));
  return indices;
}

Place Lowerer::readGrid(const Expr &expr) {
  if (frame_->chain && frame_->chain->first == expr.grid)
    return memory_.view(frame_->variables[frame_->chain->second + expr.number]);
  // A shift is a nest of grids, which only a slot can run. So a loop that needs one is unrolled.
  const bool mayBeSecret =
      slot_ == nullptr ||
      (loopBody() != nullptr ? slot_->owner == nullptr : !context_.unit.grids[slot_->grid].isLoop);
  Values position;
  for (const Expr &index : expr.operands)
    position.push_back(gridIndex(index, mayBeSecret));
  Values values;
  if (llvm::all_of(position, [&](Value *index) { return body_.publics.isPublic(index); })) {
    requireInside(gridOf(expr), position, expr.range);
    if (const auto ends = context_.chainEnds.find(gridOf(expr)); ends == context_.chainEnds.end())
      values = readWires(gridOf(expr), cellsOf(expr), position, expr.range);
    else
      for (const size_t cell : cellsOf(expr))
        values.push_back(import(ends->second[cell], context_.entry->body()));
  } else {
    values = (slot_ == nullptr        ? readAtSecret
              : loopBody() != nullptr ? readAtSecretInLoop
                                      : readShiftedRow)(*this, expr, position);
  }
  for (Value *&value : values)
    value = veiled(value);
  Place result = memory_.create(expr.type);
  for (size_t cell = 0; cell < values.size(); ++cell) {
    const Type &type = expr.type->cellType(cell);
    memory_.store(result, cell,
                  Integers::widthOf(values[cell]) > type.bits + !type.isSigned
                      ? integers_.wrap(values[cell], type.bits, type.isSigned)
                      : values[cell]);
  }
  return result;
}

Value *Lowerer::veiled(Value *value) {
  return (slot_ == nullptr || slot_->owner == nullptr) && body_.publics.isPublic(value)
             ? integers_.builder().CreateFreeze(value)
             : value;
}

void Lowerer::requireInside(size_t number, const Values &position, frontend::SourceRange where) {
  if (slot_ != nullptr && slot_->isTrial)
    return;
  const grid::Unit &unit = context_.unit;
  const grid::Grid &grid = unit.grids[number];
  Value *strays = integers_.constant(0);
  for (size_t i = 0; i < position.size(); ++i) {
    strays = integers_.apply(Op::BitOr, strays,
                             integers_.less(position[i], body_.valueOf(grid.domain[i].low)));
    strays = integers_.apply(Op::BitOr, strays,
                             integers_.less(body_.valueOf(grid.domain[i].high), position[i]));
  }
  if (strays == integers_.constant(0))
    return;
  grid::Region suspects = body_.region & allowedSizes();
  const std::optional<std::vector<Affine>> affine = ifAllAffine(affineIndices(position));
  if (affine)
    suspects = suspects - unit.everywhere(grid.domain).preimage(unit.at(*affine));
  if (suspects.empty())
    return;
  const grid::Finding finding =
      affine && Integers::known(body_.guard) != nullptr
          ? grid::Finding{suspects.firstPoint()}
          : grid::findPoint(unit, suspects,
                            body_.publics.formula(integers_.both(body_.guard, strays)));
  if (finding.gaveUp)
    reject(where, "cannot show that this read stays inside the grid",
           "clamp each index with min and max");
  if (!finding.point)
    return;
  if (loopBody() != nullptr)
    throw CannotRoll{fmt::format("it may read outside the grid '{}'", grid.name)};
  std::string target = grid.name;
  for (const Value *index : position)
    target += fmt::format("[{}]", valueAt(index, *finding.point));
  reject(
      where,
      fmt::format("{} reads {}, which is outside the grid{}",
                  slot_ == nullptr ? "this" : unit.describe(unit.grids[slot_->top], *finding.point),
                  target, unit.describeSizes(*finding.point)),
      slot_ == nullptr
          ? "read a position within the grid's bounds, or guard the read with 'if'"
          : "give such positions a slot of their own with 'when', or guard the read with 'if'");
}

Value *Lowerer::contains(const PublicPart &part, const Values &position) {
  const size_t sizes = context_.unit.sizes.size();
  Value *inSome = integers_.constant(0);
  for (const plan::Piece &piece : part.pieces) {
    Value *inThis = integers_.constant(-1);
    for (const Affine &constraint : piece) {
      Value *sum = body_.valueOf(constraint.substitute(context_.unit.at({})));
      for (size_t i = 0; i < position.size(); ++i)
        if (const int64_t factor = constraint.coefficient(sizes + i); factor != 0)
          sum = integers_.apply(
              Op::Add, sum, integers_.apply(Op::Multiply, position[i], integers_.constant(factor)));
      inThis = integers_.both(inThis, integers_.less(integers_.constant(-1), sum));
    }
    inSome = integers_.apply(Op::BitOr, inSome, inThis);
  }
  return inSome;
}

Values Lowerer::readWires(size_t grid, std::span<const size_t> cells, const Values &position,
                          frontend::SourceRange where, size_t firstPart) {
  const auto readIn = [&](const PublicPart *part) {
    Values values;
    for (const size_t cell : cells)
      values.push_back(part != nullptr && part->values[cell] != nullptr
                           ? body_.copyPublic(part->values[cell], position)
                           : readStored(context_.unit.grids[grid].wires[cell], position, where));
    return values;
  };
  const std::vector<PublicPart> &parts = context_.publicParts[grid];
  const std::optional<std::vector<Affine>> affine = ifAllAffine(affineIndices(position));
  bool never = false;
  const llvm::SaveAndRestore maySplit(slot_ == nullptr ? never : slot_->maySplit,
                                      slot_ != nullptr && slot_->maySplit &&
                                          slot_->splitsAtPublicParts);
  for (size_t next = firstPart; next < parts.size(); ++next) {
    const PublicPart &part = parts[next];
    if (llvm::none_of(cells, [&](size_t cell) { return part.values[cell] != nullptr; }))
      continue;
    if (affine && !isAllKnown(position)) {
      const grid::Region holds = body_.region & part.region.preimage(context_.unit.at(*affine));
      if (holds.empty())
        continue;
      if ((body_.region - holds).empty())
        return readIn(&part);
      if (slot_ != nullptr && slot_->maySplit)
        throw Split{holds};
    }
    Values inside;
    Values elsewhere;
    Value *isInside = branch(
        contains(part, position), [&] { inside = readIn(&part); },
        [&] { elsewhere = readWires(grid, cells, position, where, next + 1); });
    if (inside.empty() || elsewhere.empty())
      return inside.empty() ? elsewhere : inside;
    for (size_t i = 0; i < inside.size(); ++i)
      inside[i] = integers_.select(isInside, inside[i], elsewhere[i]);
    return inside;
  }
  return readIn(nullptr);
}

Value *Lowerer::readStored(size_t store, Values position, frontend::SourceRange where) {
  if (slot_ == nullptr)
    return body_.read(store, position);
  if (LoopBody *loop = loopBody())
    return loop->readWire(store, position);
  const grid::Unit &unit = context_.unit;
  const size_t writer = unit.stores[store].grid;
  const std::vector<std::optional<Affine>> affine = affineIndices(position);
  const bool isGuarded = Integers::known(body_.guard) == nullptr;
  if (!unit.grids[writer].isLoop) {
    grid::Region readers = body_.region;
    for (size_t i = 0; i < affine.size() && isGuarded; ++i)
      if (affine[i])
        readers = readers.within(*affine[i], unit.stores[store].layout.shape[i]);
    if (!isGuarded || !readers.empty())
      slot_->dependences.push_back(
          {store, readers, affine, where,
           isGuarded ? std::optional(body_.publics.formula(body_.guard)) : std::nullopt});
  }
  // Where the read does not count it may point at a later slice, or at one that is gone.
  if (isGuarded && (writer == slot_->top || unit.grids[writer].isLoop)) {
    const size_t moved = (llvm::find(affine, std::nullopt) - affine.begin()) % affine.size();
    position[moved] =
        integers_.select(body_.guard, position[moved], integers_.constant(plan::kNowhere));
  }
  return body_.read(store, position);
}

} // namespace wavegate::lowering
