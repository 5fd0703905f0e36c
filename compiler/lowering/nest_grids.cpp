// The grid of a map or a recurrence. Where that spans several loops of one body and the code
// between them, a further index counts those parts, so that each loop's passes can run at once.
// Loops whose passes wait for one another anyway lie end to end along one index instead.
#include "compiler/lowering/nest_grids.h"

#include "compiler/analysis/schedule_search.h"
#include "compiler/lowering/copier.h"
#include "compiler/lowering/tree.h"

namespace wavegate::lowering {
namespace {

using plan::Affine;

constexpr size_t kMaxClassAttempts = 512;

class GroupBuilder {
public:
  GroupBuilder(Lowerer &entry, const EquationGroup &group)
      : entry_(entry), unit_(entry.context().unit), group_(group),
        deepest_(group.equations[0]->body) {
    for (const Equation *each : group.equations) {
      hasOneBody_ &= each->body == group.equations[0]->body;
      deepest_ = each->body->depth() > deepest_->depth() ? each->body : deepest_;
    }
  }

  void run() {
    const LoopBody *root = deepest_;
    while (root->parent != nullptr)
      root = root->parent;
    chooseIndices();
    lay(*root, {});
    grid::Region all = unit_.everywhere().where(-1);
    for (const Equation *each : group_.equations)
      if (const grid::Region &region = regions_.emplace_back(regionOf(*each));
          !all.contains(region))
        all = (all | region).merged();
    GridBuilder builder(entry_, "loop." + group_.equations[0]->name, deepest_->where, indices_,
                        boxAround(unit_, all, dimensions()));
    for (Equation *each : group_.equations)
      each->store =
          addVariableWire(builder, entry_.context(), each->name, each->range(), each->parties);
    size_t attempts = 0;
    builder.addClasses(all, [&](Lowerer &slot) {
      if (++attempts > kMaxClassAttempts)
        throw CannotRoll{"its passes are of too many kinds", deepest_};
      computeAll(slot);
      return "pass";
    });
    grid::Grid &grid = builder.grid();
    grid.isOfProgram =
        group_.kind == EquationGroup::Kind::Recurrence && hasOneBody_ &&
        llvm::all_of(regions_, [&](const grid::Region &each) { return each.contains(all); });
    if (grid.isOfProgram)
      addBorders(grid, all);
    std::vector<grid::Witness> witnesses;
    std::optional<std::vector<int64_t>> schedule =
        grid::findSchedule(unit_, grid, grid::readsOf(unit_, builder.number(), true), witnesses);
    if (!schedule) {
      discard(unit_, grid);
      throw CannotRoll{"no wavefront can order its passes", deepest_};
    }
    grid.schedule = std::move(*schedule);
    builder.launch();
  }

private:
  /// A read that gives a wire at a fixed offset in some classes, and a public value in others.
  struct Border {
    std::optional<size_t> store;
    std::vector<Affine> offsets;
    std::vector<std::pair<grid::Region, std::optional<Affine>>> publics;
  };

  [[nodiscard]] size_t dimensions() const { return indices_.size(); }

  /// The loops of a body that the group has code in, by phase, each with the values of its index.
  [[nodiscard]] std::map<unsigned, std::pair<const LoopBody *, plan::Interval>>
  loopsIn(const LoopBody &body) const {
    std::map<unsigned, std::pair<const LoopBody *, plan::Interval>> loops;
    for (const Equation *each : group_.equations) {
      const LoopBody *loop = each->body;
      if (loop == &body || !encloses(&body, loop))
        continue;
      while (loop->parent != &body)
        loop = loop->parent;
      auto &[known, values] = loops[loop->phase];
      known = loop;
      values = values.hull(each->region.range(unit_.index(body.depth())));
    }
    return loops;
  }

  /// Whether some pass of a loop reads an earlier one of the same run.
  [[nodiscard]] bool isSerial(const LoopBody &loop) const {
    bool found = false;
    for (const Equation *each : group_.equations) {
      if (!encloses(&loop, each->body))
        continue;
      LoopBody &body = *each->body;
      body.walk(each->value, [&](Value *value) {
        const Placeholder *read = body.placeholderOf(value);
        if (read == nullptr || read->equation == nullptr || !encloses(&loop, read->equation->body))
          return true;
        size_t same = 0;
        while (same < loop.depth() &&
               body.publics.affine(read->position[same]) == unit_.index(same))
          ++same;
        found |= same >= loop.parent->depth() && same < loop.depth();
        return true;
      });
    }
    return found;
  }

  /// Settles before which of the loops' indices one stands that counts parts.
  void chooseIndices() {
    std::set<size_t> wanted;
    for (const Equation *each : group_.equations) {
      for (const LoopBody *loop = each->body; !hasOneBody_ && loop->parent != nullptr;
           loop = loop->parent) {
        const auto isBeside = [&](const Equation *other) {
          return encloses(loop->parent, other->body) && !encloses(loop, other->body);
        };
        if (!wanted.contains(loop->parent->depth()) && llvm::any_of(group_.equations, isBeside) &&
            wanted.size() + deepest_->depth() < grid::kRegionIndices && !isSerial(*loop))
          wanted.insert(loop->parent->depth());
      }
    }
    for (const std::string &name : deepest_->indexNames) {
      if (wanted.contains(axes_.size()))
        indices_.emplace_back("part");
      axes_.push_back(indices_.size());
      indices_.push_back(name);
    }
    // The code around the outermost loop has no index, but a grid needs one.
    if (indices_.empty())
      indices_.emplace_back("once");
  }

  /// Gives the equations in and below a body their addresses, which begin with `outer`.
  void lay(const LoopBody &body, const std::vector<Affine> &outer) {
    const auto loops = loopsIn(body);
    const bool countsParts = !loops.empty() && axes_[body.depth()] > outer.size();
    std::map<unsigned, int64_t> columns; // Of the body's own code, by the first phase in each.
    for (const auto &[phase, loop] : loops) {
      const auto &[inner, values] = loop;
      if (columns.empty())
        columns[0] = countsParts ? 0 : values.low - 1;
      const int64_t before = columns.rbegin()->second;
      std::vector<Affine> address = outer;
      if (countsParts)
        address.emplace_back(before + 1);
      address.push_back(unit_.index(body.depth()) + (countsParts ? 0 : before + 1 - values.low));
      for (size_t i = body.depth() + 1; i < inner->depth(); ++i) {
        address.resize(axes_[i]);
        address.push_back(unit_.index(i));
      }
      columns[phase + 1] = before + (countsParts ? 1 : values.count()) + 1;
      lay(*inner, address);
    }
    for (Equation *each : group_.equations) {
      if (each->body != &body)
        continue;
      each->address = outer;
      if (!columns.empty())
        each->address.emplace_back(std::prev(columns.upper_bound(each->phase))->second);
      each->address.resize(dimensions());
    }
  }

  /// The position in its body of an equation that a slot computes.
  [[nodiscard]] std::vector<Affine> passOf(const Equation &equation) const {
    std::vector<Affine> position;
    for (const size_t axis : std::span(axes_).first(equation.body->depth()))
      position.push_back(unit_.index(axis) - equation.address[axis].constant());
    return position;
  }

  [[nodiscard]] grid::Region regionOf(const Equation &equation) const {
    if (hasOneBody_)
      return equation.region;
    grid::Region region = equation.region.preimage(unit_.at(passOf(equation)));
    for (size_t i = 0; i < grid::kRegionIndices; ++i)
      if (const Affine place = i < dimensions() ? equation.address[i] : 0; place.isConstant())
        region = region.within(unit_.index(i), {place, place});
    return region;
  }

  std::optional<Values> findHere(Lowerer &slot, const Equation &equation,
                                 const Values &position) const {
    if (!llvm::is_contained(group_.equations, &equation))
      return std::nullopt;
    Body &body = slot.body();
    grid::Region here = body.region;
    for (size_t i = 0; i < dimensions(); ++i) {
      const std::optional<Affine> index =
          body.publics.affine(body.valueAt(equation.address[i], position));
      if (!index || ((*index - unit_.index(i)).isConstant() && *index != unit_.index(i)))
        return std::nullopt;
      if (*index != unit_.index(i))
        here = here.within(unit_.index(i), {*index, *index});
    }
    if (!here.contains(body.region) && !slot.isIn(here))
      return std::nullopt;
    return body.valuesOf(passOf(equation));
  }

  void computeAll(Lowerer &slot) {
    Body &body = slot.body();
    std::vector<const Equation *> here;
    for (const auto [equation, region] : llvm::zip_equal(group_.equations, regions_))
      if (region.contains(body.region) || slot.isIn(region))
        here.push_back(equation);
    Copier copier(slot, [&](const Equation &equation, const Values &position) {
      return findHere(slot, equation, position);
    });
    for (const Equation *each : here)
      body.write(*each->store, copier.compute(*each, body.valuesOf(passOf(*each))), {});
    if (hasOneBody_ && group_.kind == EquationGroup::Kind::Recurrence)
      for (const auto &[read, value] : copier.readsAt(*here[0], body.indices(dimensions())))
        noteRead(slot, borders_[read], value);
  }

  void noteRead(Lowerer &slot, Border &border, Value *value) const {
    Body &body = slot.body();
    if (body.publics.isPublic(value)) {
      std::optional<grid::Region> part;
      border.publics.emplace_back(body.region, body.publics.affineIn(value, body.region, part));
      return;
    }
    while (llvm::isa<llvm::CastInst>(value))
      value = llvm::cast<llvm::CastInst>(value)->getOperand(0);
    const grid::Role *read = unit_.roleOf(value, grid::Role::Kind::Read);
    if (read == nullptr || unit_.stores[read->number].kind != grid::Store::Kind::Wire ||
        unit_.stores[read->number].grid != slot.slot()->grid)
      return;
    std::vector<Affine> offsets;
    for (const std::optional<Affine> &index :
         body.publics.position(*llvm::cast<llvm::CallInst>(value)))
      offsets.push_back(index.value_or(0) - unit_.index(offsets.size()));
    if (llvm::all_of(offsets, std::mem_fn(&Affine::isConstant)))
      border = {read->number, std::move(offsets), std::move(border.publics)};
  }

  /// Names the positions beside the passes at which a wire is public, as a grid's own border is.
  /// The classes have those values already; difference form needs to know where they stand.
  void addBorders(grid::Grid &grid, const grid::Region &computed) {
    grid::Region all = computed;
    std::multimap<double, grid::PublicWire, std::greater<>> bySize;
    for (const Border &border : llvm::make_second_range(borders_)) {
      if (!border.store)
        continue;
      std::vector<Affine> reader = ownIndices(unit_, dimensions());
      for (size_t i = 0; i < reader.size(); ++i)
        reader[i] = reader[i] - border.offsets[i];
      const std::vector<Affine> variables = unit_.at(reader);
      for (const auto &[readers, value] : border.publics)
        if (const grid::Region beside = readers.preimage(variables) - computed; !beside.empty())
          bySize.insert({unit_.estimateSlots(beside, dimensions()),
                         {*border.store, beside, value ? value->substitute(variables) : value}});
    }
    // The proof compares the values as they are written, so equal ones are written alike.
    for (const grid::PublicWire &wire : llvm::make_second_range(bySize)) {
      const auto same = llvm::find_if(grid.publicWires, [&](const grid::PublicWire &other) {
        return other.store == wire.store && other.value && wire.value &&
               wire.region.range(*other.value - *wire.value) == plan::Interval{0, 0};
      });
      if (same == grid.publicWires.end())
        grid.publicWires.push_back(wire);
      else
        same->region = (same->region | wire.region).merged();
      all = all | wire.region;
    }
    grid.domain = boxAround(unit_, all, dimensions());
    for (const size_t wire : grid.wires) {
      unit_.stores[wire].layout.shape = grid.domain;
      // A position that no pass writes counts as a border of which nothing is known.
      grid::Region gaps = unit_.everywhere(grid.domain) - computed;
      for (const grid::PublicWire &border : grid.publicWires)
        gaps = border.store == wire ? gaps - border.region : gaps;
      if (!gaps.empty())
        grid.publicWires.push_back({wire, gaps.merged(), std::nullopt});
    }
  }

  Lowerer &entry_;
  grid::Unit &unit_;
  const EquationGroup &group_;
  const LoopBody *deepest_;
  bool hasOneBody_ = true;
  std::vector<std::string> indices_;
  std::vector<size_t> axes_;          // For each index of the loops, that of the grid.
  std::vector<grid::Region> regions_; // Of each equation, in the grid.
  llvm::MapVector<const Value *, Border> borders_;
};

} // namespace

void buildGrid(Lowerer &entry, const EquationGroup &group) { GroupBuilder(entry, group).run(); }

std::vector<plan::Bounds> boxAround(const grid::Unit &unit, const grid::Region &region,
                                    size_t dimensions) {
  std::vector<plan::Bounds> box;
  const size_t sizes = unit.sizes.size();
  std::vector<int64_t> largest;
  largest.reserve(sizes);
  for (const plan::Size &size : unit.sizes)
    largest.push_back(size.max);
  for (size_t i = 0; i < dimensions; ++i) {
    const plan::Interval values = region.empty() ? plan::Interval{} : region.range(unit.index(i));
    plan::Bounds &bounds = box.emplace_back(plan::Bounds{values.low, values.high});
    if (sizes == 0 || values.empty())
      continue;
    const std::vector<Affine> only = unit.at(std::array{unit.index(i)});
    const grid::Region line =
        region.image(std::vector<std::optional<Affine>>(only.begin(), only.end())).hull();
    for (const plan::Piece &piece : line.pieces(grid::Region(only.size()), sizes + 1)) {
      for (const Affine &constraint : piece) {
        const int64_t side = constraint.coefficient(sizes);
        const Affine limit = (constraint - unit.index(0) * side) * -side;
        if (std::abs(side) != 1 || limit.isConstant())
          continue;
        if (limit.evaluate(largest) == (side > 0 ? values.low : values.high))
          (side > 0 ? bounds.low : bounds.high) = limit;
      }
    }
  }
  return box;
}

size_t addVariableWire(GridBuilder &builder, Context &context, const std::string &name,
                       const llvm::ConstantRange &values, Parties parties,
                       std::optional<size_t> omittedIndex) {
  const size_t store = builder.addWire(name, std::max(grid::magnitudeBits(values), 1U),
                                       !values.isAllNonNegative(), omittedIndex);
  context.unit.stores[store].isOfVariable = true;
  context.partiesOfStores[store] = parties;
  return store;
}

} // namespace wavegate::lowering
