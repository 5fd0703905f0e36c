#include "compiler/simplify/difference_slots.h"

#include "compiler/ir/builder.h"
#include "compiler/ir/clean_up.h"
#include "compiler/simplify/attempt.h"

namespace wavegate::simplify {

using frontend::Op;

/// Writes the function of one class. Its levels are measured from the origin.
class DifferenceSlots::Writer {
public:
  Writer(const DifferenceSlots &owner, size_t slots, const grid::Region &region)
      : owner_(owner), number_(slots), source_(owner.grid_.classes[slots]),
        facts_(owner.facts_[slots]), body_(owner.unit_, "", region, owner.grid_.indices),
        integers_(body_.integers), result_{source_.name, region, body_.function},
        values_(facts_.code.nodes.size()), start_(body_, lineOfGrid()) {}

  grid::SlotClass recurrence() && {
    for (const auto &[link, store] : owner_.stores_) {
      if (!owner_.links_.required().contains({number_, link}))
        continue;
      const auto [head, tail] = owner_.links_.ends(link);
      const grid::AtLine here(body_, lineOfLevel(head));
      llvm::Value *own = valueOf(facts_.code.results[head]);
      llvm::Value *other =
          tail == 0 ? valueOf(facts_.code.results[0]) : sumOf(*owner_.routes_[number_][tail]);
      llvm::Value *difference = integers_.apply(Op::Subtract, own, other);
      body_.write(store.first,
                  integers_.apply(Op::Subtract, difference, integers_.constant(store.second.low)),
                  {});
    }
    for (const llvm::Instruction &instruction : source_.body->front())
      if (const grid::Role *write = owner_.unit_.roleOf(&instruction, grid::Role::Kind::Write);
          write != nullptr && !owner_.window_.levelOf(write->number))
        copyOf(&instruction);
    for (const grid::Dependence &read : source_.dependences)
      if (!owner_.window_.levelOf(read.store))
        result_.dependences.push_back(read);
    for (const llvm::Value *result : source_.callResults)
      if (llvm::Value *copy = result != nullptr ? copies_.lookup(result) : nullptr)
        result_.callResults.emplace_back(copy);
    return finish();
  }

  grid::SlotClass sum(const Stretch &stretch) && {
    const Window &window = owner_.window_;
    const std::optional<plan::Affine> &form =
        window.publicValue(number_, window.cell(stretch.from));
    llvm::Value *earlier = form ? body_.valueOf(*form) : read(window.levels()[0], stretch.from);
    for (size_t level = 0; level < stretch.routes.size(); ++level) {
      const grid::AtLine here(body_, lineOfLevel(level));
      if (stretch.routes[level])
        body_.write(window.levels()[level],
                    integers_.apply(Op::Add, earlier, sumOf(*stretch.routes[level])), {});
    }
    return finish();
  }

private:
  [[nodiscard]] uint32_t lineOfGrid() const { return grid::lineOf(&source_.body->front().back()); }

  /// Its differences, and their sums, count at the statement that gives a level its value.
  [[nodiscard]] uint32_t lineOfLevel(size_t level) const {
    return facts_.code.nodes[facts_.code.results[level]].line;
  }

  grid::SlotClass finish() {
    integers_.builder().CreateRetVoid();
    grid::cleanUp(*body_.function);
    return std::move(result_);
  }

  llvm::Value *read(size_t store, size_t place) {
    const std::vector<plan::Affine> position = owner_.window_.position(place);
    result_.dependences.push_back(
        {store, result_.region, {position.begin(), position.end()}, owner_.grid_.where});
    return body_.read(store, body_.valuesOf(position));
  }

  llvm::Value *sumOf(const Route &route) {
    plan::Affine offset = route.offset;
    llvm::Value *sum = integers_.constant(0);
    for (const Hop &hop : route.hops) {
      const auto &[store, values] = owner_.stores_.at(hop.link);
      sum = integers_.apply(hop.isSubtracted ? Op::Subtract : Op::Add, sum, read(store, hop.place));
      offset = offset + (hop.isSubtracted ? -values.low : values.low);
    }
    return integers_.apply(Op::Add, sum, body_.valueOf(offset));
  }

  llvm::Value *copyOf(const llvm::Value *value) {
    if (const auto measure = facts_.code.measures.find(value);
        measure != facts_.code.measures.end())
      return valueOf(measure->second);
    if (!copies_.contains(value)) {
      llvm::Value *copy =
          body_.copy(value, [&](const llvm::Value *operand) { return copyOf(operand); });
      copies_[value] = copy;
    }
    return copies_[value];
  }

  llvm::Value *valueOf(size_t node) {
    if (values_[node] == nullptr)
      values_[node] = facts_.isDecided(node) ? integers_.constant(facts_.numbers[node].low)
                                             : compute(facts_.code.nodes[node]);
    return values_[node];
  }

  llvm::Value *compute(const Node &node) {
    const grid::AtLine here(body_, node.line);
    const auto binary = [&](Op op) {
      llvm::Value *left = valueOf(node.operands[0]);
      return integers_.apply(op, left, valueOf(node.operands[1]));
    };
    if (node.source != nullptr && !facts_.code.measures.contains(node.source))
      return copyOf(node.source);
    const Routes &routes = owner_.routes_[number_];
    switch (node.kind) {
    case Node::Kind::Cell:
      return sumOf(*routes[node.cell]);
    case Node::Kind::Form:
      return sumOf(*owner_.links_.routeTo(node.form, number_, routes));
    case Node::Kind::Raise:
      return binary(Op::Add);
    case Node::Kind::Lower:
    case Node::Kind::Distance:
      return binary(Op::Subtract);
    case Node::Kind::Choose:
      return choose(node);
    case Node::Kind::Less:
      return binary(Op::Less);
    default:
      return binary(Op::Equal);
    }
  }

  llvm::Value *choose(const Node &node) {
    if (const std::optional<size_t> winner = facts_.winnerOf(node))
      return valueOf(*winner);
    const Node &condition = facts_.code.nodes[node.operands[0]];
    llvm::Value *first = valueOf(node.operands[1]);
    llvm::Value *second = valueOf(node.operands[2]);
    if (condition.source != nullptr)
      return integers_.select(valueOf(node.operands[0]), first, second);
    return integers_.apply(condition.operands[0] == node.operands[1] ? Op::Min : Op::Max, first,
                           second);
  }

  const DifferenceSlots &owner_;
  size_t number_;
  const grid::SlotClass &source_;
  const ClassFacts &facts_;
  grid::Builder body_;
  grid::Integers &integers_;
  grid::SlotClass result_;
  std::vector<llvm::Value *> values_; // By node.
  llvm::DenseMap<const llvm::Value *, llvm::Value *> copies_;
  grid::AtLine start_;
};

DifferenceSlots::DifferenceSlots(grid::Unit &unit, size_t grid, const Window &window,
                                 std::span<const ClassFacts> facts)
    : unit_(unit), grid_(unit.grids[grid]), window_(window), facts_(facts),
      links_(grid_, window, facts) {
  for (size_t slots = 0; slots < facts.size(); ++slots)
    routes_.push_back(chooseOrigin(slots));
  stretches_ = planRebuilding(unit, grid, window, links_);
  requireLinks();
  for (size_t link = 0; link < links_.count(); ++link) {
    const plan::Interval values = links_.range(link);
    if (values.empty())
      continue;
    const auto [head, tail] = links_.ends(link);
    const Window::Shift &shift = window.shift(window.placeOf(tail));
    const size_t index = llvm::find_if(shift, std::identity()) - shift.begin();
    const std::string name = unit.stores[window.levels()[head]].layout.name +
                             (tail == 0 ? ".lead" : ".step." + grid_.indices[index]);
    stores_[link] = {addCounter(unit, grid, name, {0, values.high - values.low}), values};
  }
}

/// The furthest neighbour from which there is a route to all that the slot needs.
Routes DifferenceSlots::chooseOrigin(size_t slots) {
  const std::vector<const Node *> sources = facts_[slots].liveSources();
  bool lacksCell = false;
  for (size_t place = window_.places(); place-- > 1;) {
    Routes routes = links_.routesFrom(slots, window_.cell(place), false);
    const auto routeOf = [&](const Node *source) {
      return source->kind == Node::Kind::Cell ? routes[source->cell]
                                              : links_.routeTo(source->form, slots, routes);
    };
    const auto lacking = llvm::find_if(sources, [&](const Node *node) { return !routeOf(node); });
    if (lacking == sources.end()) {
      for (const Node *source : sources)
        links_.require(slots, *routeOf(source));
      return routes;
    }
    lacksCell = llvm::none_of(sources, [&](const Node *node) {
      return node->kind == Node::Kind::Form && !routeOf(node);
    });
  }
  throw KeepsValues{lacksCell ? kNoBound : kNeedsValue};
}

void DifferenceSlots::requireLinks() {
  for (const Stretch &stretch : stretches_)
    for (const std::optional<Route> &route : stretch.routes)
      if (route)
        links_.require(stretch.slots, *route);
  // To store a link, a class needs a route to its far end.
  for (size_t before = 0;
       std::exchange(before, links_.required().size()) != links_.required().size();) {
    for (const auto &[slots, link] : std::set(links_.required())) {
      const size_t tail = links_.ends(link).second;
      if (tail != 0 && !routes_[slots][tail])
        throw KeepsValues{"a slot does not reach a neighbour whose difference is needed"};
      if (tail != 0)
        links_.require(slots, *routes_[slots][tail]);
    }
  }
}

std::vector<grid::SlotClass> DifferenceSlots::recurrence() const {
  std::vector<grid::SlotClass> classes;
  classes.reserve(grid_.classes.size());
  for (const grid::SlotClass &slots : grid_.classes)
    classes.push_back(Writer(*this, classes.size(), slots.region).recurrence());
  return classes;
}

std::vector<grid::SlotClass> DifferenceSlots::sums() const {
  std::vector<grid::SlotClass> classes;
  classes.reserve(stretches_.size());
  for (const Stretch &stretch : stretches_)
    classes.push_back(Writer(*this, stretch.slots, stretch.region).sum(stretch));
  return classes;
}

} // namespace wavegate::simplify
