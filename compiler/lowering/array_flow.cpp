// Where each read of an array gets its value (Feautrier's array dataflow analysis).
#include "compiler/lowering/accumulators.h"
#include "compiler/lowering/loop_nest.h"
#include "compiler/lowering/nest_array.h"
#include "compiler/lowering/tree.h"

#include <llvm/Support/SaveAndRestore.h>

namespace wavegate::lowering {

struct AccessPattern {
  std::vector<plan::Formula> element;
  std::string domain;
  std::vector<plan::Affine> time;
  friend auto operator<=>(const AccessPattern &, const AccessPattern &) = default;
};

/// The fields of an array of structs, and the passes of a loop that is unrolled, pose the same
/// problem.
struct KnownFlows {
  struct Flow {
    std::vector<grid::Relation> sources; ///< For each write.
    grid::Region unwritten;
  };
  /// For each read, by the array's shape, the number of writes, and the writes and then the reads.
  std::map<std::tuple<std::vector<plan::Bounds>, size_t, std::vector<AccessPattern>>,
           std::vector<Flow>>
      flows;
  std::map<std::pair<std::string, std::string>, plan::Formula> conditions;
};

namespace {

using frontend::Op;
using grid::Relation;
using plan::Affine;
using plan::Formula;

/// A read with more sources chooses among them within one class.
constexpr size_t kMaxSplitSources = 8;

/// The sizes, and then these.
std::vector<Formula> afterSizes(const grid::Unit &unit, std::span<const Affine> values) {
  std::vector<Formula> formulas(unit.sizes.size());
  for (size_t i = 0; i < formulas.size(); ++i)
    formulas[i] = Affine::variable(i);
  llvm::append_range(formulas, values);
  return formulas;
}

std::vector<Affine> timeOf(const LoopBody &body, int64_t time, size_t deepest) {
  std::vector<Affine> order;
  for (size_t i = 0; i < body.depth(); ++i)
    order.insert(order.end(), {body.times[i], body.unit.index(i)});
  order.emplace_back(time);
  order.resize(2 * deepest + 1);
  return order;
}

/// Numbers the constants of some times from 0, so that accesses in the same order have the same.
void renumber(std::span<AccessPattern> accesses) {
  std::set<int64_t> numbers;
  for (const AccessPattern &access : accesses)
    for (const Affine &part : access.time)
      numbers.insert(part.constant());
  for (AccessPattern &access : accesses)
    for (Affine &part : access.time)
      if (part.isConstant())
        part = std::distance(numbers.begin(), numbers.find(part.constant()));
}

KnownFlows &knownFlows(const LoopBody &body) {
  std::shared_ptr<KnownFlows> &known = body.lowerer.context().knownFlows;
  if (!known)
    known = std::make_shared<KnownFlows>();
  return *known;
}

/// Whether a value needs an equation, also by way of others.
bool needs(LoopBody &body, Value *value, const Equation *wanted, std::set<const Equation *> &seen) {
  bool found = false;
  body.walk(value, [&](Value *part) {
    const Placeholder *placeholder = body.placeholderOf(part);
    if (placeholder == nullptr || found)
      return !found;
    std::vector<Equation *> sources = placeholder->writers;
    if (placeholder->equation != nullptr)
      sources.push_back(placeholder->equation);
    for (const Equation *source : sources)
      found = found || source == wanted ||
              (seen.insert(source).second && needs(*source->body, source->value, wanted, seen));
    return !found;
  });
  return found;
}

} // namespace

std::vector<Formula> NestArray::elementOf(const Access &access) const {
  std::vector<Formula> element = afterSizes(home_.unit, ownIndices(home_.unit, home_.depth()));
  for (const Value *index : access.position)
    element.push_back(access.body->publics.formula(index));
  return element;
}

grid::Region NestArray::box(size_t first) const {
  grid::Region inside(first + leaf_.arrays.size());
  for (const auto [i, bounds] : llvm::enumerate(leaf_.shape()))
    inside = inside.within(Affine::variable(first + i), bounds);
  return inside;
}

bool NestArray::liesInside(std::span<const Formula> position, const grid::Region &domain) const {
  std::vector<Formula> element = afterSizes(home_.unit, {});
  llvm::append_range(element, position);
  const std::optional<Relation> toElement = Relation::of(element, domain);
  return toElement && box(home_.unit.sizes.size()).contains(toElement->range());
}

bool NestArray::isOverwritten(const ShiftedRead &read, std::optional<plan::Interval> added) const {
  const grid::Unit &unit = home_.unit;
  const grid::Allowance allowance;
  // An element counts for one run of the loop, so the indices around that come first.
  const auto elementAt = [&](LoopBody &body, const Values &position, const grid::Region &domain) {
    std::vector<Formula> element = afterSizes(unit, ownIndices(unit, read.loop->parent->depth()));
    for (const Value *index : position)
      element.push_back(body.publics.formula(index));
    return Relation::of(element, domain);
  };
  const auto timeAt = [&](const LoopBody &body, int64_t time, const grid::Region &domain) {
    return Relation::of(afterSizes(unit, timeOf(body, time, grid::kRegionIndices)), domain).value();
  };
  const unsigned arraysAbove = std::get<unsigned>(read.source);
  Values position;
  for (const int64_t index : read.corner)
    position.push_back(read.reader->integers.constant(index));
  size_t shifted = unit.sizes.size() + read.loop->parent->depth();
  const size_t count = shifted + position.size();
  for (const Subscript &each : read.place.subscripts) {
    const bool isShifted = each.index == read.index();
    position[arraysAbove + each.arraysAbove] = isShifted ? read.offset : each.index;
    shifted += isShifted ? arraysAbove + each.arraysAbove : 0;
  }
  const std::optional<Relation> toOffset = elementAt(*read.reader, position, read.region);

  const std::vector<Formula> kept = plan::ownPosition(0, count);
  std::vector<Formula> moved = kept;
  moved[shifted] = Affine::variable(shifted) + Affine::variable(count);
  grid::Region steps(count + 1);
  if (added)
    steps = steps.within(Affine::variable(count), {added->low, added->high});
  const Relation toReach =
      Relation::of(kept, steps).value().reversed().then(Relation::of(moved, steps).value());

  return llvm::any_of(writes_, [&](const Access &write) {
    if (!encloses(read.loop, write.body))
      return false;
    const std::optional<Relation> toWritten = elementAt(*write.body, write.position, write.domain);
    return !toOffset || !toWritten ||
           !timeAt(*read.reader, read.time, read.region)
                .reversed()
                .then(*toOffset)
                .then(toReach)
                .then(toWritten->reversed())
                .then(timeAt(*write.body, write.time, write.domain))
                .backward()
                .empty();
  });
}

void NestArray::findSources() {
  if (writes_.empty() || reads_.empty())
    return;
  const auto accesses = llvm::concat<const Access>(writes_, reads_);
  size_t deepest = 0;
  for (const Access &access : accesses)
    deepest = std::max(deepest, access.body->depth());
  std::vector<AccessPattern> patterns;
  for (const Access &access : accesses) {
    patterns.push_back(
        {elementOf(access), access.domain.text(), timeOf(*access.body, access.time, deepest)});
    if (isWire && access.equation != nullptr)
      patterns.back().time[0] = -1;
  }
  renumber(patterns);
  auto &known = knownFlows(home_).flows;
  const auto key = std::tuple(leaf_.shape(), writes_.size(), patterns);
  if (!known.contains(key)) {
    const grid::Allowance allowance;
    const grid::Region inside = box(home_.unit.sizes.size() + home_.depth());
    std::map<std::pair<std::vector<Formula>, std::string>, std::optional<Relation>> elements;
    std::vector<Relation::Access> writes;
    std::vector<KnownFlows::Flow> flows;
    for (const auto [access, pattern] : llvm::zip(accesses, patterns)) {
      std::optional<Relation> &element = elements[{pattern.element, pattern.domain}];
      if (const auto found = element ? std::nullopt : Relation::of(pattern.element, access.domain))
        element = found->into(inside);
      if (!element)
        throw CannotRoll{
            fmt::format("it assigns '{}', and a subscript of that is not affine", name_),
            access.body};
      Relation::Access described{&*element, std::vector<Affine>(home_.unit.sizes.size())};
      for (size_t i = 0; i < described.time.size(); ++i)
        described.time[i] = Affine::variable(i);
      llvm::append_range(described.time, pattern.time);
      if (access.equation != nullptr) {
        writes.push_back(std::move(described));
        continue;
      }
      KnownFlows::Flow &flow = flows.emplace_back(
          KnownFlows::Flow{Relation::lastWrites(described, writes), access.domain});
      for (const Relation &source : flow.sources)
        for (const Relation::Case &each : source.cases())
          flow.unwritten = flow.unwritten - each.where;
      flow.unwritten = flow.unwritten.merged();
    }
    known.emplace(key, std::move(flows));
  }
  for (const auto [read, flow] : llvm::zip_equal(reads_, known.at(key))) {
    read.unwritten = flow.unwritten;
    for (const auto [write, from] : llvm::zip_equal(writes_, flow.sources)) {
      if (from.cases().empty())
        continue;
      read.sources.push_back({write.equation, from});
      read.body->placeholders.at(read.placeholder).writers.push_back(write.equation);
    }
  }
}

void NestArray::findFolds() {
  for (Access &write : writes_) {
    const std::vector<Formula> element = elementOf(write);
    unsigned used = 0;
    for (const Formula &index : element)
      used |= index.variablesFrom(home_.unit.sizes.size());
    std::vector<size_t> unused;
    for (size_t i = write.body->depth(); i-- > 0;)
      if ((used >> i & 1) == 0)
        unused.push_back(i);
    const auto read = llvm::find_if(reads_, [&](const Access &each) {
      return each.body == write.body && each.time < write.time && elementOf(each) == element &&
             llvm::any_of(
                 each.sources, [&](auto &from) { return from.equation == write.equation; });
    });
    while (read != reads_.end() && !unused.empty() && !fold(write, *read, unused))
      unused.pop_back();
  }
}

/// The passes that differ only in `dimensions` must form chains, of which each pass reads the one
/// before and nothing else reads any but the last.
bool NestArray::fold(Access &write, Access &read, const std::vector<size_t> &dimensions) {
  LoopBody &body = *write.body;
  Equation &equation = *write.equation;
  const grid::Unit &unit = body.unit;
  Carriers carriers(body, read.placeholder);
  const auto carries = [&](Value *value) { return carriers.of(value).any(); };
  const std::optional<Accumulation> accumulation =
      findAccumulation(body, read.placeholder, equation.value, *leaf_.scalar, carries);
  // An earlier write in the same pass may have been overwritten at once.
  const auto isRead = [&](const Equation *other) {
    return llvm::none_of(writes_, [&](const Access &each) { return each.equation == other; }) ||
           llvm::any_of(reads_, [&](const Access &each) {
             return llvm::any_of(each.sources, [&](auto &from) { return from.equation == other; });
           });
  };
  if (!accumulation || llvm::any_of(body.equations, [&](const Equation *other) {
        return other != &equation && carries(other->value) && isRead(other);
      }))
    return false;
  std::set<const Equation *> seen;
  for (const Term &term : accumulation->terms)
    if (needs(body, term.value, &equation, seen) || llvm::any_of(term.conditions, [&](auto &each) {
          return needs(body, each.first, &equation, seen);
        }))
      return false;

  std::vector<Affine> kept = ownIndices(unit, grid::kRegionIndices);
  for (const size_t dimension : dimensions)
    kept[dimension] = 0;
  const Relation toChain = Relation::of(afterSizes(unit, kept), write.domain).value();
  const Relation toPrevious = toChain.then(toChain.reversed()).backward().last();
  const grid::Region ends = write.domain - toPrevious.range();
  for (const Access &other : reads_) {
    for (const Source &source : other.sources) {
      if (source.equation != &equation)
        continue;
      const bool isLink = &other == &read;
      const Relation rest =
          isLink ? source.from.from(write.domain - toPrevious.domain()) : source.from;
      if ((isLink && !source.from.contains(toPrevious)) || !ends.contains(rest.range()))
        return false;
    }
  }

  // From here on the equation stands for a whole chain, and the read for the start of one.
  const Relation toFirst = toChain.reversed().first();
  for (Source &source : read.sources)
    source.from = toFirst.then(source.from);
  read.domain = toChain.range();
  read.unwritten = toFirst.into(*read.unwritten).domain();
  read.isOfChain = true;
  for (Access &other : reads_)
    for (Source &source : other.sources)
      if (source.equation == &equation)
        source.from = source.from.then(toChain);
  equation.value = Folder(body, write.domain, dimensions)
                       .total(*accumulation, read.placeholder, name_, body, nullptr);
  equation.region = read.domain.withoutStrides().merged();
  for (const size_t dimension : dimensions)
    equation.collapsed |= 1U << dimension;
  return true;
}

/// A subscript such as `(i - 1) % 2` is affine in the first passes.
Values NestArray::positionWhereUnwritten(const Access &read) const {
  LoopBody &body = *read.body;
  const std::vector<Formula> all = elementOf(read);
  const std::span<const Formula> formulas = std::span(all).last(read.position.size());
  const auto isAffine = [](const Formula &index) { return index.affine() != nullptr; };
  if (read.sources.empty() || llvm::all_of(formulas, isAffine) || read.unwritten->hasStride())
    return read.position;
  const std::optional<std::vector<Affine>> indices = grid::affineWithin(formulas, *read.unwritten);
  if (!indices)
    return read.position;
  Values position;
  for (const Affine &index : *indices)
    position.push_back(body.valueOf(index));
  return position;
}

bool NestArray::resolve(const Access &read) {
  LoopBody &body = *read.body;
  Integers &integers = body.integers;
  const grid::Region context = read.isOfChain ? read.domain.withoutStrides() : body.passes;
  bool hasStrides = false;
  Values conditions;
  Value *value = integers.constant(0);
  const auto conditionOf = [&](const grid::Region &part) {
    hasStrides |= part.hasStride();
    Formula &formula = knownFlows(body).conditions[{part.text(), context.text()}];
    if (formula.nodes.empty())
      formula = grid::conditionOf(part, context);
    return conditions.emplace_back(body.valueOfFormula(formula));
  };
  // The sources are disjoint, so a reader that cannot tell them apart may still need no gates.
  const auto include = [&](Value *condition, Value *found) {
    found = integers.select(condition, found, integers.constant(0));
    value = value == integers.constant(0) ? found : integers.apply(Op::BitXor, value, found);
  };
  for (const Source &source : read.sources) {
    for (const Relation::Case &each : source.from.cases()) {
      Values position;
      for (size_t i = 0; i < source.equation->body->depth(); ++i)
        position.push_back(body.valueOfFormula(each.values[body.unit.sizes.size() + i]));
      Value *condition = conditionOf(each.where);
      include(condition, body.refer(*source.equation, position, condition));
    }
  }
  if (start_ != nullptr && (read.sources.empty() || !read.unwritten->empty())) {
    Value *condition = read.sources.empty() ? integers.constant(-1) : conditionOf(*read.unwritten);
    Memory &memory = body.lowerer.memory();
    const Values position = positionWhereUnwritten(read);
    // The first value of a chain stands outside the passes, where their conditions mean nothing.
    const llvm::SaveAndRestore region(body.region, context);
    const llvm::SaveAndRestore guard(body.guard, integers.constant(-1));
    Value *first = integers.constant(0);
    body.lowerer.branch(
        condition, [&] { first = memory.load(memory.element(start_, leaf_, position)); }, [] {});
    if (first != integers.constant(0))
      include(condition, first);
  }
  if (conditions.size() > kMaxSplitSources)
    body.unsplit.insert(conditions.begin(), conditions.end());
  body.placeholders.at(read.placeholder) = {.kind = Placeholder::Kind::Alias, .value = value};
  return hasStrides;
}

bool NestArray::resolveReads() {
  bool hasStrides = false;
  for (const Access &read : reads_)
    hasStrides = resolve(read);
  return hasStrides;
}

} // namespace wavegate::lowering
