#include "compiler/lowering/rolled_loop.h"

#include "compiler/lowering/grid_builder.h"
#include "compiler/lowering/loop_roles.h"
#include "compiler/lowering/tree.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {
namespace {

using frontend::Op;
using plan::Affine;
using Kind = CellRole::Kind;

struct CarriedCell {
  uint32_t variable;
  int64_t cell;
  const Type *type;
  Value *start;
  CellRole role;
};

bool isExtreme(const CarriedCell &cell) {
  return cell.role.op == Op::Min || cell.role.op == Op::Max;
}

class LoopRoller {
public:
  LoopRoller(Lowerer &slot, const Loop &loop, const Affine &low, const Affine &high)
      : slot_(slot), loop_(loop), unit_(slot.context().unit),
        owner_(unit_.grids[slot.slot()->grid]), ordinal_(slot.context().rolledLoops++), low_(low),
        high_(high), pass_(unit_.index(owner_.domain.size())),
        lastPass_(slot.body().region.maximum(high - low)),
        name_(
            fmt::format("{}.loop{}", owner_.name, slot.context().diagnostics.lineOf(loop.where))) {
    for (const uint32_t variable : loop.carried) {
      const Place &place = slot.frame().variables[variable];
      for (int64_t cell = 0; cell < place.type->cells; ++cell)
        cells_.push_back(
            {variable, cell, &place.type->cellType(cell), slot.memory().load(place, cell)});
    }
  }

  bool run() {
    if (!tryOut())
      return false;
    const bool isSerial = slot_.context().advice.serial.contains(loop_.source) ||
                          llvm::any_of(cells_, [](const CarriedCell &cell) {
                            return cell.role.kind == Kind::Sequential;
                          });
    if (isSerial && (high_ - low_).isConstant() && lastPass_ < kMaxFixedSerialPasses)
      return false;
    for (size_t i = 0; i < cells_.size(); ++i)
      if (cells_[i].role.kind == Kind::Reduced || cells_[i].role.kind == Kind::Sequential)
        stored_.push_back(i);
    const Values results = isSerial ? runSerial() : runTerms();
    keepOverwritten();
    for (size_t k = 0; k < stored_.size(); ++k)
      assign(cells_[stored_[k]], results[k]);
    return true;
  }

private:
  void assign(const CarriedCell &cell, Value *value) {
    slot_.memory().store(slot_.frame().variables[cell.variable], cell.cell, value);
  }

  [[nodiscard]] std::string nameOf(size_t number) const {
    const std::vector<frontend::Variable> &variables = slot_.frame().function->variables;
    const CarriedCell &cell = cells_[number];
    const std::string name =
        cell.variable < variables.size() ? variables[cell.variable].name.text : "result";
    return cell.cell == 0 ? name : fmt::format("{}.{}", name, cell.cell);
  }

  /// One that follows the sizes where it can, so that a small run of a large plan stays small.
  [[nodiscard]] Affine lastPassAnywhere() const {
    const Affine length = high_ - low_;
    std::vector<Affine> corner;
    corner.reserve(owner_.domain.size());
    for (const plan::Bounds &bounds : owner_.domain)
      corner.push_back(length.coefficient(unit_.sizes.size() + corner.size()) > 0 ? bounds.high
                                                                                  : bounds.low);
    const Affine most = length.substitute(unit_.at(corner));
    return unit_.everywhere().maximum(most) <= 2 * lastPass_ ? most : lastPass_;
  }

  [[nodiscard]] GridBuilder makeGrid() const {
    std::vector<std::string> indices = owner_.indices;
    std::vector<plan::Bounds> domain = owner_.domain;
    indices.emplace_back("pass");
    domain.push_back({0, lastPassAnywhere()});
    return {slot_, name_, loop_.where, indices, domain};
  }

  [[nodiscard]] grid::Region allPasses(const GridBuilder &builder) const {
    return builder.positions().where(high_ - low_ - pass_);
  }

  [[nodiscard]] std::vector<Affine> positionOf(const Affine &pass) const {
    std::vector<Affine> position = ownIndices(unit_, owner_.domain.size());
    position.push_back(pass);
    return position;
  }

  static Value *startIn(Lowerer &inside, const CarriedCell &cell) {
    return inside.slot()->captures->scalar(cell.start, inside.body());
  }

  /// Runs the body on fresh variables, and returns what it leaves in the cells.
  Values runPass(Lowerer &inside, const Affine &number, const Values &before) const {
    std::vector<Place> &variables = inside.frame().variables;
    for (const uint32_t variable : llvm::concat<const uint32_t>(loop_.carried, loop_.local))
      variables[variable] = inside.memory().create(variables[variable].type);
    for (size_t i = 0; i < cells_.size(); ++i)
      inside.memory().store(variables[cells_[i].variable], cells_[i].cell, before[i]);
    if (&inside != &slot_)
      inside.body().guard = inside.body().copyPublic(slot_.body().guard);
    loop_.pass(inside, inside.body().valueOf(number));
    Values after;
    for (const CarriedCell &cell : cells_)
      after.push_back(inside.memory().load(variables[cell.variable], cell.cell));
    return after;
  }

  /// Runs a pass in which the stored cells start with these values, and stores them.
  void runStoredPass(Lowerer &inside, const Affine &number, const Values &stored,
                     const grid::Grid &grid) const {
    Values before;
    for (const CarriedCell &cell : cells_)
      before.push_back(cell.role.kind == Kind::Unchanged ? startIn(inside, cell)
                                                         : inside.integers().constant(0));
    for (size_t k = 0; k < stored_.size(); ++k)
      before[stored_[k]] = stored[k];
    const Values after = runPass(inside, number, before);
    for (size_t k = 0; k < stored_.size(); ++k)
      inside.body().write(grid.wires[k], after[stored_[k]], {});
  }

  /// A term that is taken away is negative, whatever the variable.
  void addStoredWires(GridBuilder &builder) const {
    for (const size_t i : stored_)
      builder.addWire(nameOf(i), cells_[i].type->bits,
                      cells_[i].type->isSigned ||
                          (cells_[i].role.subtracts && !builder.grid().isSerial));
  }

  bool tryOut() {
    GridBuilder trial = makeGrid();
    trial.setting().isTrial = true;
    uint64_t startsPublic = 0;
    for (size_t i = 0; i < cells_.size(); ++i) {
      trial.addWire(nameOf(i), cells_[i].type->bits, cells_[i].type->isSigned);
      startsPublic |= uint64_t{slot_.body().publics.isPublic(cells_[i].start)} << i;
    }
    try {
      trial.addClasses(allPasses(trial), [&](Lowerer &inside) {
        const std::vector<size_t> &wires = trial.grid().wires;
        writeAll(
            inside, wires,
            runPass(inside, low_ + pass_, readAll(inside, wires, positionOf(pass_), loop_.where)));
        return "";
      });
    } catch (const CannotRoll &) {
      return false;
    }
    const std::optional<std::vector<CellRole>> roles = findRoles(unit_, trial.grid(), startsPublic);
    discard(unit_, trial.grid());
    for (size_t i = 0; roles && i < cells_.size(); ++i)
      cells_[i].role = (*roles)[i];
    return roles.has_value();
  }

  Values runSerial() {
    GridBuilder builder = makeGrid();
    grid::Grid &grid = builder.grid();
    grid.isSerial = true;
    addStoredWires(builder);
    builder.addClasses(allPasses(builder), [&](Lowerer &inside) {
      const bool isFirst = inside.isIn(builder.positions().where(0 - pass_));
      Values before;
      if (!isFirst)
        before = readAll(inside, grid.wires, positionOf(pass_ - 1), loop_.where);
      for (size_t k = 0; isFirst && k < stored_.size(); ++k)
        before.push_back(startIn(inside, cells_[stored_[k]]));
      runStoredPass(inside, low_ + pass_, before, grid);
      return isFirst ? "first" : "next";
    });
    builder.launch();
    return readAll(slot_, grid.wires, positionOf(high_ - low_), loop_.where);
  }

  /// With which a pass gives its term alone.
  static Value *identityOf(Lowerer &inside, const CarriedCell &cell) {
    const Type &type = *cell.type;
    Integers &integers = inside.integers();
    if (!isExtreme(cell))
      return integers.wrap(integers.constant(cell.role.op == Op::BitAnd ? -1 : 0), type.bits,
                           type.isSigned);
    // Where it may be the term, the far end of the type would widen the whole tree.
    if (cell.role.isConditional)
      return startIn(inside, cell);
    const llvm::APInt least =
        type.isSigned ? llvm::APInt::getSignedMinValue(type.bits) : llvm::APInt(type.bits, 0);
    return integers.wrap(integers.builder().getInt(cell.role.op == Op::Max ? least : ~least),
                         type.bits, type.isSigned);
  }

  /// Keeps the passes that can change the result, and the first, so that every tree has a leaf.
  /// They are numbered from the end that is kept. Returns the loop's number in each.
  Affine dropUselessPasses(grid::Region &passes) const {
    const auto advice = slot_.context().advice.usefulPasses.find(ordinal_);
    if (advice == slot_.context().advice.usefulPasses.end())
      return low_ + pass_;
    const auto slope = [&](const Affine &condition) {
      return condition.coefficient(*pass_.soleVariable());
    };
    const bool backwards = llvm::none_of(
        advice->second, [&](const Affine &condition) { return slope(condition) < 0; });
    grid::Region useful = passes.where(pass_ - 1);
    for (const Affine &given : advice->second) {
      const Affine condition =
          backwards ? given.substitute(unit_.at(positionOf(high_ - low_ - pass_))) : given;
      if (slope(condition) <= 0)
        useful = useful.where(condition);
    }
    passes = passes.where(0 - pass_) | useful;
    return backwards ? high_ - pass_ : low_ + pass_;
  }

  Values runTerms() {
    GridBuilder builder = makeGrid();
    grid::Grid &grid = builder.grid();
    addStoredWires(builder);
    for (const size_t i : stored_)
      if (isExtreme(cells_[i]))
        grid.terms = {loop_.source, ordinal_, stored_.size() == 1 ? cells_[i].start : nullptr,
                      cells_[i].role.op == Op::Max};
    grid::Region passes = allPasses(builder);
    const Affine number = dropUselessPasses(passes);
    builder.addClasses(passes, [&](Lowerer &inside) {
      Values identities;
      for (const size_t i : stored_)
        identities.push_back(identityOf(inside, cells_[i]));
      runStoredPass(inside, number, identities, grid);
      for (const size_t i : stored_)
        for (grid::Narrowing &narrowing : inside.body().narrowings)
          narrowing.isSigned |=
              cells_[i].role.subtracts && !grid.terms && narrowing.bits == cells_[i].type->bits;
      return "term";
    });
    builder.launch();
    return stored_.empty() ? Values() : combineTerms(grid, passes);
  }

  /// The terms of each cell, joined by `op` or else by the cell's own.
  Values fold(const grid::Grid &terms, const grid::Region &passes, std::optional<Op> op = {}) {
    const auto leaf = [&](Lowerer &node, const Affine &pass) {
      return readAll(node, terms.wires, positionOf(pass), loop_.where);
    };
    const auto combine = [&](Lowerer &node, const Values &left, const Values &right,
                             unsigned /*height*/) {
      Values both;
      for (size_t k = 0; k < stored_.size(); ++k)
        both.push_back(
            node.integers().apply(op.value_or(cells_[stored_[k]].role.op), left[k], right[k]));
      return both;
    };
    Tree tree{terms.name, loop_.where, owner_.indices, owner_.domain, passes, {}, leaf, combine};
    for (const size_t i : stored_)
      tree.cells.emplace_back(nameOf(i), cells_[i].type->bits + 1);
    return readAll(slot_, grow(slot_, tree), positionOf(0), loop_.where);
  }

  Values combineTerms(const grid::Grid &terms, const grid::Region &passes) {
    Integers &integers = slot_.integers();
    Values results = fold(terms, passes);
    const auto isSum = [&](size_t cell) { return cells_[cell].role.op == Op::Add; };
    if (slot_.context().probe != nullptr && llvm::any_of(stored_, isSum)) {
      const Values least = fold(terms, passes, Op::Min);
      const Values greatest = fold(terms, passes, Op::Max);
      for (size_t k = 0; k < stored_.size(); ++k)
        if (isSum(stored_[k]))
          results[k] = boundSum(integers, results[k], slot_.body().valueOf(high_ - low_ + 1),
                                least[k], greatest[k]);
    }
    for (size_t k = 0; k < stored_.size(); ++k)
      results[k] = integers.apply(cells_[stored_[k]].role.op, cells_[stored_[k]].start, results[k]);
    for (size_t k = 0; k < stored_.size(); ++k)
      results[k] = slot_.narrow(results[k], *cells_[stored_[k]].type, loop_.where);
    return results;
  }

  /// Runs the last pass once more, in the slot itself. That costs nothing unless the cells are
  /// used.
  void keepOverwritten() {
    const auto isOverwritten = [](const CarriedCell &cell) {
      return cell.role.kind == Kind::Overwritten;
    };
    if (llvm::none_of(cells_, isOverwritten))
      return;
    Values starts;
    for (const CarriedCell &cell : cells_)
      starts.push_back(cell.start);
    Values last;
    {
      const llvm::SaveAndRestore variables(slot_.frame().variables);
      const llvm::SaveAndRestore maySplit(slot_.slot()->maySplit, false);
      const llvm::SaveAndRestore isRepeat(slot_.slot()->isRepeat, true);
      last = runPass(slot_, high_, starts);
    }
    for (size_t i = 0; i < cells_.size(); ++i)
      if (isOverwritten(cells_[i]))
        assign(cells_[i], last[i]);
  }

  Lowerer &slot_;
  const Loop &loop_;
  grid::Unit &unit_;
  const grid::Grid &owner_;
  size_t ordinal_;
  Affine low_;
  Affine high_;
  Affine pass_;
  int64_t lastPass_;
  std::string name_;
  std::vector<CarriedCell> cells_;
  std::vector<size_t> stored_; // The cells that the loop's grid has wires for.
};

} // namespace

bool roll(Lowerer &slot, const Loop &loop) {
  int64_t cells = 0;
  for (const uint32_t variable : loop.carried)
    cells += slot.frame().variables[variable].type->cells;
  const plan::Interval numbers{slot.body().publics.range(loop.low).low,
                               slot.body().publics.range(loop.high).high};
  if (std::cmp_greater(cells, kMaxCarriedCells) || numbers.empty() || slot.slot()->isTrial ||
      static_cast<uint64_t>(numbers.high) - numbers.low < kMaxVaryingPasses)
    return false;
  const std::optional<Affine> low = slot.affineOf(loop.low);
  const std::optional<Affine> high = slot.affineOf(loop.high);
  if (!low || !high)
    return false;
  const Affine length = *high - *low;
  const plan::Interval lengths = slot.body().region.range(length);
  if (lengths.high < (lengths.low == lengths.high ? kMaxFixedPasses : kMaxVaryingPasses))
    return false;
  bool rolled = false;
  Integers &integers = slot.integers();
  slot.branch(
      integers.less(slot.body().valueOf(length), integers.constant(0)), [] {},
      [&] { rolled = LoopRoller(slot, loop, *low, *high).run(); });
  return rolled;
}

} // namespace wavegate::lowering
