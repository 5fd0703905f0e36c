#include "compiler/simplify/window.h"

#include "compiler/analysis/schedule_search.h"
#include "compiler/simplify/zone.h"

namespace wavegate::simplify {
namespace {

/// The proof takes time with the cube of this.
constexpr int64_t kMaxCells = 40;

/// How far the reads go along each index, with their sign.
Window::Shift furthestShift(const grid::Unit &unit, size_t grid) {
  Window::Shift furthest(unit.grids[grid].domain.size());
  for (const grid::Dependence *read : grid::readsOf(unit, grid, true)) {
    for (size_t i = 0; i < furthest.size(); ++i) {
      if (read->guard || !read->position[i] || !(*read->position[i] - unit.index(i)).isConstant())
        throw KeepsValues{"its reads are not at fixed offsets"};
      const int64_t shift = read->position[i]->constant();
      if (shift != 0 && furthest[i] != 0 && (shift < 0) != (furthest[i] < 0))
        throw KeepsValues{"it reads to both sides along " + unit.grids[grid].indices[i]};
      if (std::abs(shift) > std::abs(furthest[i]))
        furthest[i] = shift;
    }
  }
  return furthest;
}

} // namespace

bool isModerate(const plan::Affine &form, const grid::Region &region) {
  double reach = std::abs(static_cast<double>(form.constant()));
  for (size_t i = 0; i < form.variableCount(); ++i)
    if (const double factor = form.coefficient(i); factor != 0)
      reach += std::abs(factor) * (1 + reachOf(region.range(plan::Affine::variable(i))));
  return reach < 0x1p52;
}

Window::Window(const grid::Unit &unit, size_t grid, std::vector<size_t> levels)
    : unit_(unit), levels_(std::move(levels)) {
  const Shift furthest = furthestShift(unit, grid);
  shifts_.emplace_back(furthest.size());
  for (size_t i = 0; i < furthest.size(); ++i) {
    if (std::abs(furthest[i]) >= kMaxCells / static_cast<int64_t>(cells()))
      throw KeepsValues{"a slot has too many neighbours"};
    const size_t before = places();
    if (furthest[i] != 0)
      axes_.push_back(before);
    for (size_t copied = 0; copied < before * std::abs(furthest[i]); ++copied)
      shifts_.emplace_back(Shift(shifts_[copied]))[i] += furthest[i] < 0 ? -1 : 1;
  }
  for (const grid::SlotClass &slots : unit.grids[grid].classes) {
    std::vector<Neighbour> &around = neighbours_.emplace_back();
    for (size_t place = 0; place < places(); ++place)
      around.push_back(findNeighbour(unit.grids[grid], slots.region, place));
  }
}

Neighbour Window::findNeighbour(const grid::Grid &grid, const grid::Region &region,
                                size_t place) const {
  const std::vector<plan::Affine> variables = unit_.at(position(place));
  Neighbour found{.values = std::vector<std::optional<plan::Affine>>(levels_.size())};
  if (!(region - unit_.everywhere(grid.domain).preimage(variables)).empty())
    return found;
  const auto meets = [&](const grid::Region &other) {
    return !(region & other.preimage(variables)).empty();
  };
  for (size_t i = 0; i < grid.classes.size(); ++i)
    if (meets(grid.classes[i].region))
      found.classes.push_back(i);
  const bool isEverSecret = !found.classes.empty();
  std::vector<bool> isSeen(levels_.size());
  for (const grid::PublicWire &wire : grid.publicWires) {
    const std::optional<size_t> level = levelOf(wire.store);
    if (!level || !meets(wire.region))
      continue;
    found.classes.clear();
    std::optional<plan::Affine> &known = found.values[*level];
    const bool agrees = wire.value && !isEverSecret && isModerate(*wire.value, wire.region) &&
                        (!isSeen[*level] || known == wire.value->substitute(variables));
    known = agrees ? std::optional(wire.value->substitute(variables)) : std::nullopt;
    isSeen[*level] = true;
  }
  return found;
}

bool Window::isOnBorder(size_t slots) const {
  for (size_t cell = 0; cell < cells(); ++cell)
    if (publicValue(slots, cell))
      return true;
  return false;
}

std::optional<size_t> Window::levelOf(size_t store) const {
  const auto found = llvm::find(levels_, store);
  return found == levels_.end() ? std::nullopt : std::optional(found - levels_.begin());
}

std::optional<size_t> Window::beyond(size_t first, size_t second) const {
  Shift sum = shifts_[first];
  for (size_t i = 0; i < sum.size(); ++i)
    sum[i] += shifts_[second][i];
  const auto found = llvm::find(shifts_, sum);
  return found == shifts_.end() ? std::nullopt : std::optional(found - shifts_.begin());
}

std::vector<plan::Affine> Window::position(size_t place) const {
  std::vector<plan::Affine> indices;
  for (const int64_t shift : shifts_[place])
    indices.push_back(unit_.index(indices.size()) + shift);
  return indices;
}

std::optional<size_t> Window::placeAt(std::span<const plan::Affine> indices) const {
  for (size_t place = 0; place < places(); ++place)
    if (std::ranges::equal(position(place), indices))
      return place;
  return std::nullopt;
}

} // namespace wavegate::simplify
