// Tracing a nest: each loop's body is run once, and what it leaves in variables becomes equations.
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/loop_variables.h"
#include "compiler/lowering/nest_array.h"
#include "compiler/lowering/nest_periods.h"
#include "compiler/lowering/selections.h"
#include "compiler/lowering/tree.h"

namespace wavegate::lowering {
namespace {

using frontend::Op;

/// An inner loop of up to this many passes is unrolled, unless that takes more gates than this.
constexpr int64_t kMaxUnrolledInnerPasses = 64;
constexpr double kMaxUnrolledInnerGates = 1 << 14;
/// Its code is copied by recursion.
constexpr size_t kMaxBodyInstructions = 200'000;

const void *keyOf(const Object &object) {
  return object.variable != nullptr ? static_cast<const void *>(object.variable) : object.type;
}

std::string nameOf(const Object &object, int64_t cell) {
  std::string name = object.variable != nullptr ? object.variable->name.text : "value";
  for (const Type *type = object.type; !type->isScalar();) {
    size_t part = 0;
    if (type->kind == Type::Kind::Array) {
      cell %= type->element().cells;
    } else {
      for (; cell >= type->parts[part]->cells; ++part)
        cell -= type->parts[part]->cells;
      name += "." + type->names[part];
    }
    type = type->parts[part];
  }
  return name;
}

/// Turns what one pass leaves in the cells of variables into equations and folds.
class CellResolver {
public:
  CellResolver(Lowerer &outside, LoopBody &body, const Loop &loop)
      : outside_(outside), parent_(*body.parent), body_(body), loop_(loop),
        dimension_(body.depth() - 1), folder_(body, body.passes, {dimension_}) {}

  void add(Carry &carry, const LoopVariables::Carried &use) {
    std::set<int64_t> numbers;
    for (const int64_t cell : llvm::make_first_range(carry.inside.object->cells))
      numbers.insert(cell);
    for (const auto &[cell, start] : carry.starts)
      numbers.insert(cell);
    for (const int64_t cell : numbers) {
      const auto start = carry.starts.find(cell);
      cells_.push_back({&carry, cell, start == carry.starts.end() ? nullptr : start->second,
                        carry.inside.object->cells.lookup(cell), use.isReadAfter});
      if (!use.isReadAgain || cells_.back().end == cells_.back().start)
        cells_.back().end = nullptr;
    }
  }

  void run() {
    if (!loop_.isCall())
      findFolds();
    const grid::Unit &unit = body_.unit;
    std::vector<plan::Affine> previous = ownIndices(unit, body_.depth());
    previous.back() = previous.back() - 1;
    Value *follows = body_.isIn(body_.passes.preimage(unit.at(previous)));
    Value *runs = parent_.isIn(collapse(unit, body_.passes, dimension_));
    Values last = parent_.indices(parent_.depth());
    last.push_back(loop_.high);
    std::vector<std::pair<const Cell *, Value *>> results;
    for (const Selection &selection : selections_)
      addSelection(selection, runs, results);
    for (const Cell &cell : cells_) {
      const Object &object = *cell.carry->inside.object;
      const auto before = [&] { return outside_.memory().load(cell.carry->outside, cell.number); };
      Value *start = body_.integers.constant(0);
      if (cell.accumulation) {
        results.emplace_back(&cell, folder_.total(*cell.accumulation, before(),
                                                  nameOf(object, cell.number), parent_, runs));
      } else if (!cell.isSelected) {
        if (cell.start != nullptr)
          start = body_.lowerer.import(before(), parent_);
        if (cell.end != nullptr) {
          Equation &equation = body_.nest.addEquation(body_, cell.end, nameOf(object, cell.number));
          equation.isCarried = cell.start != nullptr;
          // If no pass reads it, only the last one need compute it.
          equation.isAlwaysCopied = !equation.isCarried && !loop_.isCall();
          start = body_.integers.select(
              follows, body_.refer(equation, body_.valuesOf(previous), follows), start);
          const Type &type = object.type->cellType(cell.number);
          results.emplace_back(&cell, parent_.integers.wrap(parent_.refer(equation, last, runs),
                                                            type.bits, type.isSigned));
        }
      }
      if (cell.start != nullptr)
        body_.placeholders.at(cell.start) = {.kind = Placeholder::Kind::Alias, .value = start};
    }
    const auto assign = [&] {
      for (const auto &[cell, value] : results)
        if (cell->isReadAfter)
          outside_.memory().store(cell->carry->outside, cell->number, value);
    };
    outside_.branch(runs, assign, [] {});
  }

private:
  struct Cell {
    Carry *carry;
    int64_t number;
    Value *start; ///< Null if no pass reads it.
    Value *end;   ///< Null if no pass changes it, or nothing reads that.
    bool isReadAfter;
    std::optional<Accumulation> accumulation;
    bool isSelected = false;

    [[nodiscard]] const Type &type() const { return carry->inside.type->cellType(number); }
  };

  void findFolds() {
    std::vector<LoopScalar> variables;
    Values starts;
    for (Cell &cell : cells_) {
      if (cell.end != nullptr) {
        changed_.push_back(&cell);
        variables.push_back({cell.start, cell.end, &cell.type()});
        starts.push_back(cell.start);
      }
    }
    Carriers carriers(body_, starts);
    selections_ = findSelections(body_, variables, carriers);
    for (const Selection &selection : selections_) {
      if (selection.leader)
        changed_[*selection.leader]->isSelected = true;
      for (const size_t member : llvm::make_first_range(selection.values))
        changed_[member]->isSelected = true;
    }
    findAccumulations(carriers);
  }

  /// An accumulator's running value must feed nothing but itself.
  void findAccumulations(Carriers &carriers) {
    llvm::SmallBitVector feedsOthers(changed_.size());
    for (const Equation *equation : body_.equations)
      feedsOthers |= carriers.of(equation->value);
    for (size_t i = 0; i < changed_.size(); ++i)
      feedsOthers |= llvm::SmallBitVector(carriers.of(changed_[i]->end)).reset(i);
    for (size_t i = 0; i < changed_.size(); ++i) {
      Cell &cell = *changed_[i];
      if (cell.start != nullptr && !cell.isSelected && !feedsOthers[i])
        cell.accumulation = findAccumulation(body_, cell.start, cell.end, cell.type(),
                                             [&](Value *value) { return carriers.of(value)[i]; });
      // A runner-up mostly makes the comparisons of the chain that it follows, so it stays beside
      // that.
      if (cell.accumulation && body_.depth() == 1 && carriers.of(cell.end).count() > 1 &&
          llvm::is_contained({Op::Min, Op::Max}, cell.accumulation->op))
        cell.accumulation.reset();
    }
  }

  void addSelection(const Selection &selection, Value *runs,
                    std::vector<std::pair<const Cell *, Value *>> &results) {
    const auto before = [&](size_t member) {
      return outside_.memory().load(changed_[member]->carry->outside, changed_[member]->number);
    };
    const Cell &first = *changed_[selection.values.begin()->first];
    for (const auto &[member, value] : select(
             selection, body_, nameOf(*first.carry->inside.object, first.number), runs, before)) {
      const Type &type = changed_[member]->type();
      results.emplace_back(changed_[member],
                           parent_.integers.wrap(value, type.bits, type.isSigned));
    }
  }

  Lowerer &outside_;
  LoopBody &parent_;
  LoopBody &body_;
  const Loop &loop_;
  size_t dimension_;
  Folder folder_;
  std::vector<Cell> cells_;
  std::vector<Cell *> changed_;
  std::vector<Selection> selections_; // Their variables are numbered as in changed_.
};

} // namespace

Carry::Carry(LoopBody &loop, const Place &variable)
    : body(loop), outside(variable),
      inside(loop.lowerer.memory().create(variable.type,
                                          {.kind = Backing::Kind::Carried, .carry = this})) {
  Object &object = *inside.object;
  object.variable = variable.object->variable;
  object.isCarried = true;
  llvm::copy_if(variable.object->leaves, std::inserter(object.leaves, object.leaves.end()),
                [](const auto &leaf) { return leaf.second->assigned(); });
}

Value *Carry::cell(int64_t number) {
  Value *&start = starts[number];
  if (start == nullptr)
    start = body.addPending(inside.type->cellType(number));
  return start;
}

LoopBody &LoopNest::addBody(Lowerer &outside, const grid::Region &passes,
                            std::vector<std::string> indices) {
  LoopBody &body = bodies_.emplace_back(*this, outside, passes, std::move(indices));
  if (LoopBody *parent = body.parent) {
    body.exact = exactDomain(*parent).freeFrom(body.unit.sizes.size() + parent->depth()) & passes;
    body.times = parent->times;
    body.times.resize(body.depth(), tick());
  }
  return body;
}

Equation &LoopNest::addEquation(LoopBody &body, Value *value, std::string name) {
  return *body.equations.emplace_back(
      &equations_.emplace_back(Equation{&body, value, body.region, std::move(name), body.loops}));
}

void LoopNest::addArrays(LoopBody &body, Object &object, const Place *start) {
  if (const auto first = advice_.elements.lower_bound({keyOf(object), 0});
      first == advice_.elements.end() || first->first != keyOf(object))
    return;
  for (const Leaf &leaf : leavesOf(*object.type))
    if (advice_.elements.contains({keyOf(object), leaf.number}))
      object.leaves[leaf.number] = arrays_.emplace_back(std::make_shared<NestArray>(
          body, leaf, nameOf(object, leaf.firstCell), start == nullptr ? nullptr : start->object));
}

void LoopNest::needElements(const Object &object, const Leaf &leaf) {
  if (leaf.arrays.size() > grid::kRegionIndices ||
      !advice_.elements.emplace(keyOf(object), leaf.number).second)
    throw CannotRoll{
        fmt::format("it cannot follow '{}' by position", nameOf(object, leaf.firstCell))};
  throw Retrace();
}

Value *LoopNest::readShifted(LoopBody &reader, const Place &place, int64_t cell) {
  std::optional<ShiftedRead> read = asShiftedRead(reader, place, cell);
  if (!read || advice_.unshifted.contains(read->loop->source))
    return nullptr;
  entry_.context().shiftsArrays = true;
  read->time = tick();
  read->placeholder = reader.addPending(place.type->cellType(cell));
  return shiftedReads_.emplace_back(std::move(*read)).placeholder;
}

void LoopNest::trace(const Loop &loop, const grid::Region &passes) {
  LoopBody &root = addBody(entry_, entry_.body().region, {});
  const LoopVariables variables(entry_, loop);
  const auto adopt = [&](uint32_t variable, bool isReadAfter) {
    const Place &outer = entry_.frame().variables[variable];
    const Place inner = root.lowerer.memory().view(outer);
    inner.object->variable = outer.object->variable;
    inner.object->isCarried = true;
    addArrays(root, *inner.object, &outer);
    root.frame.variables[variable] = inner;
    if (isReadAfter)
      variables_.emplace_back(outer, inner);
  };
  for (const LoopVariables::Carried &each : variables.carried)
    adopt(each.variable, each.isReadAfter);
  for (const LoopVariables::Counter &each : variables.counters)
    adopt(each.variable, true);
  Loop inside = loop;
  inside.low = root.copyPublic(loop.low);
  inside.high = root.copyPublic(loop.high);
  traceLoop(root.lowerer, inside, passes);
}

void LoopNest::traceLoop(Lowerer &outside, const Loop &loop, const grid::Region &passes) {
  const auto advised = advice_.periods.find(loop.source);
  if (advised == advice_.periods.end() || advised->second == 1)
    return traceBody(outside, loop, passes, false);
  withPeriod(outside, loop, passes, advised->second,
             [&](const Loop &whole, const grid::Region &periods) {
               traceBody(outside, whole, periods, true);
             });
}

void LoopNest::traceBody(Lowerer &outside, const Loop &loop, const grid::Region &passes,
                         bool takesPeriods) {
  std::vector<std::string> indices = outside.loopBody()->indexNames;
  const Stmt *statement = loop.statement;
  indices.push_back(statement != nullptr && statement->step == 1 && !takesPeriods
                        ? outside.frame().function->variables[statement->exprs[0].number].name.text
                        : "pass");
  const LoopVariables variables(outside, loop);
  LoopBody &body = addBody(outside, passes, std::move(indices));
  body.source = loop.source;
  body.where = loop.where;
  body.takesPeriods = takesPeriods;
  body.isOverCells = loop.isOverCells;
  Lowerer &inside = body.lowerer;
  std::vector<Place> &places = body.frame.variables;
  const auto renew = [&](uint32_t variable) {
    places[variable] = inside.memory().create(places[variable].type);
  };
  llvm::for_each(variables.local, renew);
  for (const LoopVariables::Counter &each : variables.counters)
    renew(each.variable);
  std::vector<Carry *> carries;
  for (const LoopVariables::Carried &each : variables.carried) {
    carries.push_back(&carries_.emplace_back(body, places[each.variable]));
    places[each.variable] = carries.back()->inside;
  }
  Value *number = body.function->getArg(body.depth() - 1);
  if (!variables.counters.empty())
    setCounters(variables, inside, outside.body(),
                body.integers.apply(Op::Subtract, number, body.copyPublic(loop.low)));
  try {
    loop.pass(inside, number);
  } catch (CannotRoll &failure) {
    failure.culprit = failure.culprit != nullptr ? failure.culprit : &body;
    throw;
  }
  if (body.function->getInstructionCount() > kMaxBodyInstructions)
    throw CannotRoll{"its body is too long"};
  if (const int64_t period = periodOf(body); period > 1 && variables.counters.empty() &&
                                             advice_.periods.emplace(loop.source, period).second)
    throw Retrace();
  if (!addShifts(outside, body, shiftedReads_)) {
    advice_.unshifted.insert(loop.source);
    throw Retrace();
  }

  CellResolver resolver(outside, body, loop);
  for (const auto [carry, use] : llvm::zip_equal(carries, variables.carried))
    resolver.add(*carry, use);
  resolver.run();
  if (variables.counters.empty())
    return;
  Integers &integers = outside.integers();
  Value *count = integers.apply(Op::Add, integers.apply(Op::Subtract, loop.high, loop.low),
                                integers.constant(1));
  setCounters(variables, outside, outside.body(),
              integers.apply(Op::Max, count, integers.constant(0)));
}

bool LoopNest::traceInner(Lowerer &outside, const Loop &loop, const Passes &passes) {
  const auto advised = advice_.rolls.find(loop.source);
  if (advised != advice_.rolls.end() && !advised->second)
    return false;
  if (advised != advice_.rolls.end() || loop.statement == nullptr || passes.vary ||
      passes.most > kMaxUnrolledInnerPasses ||
      entry_.context().rolling == frontend::Rolling::Always)
    traceLoop(outside, loop, passes.region);
  else
    unrollInner(outside, loop, passes.most);
  return true;
}

/// Unrolling lets constants fold, so a short loop is rolled only if its first pass shows a reason.
void LoopNest::unrollInner(Lowerer &outside, const Loop &loop, int64_t passes) {
  LoopBody &body = *outside.loopBody();
  const auto parts = [&] {
    size_t count = bodies_.size();
    for (const std::shared_ptr<NestArray> &array : arrays_)
      count += array->accessCount();
    return count;
  };
  const size_t partsBefore = parts();
  const double gatesBefore = body.gates();
  int64_t done = 0;
  const auto pass = [&](Lowerer &inside, Value *number) {
    loop.pass(inside, number);
    ++done;
    if (done <= 2 && (parts() > partsBefore ||
                      (body.gates() - gatesBefore) * passes / done > kMaxUnrolledInnerGates)) {
      advice_.rolls[loop.source] = true;
      throw Retrace();
    }
  };
  Loop watched = loop;
  watched.pass = pass;
  outside.unroll(watched);
}

NestSize LoopNest::size() {
  NestSize size;
  for (LoopBody &body : llvm::drop_begin(bodies_)) {
    const double passes = body.unit.estimateSlots(body.passes, body.depth());
    size.passes += passes;
    size.ownPasses += body.isOverCells ? 0 : passes;
    size.gates += passes * body.gates();
    size.hasChain |= llvm::any_of(body.equations, std::mem_fn(&Equation::isCarried));
    size.selects |= llvm::any_of(
        body.equations, [](const Equation *each) { return each->fold && each->fold->ranking; });
  }
  // Unrolled reads share a shift only if their subscript is a plain sum.
  for (const ShiftedRead &read : shiftedReads_)
    if (!read.isPlain())
      size.gates += read.reader->unit.estimateSlots(read.region, read.reader->depth()) *
                    read.array().capacity * Integers::widthOf(read.placeholder);
  size.computes = size.gates > 0;
  for (const std::shared_ptr<NestArray> &array : arrays_) {
    size.gates += array->bitsWritten();
    size.fillsArray |= array->bitsWritten() > 0;
  }
  return size;
}

} // namespace wavegate::lowering
