#include "compiler/simplify/rebuilding.h"

#include "compiler/analysis/public_values.h"

namespace wavegate::simplify {
namespace {

/// More pieces than this are replaced by their hull, since each is work for every slice.
constexpr size_t kMaxWantedPieces = 8;
constexpr int kMaxTurns = 12;
/// A route that passes twice a class's shortest by more than this needs a wider link.
constexpr int64_t kMaxDetour = 8;

grid::Region inFewPieces(const grid::Region &region) {
  const grid::Region merged = region.merged();
  return merged.convexParts().size() > kMaxWantedPieces ? merged.hull() : merged;
}

class Rebuilder {
public:
  Rebuilder(const grid::Unit &unit, size_t grid, const Window &window, const Links &links)
      : unit_(unit), grid_(unit.grids[grid]), window_(window), links_(links),
        wanted_(unit.everywhere().where(-1)), isRead_(window.levels().size()) {
    grid::PublicValues publics(unit, *unit.entry, {});
    for (const llvm::Instruction &instruction : unit.entry->front())
      if (const grid::Role *read = unit.roleOf(&instruction, grid::Role::Kind::Read);
          read != nullptr && window.levelOf(read->number))
        want(read->number, unit.everywhere(),
             publics.position(llvm::cast<llvm::CallInst>(instruction)));
    for (const grid::Grid &other : unit.grids)
      for (const grid::SlotClass &slots : other.classes)
        for (const grid::Dependence &read : slots.dependences)
          if (&other != &grid_ && window.levelOf(read.store))
            want(read.store, read.readers, read.position);
    isRead_[0] = true;
  }

  [[nodiscard]] std::vector<Stretch> run() const {
    std::vector<Stretch> best;
    double fewest = INFINITY;
    for (size_t preferred = 1; preferred < window_.places(); ++preferred) {
      if (!isAdjacent(preferred))
        continue;
      std::vector<Stretch> stretches = follow(preferred);
      double slots = 0;
      for (const Stretch &stretch : stretches)
        slots += unit_.slotsAtLargest(stretch.region, grid_.domain.size());
      if (slots < fewest) {
        fewest = slots;
        best = std::move(stretches);
      }
    }
    return best;
  }

private:
  void want(size_t store, const grid::Region &readers,
            std::span<const std::optional<plan::Affine>> position) {
    isRead_[*window_.levelOf(store)] = true;
    std::vector<std::optional<plan::Affine>> variables;
    llvm::append_range(variables, unit_.at({}));
    std::ranges::copy(position, variables.begin() + unit_.sizes.size());
    wanted_ = inFewPieces(wanted_ | (readers.image(variables) & unit_.everywhere(grid_.domain)));
  }

  [[nodiscard]] bool isAdjacent(size_t place) const {
    return llvm::all_of(window_.shift(place), [](int64_t shift) { return std::abs(shift) <= 1; });
  }

  [[nodiscard]] Stretch wayBack(size_t slots, size_t preferred) const {
    std::map<size_t, Routes> ways;
    size_t shortest = 0;
    for (size_t place = 1; place < window_.places(); ++place) {
      Routes routes = links_.routesFrom(slots, window_.cell(place), true);
      routes.resize(isRead_.size());
      bool isWhole = isAdjacent(place) && (window_.publicValue(slots, window_.cell(place)) ||
                                           !window_.neighbour(slots, place).classes.empty());
      for (size_t level = 0; level < routes.size(); ++level) {
        isWhole &= routes[level] || !isRead_[level];
        if (!isRead_[level])
          routes[level].reset();
      }
      if (!isWhole)
        continue;
      if (shortest == 0 || routes[0]->length < ways[shortest][0]->length)
        shortest = place;
      ways[place] = std::move(routes);
    }
    if (shortest == 0)
      throw KeepsValues{kNoBound};
    const bool suits = ways.contains(preferred) &&
                       ways[preferred][0]->length <= 2 * ways[shortest][0]->length + kMaxDetour;
    const size_t from = suits ? preferred : shortest;
    return {slots, wanted_.where(-1), from, std::move(ways[from])};
  }

  /// The region, moved `times` times towards a place.
  [[nodiscard]] grid::Region moved(const grid::Region &region, size_t place,
                                   const plan::Affine &times) const {
    std::vector<plan::Affine> source;
    for (const int64_t shift : window_.shift(place))
      source.push_back(unit_.index(source.size()) - times * shift);
    return region.preimage(unit_.at(source));
  }

  [[nodiscard]] grid::Region linesFrom(const grid::Region &region, size_t place) const {
    // The grid does not use the last index, so that can count the moves.
    const plan::Affine moves = unit_.index(grid::kRegionIndices - 1);
    return moved(region, place, moves).where(moves).freeIn(*moves.soleVariable());
  }

  [[nodiscard]] std::vector<Stretch> follow(size_t preferred) const {
    std::map<size_t, Stretch> stretches;
    grid::Region pending = wanted_;
    for (int turn = 0; !pending.empty(); ++turn) {
      // A line that winds from class to class for this long may as well be the whole grid.
      const grid::Region reached = turn < kMaxTurns ? pending : unit_.everywhere(grid_.domain);
      pending = pending.where(-1);
      for (size_t slots = 0; slots < grid_.classes.size(); ++slots) {
        const grid::Region &whole = grid_.classes[slots].region;
        grid::Region fresh = reached & whole;
        if (fresh.empty())
          continue;
        if (!stretches.contains(slots))
          stretches.emplace(slots, wayBack(slots, preferred));
        Stretch &stretch = stretches.at(slots);
        if ((fresh - stretch.region).empty())
          continue;
        stretch.region =
            (inFewPieces(stretch.region | linesFrom(fresh, stretch.from)) & whole).merged();
        if (turn < kMaxTurns)
          pending = pending | (moved(stretch.region, stretch.from, 1) - stretch.region);
      }
      pending = pending.merged();
    }
    std::vector<Stretch> result;
    llvm::append_range(result, llvm::make_second_range(stretches));
    return result;
  }

  const grid::Unit &unit_;
  const grid::Grid &grid_;
  const Window &window_;
  const Links &links_;
  grid::Region wanted_;
  std::vector<bool> isRead_; // By level.
};

} // namespace

std::vector<Stretch> planRebuilding(const grid::Unit &unit, size_t grid, const Window &window,
                                    const Links &links) {
  return Rebuilder(unit, grid, window, links).run();
}

} // namespace wavegate::simplify
