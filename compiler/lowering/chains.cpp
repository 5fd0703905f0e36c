// A grid that is a running total, or whose wire is a long row, is run as the loop that it stands
// for. The grid itself is lowered all the same, for what that checks, and is then dropped since
// nothing reads it.
#include "compiler/lowering/chains.h"

#include "compiler/analysis/schedule_search.h"
#include "compiler/lowering/loop_nest.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {
namespace {

/// A sum of sizes and small constants.
std::optional<plan::Affine> ofSizes(const Expr &expr) {
  constexpr unsigned kBits = 48;
  if (expr.kind == Expr::Kind::Size)
    return expr.size;
  if (expr.kind == Expr::Kind::Constant && expr.value.isSignedIntN(kBits))
    return expr.value.getSExtValue();
  if (expr.kind != Expr::Kind::Operation ||
      (expr.op != frontend::Op::Add && expr.op != frontend::Op::Subtract))
    return std::nullopt;
  const std::optional<plan::Affine> left = ofSizes(expr.operands[0]);
  const std::optional<plan::Affine> right = ofSizes(expr.operands[1]);
  if (!left || !right)
    return std::nullopt;
  return expr.op == frontend::Op::Add ? *left + *right : *left - *right;
}

/// Whether all reads of a grid outside its own slots are at its last position.
class EndReads {
public:
  EndReads(const frontend::Function &function, uint32_t grid) : function_(function), grid_(grid) {}

  [[nodiscard]] bool holdsIn(const Expr &expr) const {
    if (expr.kind == Expr::Kind::GridRead && expr.grid == grid_)
      return ofSizes(expr.operands[0]) == function_.grids[grid_].dimensions[0].high;
    return llvm::all_of(expr.operands, [&](const Expr &part) { return holdsIn(part); });
  }

  [[nodiscard]] bool holdsIn(const Stmt &stmt) const {
    const auto holds = [&](const auto &part) { return holdsIn(part); };
    if (stmt.kind != Stmt::Kind::Grid)
      return llvm::all_of(stmt.exprs, holds) && llvm::all_of(stmt.body, holds);
    return stmt.number == grid_ ||
           llvm::all_of(function_.grids[stmt.number].slots, [&](const frontend::Slot &slot) {
             return holdsIn(slot.body) && (!slot.when || holdsIn(*slot.when));
           });
  }

private:
  const frontend::Function &function_;
  uint32_t grid_;
};

} // namespace

Values runChain(Lowerer &entry, uint32_t number) {
  constexpr int64_t kLeastSlots = 256;
  constexpr size_t kLeastRowCells = 128;
  Frame &frame = entry.frame();
  const frontend::Grid &source = frame.function->grids[number];
  const grid::Unit &unit = entry.context().unit;
  const grid::Grid &grid = unit.grids[frame.grids[number]];
  const std::vector<const grid::Dependence *> reads =
      grid::readsOf(unit, frame.grids[number], true);
  const auto isOfPrevious = [&](const grid::Dependence *read) {
    return !read->guard && read->position[0] == unit.index(0) - 1;
  };
  const bool isEager = entry.context().rolling == frontend::Rolling::Always;
  const bool hasRows = grid.wires.size() >= (isEager ? 3 : kLeastRowCells);
  if (grid.domain.size() != 1 || entry.context().probe != nullptr || !entry.nestsMayRoll() ||
      !grid.domain[0].low.isConstant() ||
      !(entry.body().region & entry.context().allowed)
           .where(grid.domain[0].low - grid.domain[0].high - 1)
           .empty() ||
      unit.nestOf(frame.grids[number]).size() > 1 ||
      entry.body().region.maximum(grid.domain[0].high - grid.domain[0].low) <
          (hasRows ? 2 : kLeastSlots) ||
      reads.empty() || !llvm::all_of(reads, isOfPrevious) ||
      !EndReads(*frame.function, number).holdsIn(frame.function->body))
    return {};
  Body &body = entry.body();

  const uint32_t previous = frame.variables.size();
  const auto remove = llvm::make_scope_exit(
      [&] { frame.variables.erase(frame.variables.begin() + previous, frame.variables.end()); });
  const auto runSlot = [&](Lowerer &lowerer) {
    lowerer.runSlot(number);
    const std::vector<Place> &variables = lowerer.frame().variables;
    for (const auto [i, wire] : llvm::enumerate(source.wires))
      lowerer.memory().copy(Place(variables[previous + i]), Place(variables[wire]));
  };
  const auto pass = [&](Lowerer &inside, Value * /*number*/) {
    inside.slot()->isRepeat = true;
    inside.frame().chain = {number, previous};
    runSlot(inside);
  };
  Loop loop{body.valueOf(grid.domain[0].low + 1), body.valueOf(grid.domain[0].high), grid.where,
            &source, pass};
  loop.mustFold = !hasRows;
  for (const uint32_t wire : source.wires) {
    const frontend::Variable &variable = frame.function->variables[wire];
    loop.carried.push_back(frame.variables.size());
    frame.variables.push_back(entry.memory().declare(variable.type, &variable));
  }
  {
    const llvm::SaveAndRestore chain(frame.chain, std::optional(std::pair(number, previous)));
    const llvm::SaveAndRestore start(frame.chainStart, body.valueOf(grid.domain[0].low));
    runSlot(entry);
  }
  Values last;
  if (!rollNest(entry, loop, 2))
    return last;
  for (const Place &wire : std::span(frame.variables).subspan(previous, source.wires.size()))
    for (int64_t cell = 0; cell < wire.type->cells; ++cell)
      last.push_back(entry.integers().builder().CreateFreeze(entry.memory().load(wire, cell)));
  return last;
}

} // namespace wavegate::lowering
