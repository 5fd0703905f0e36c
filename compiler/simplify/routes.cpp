#include "compiler/simplify/routes.h"

#include "compiler/simplify/zone.h"

#include <bit>

namespace wavegate::simplify {
namespace {

int64_t lengthOf(plan::Interval values) { return std::bit_width<uint64_t>(reachOf(values)); }

bool improves(std::optional<Route> &known, Route route) {
  if (known && known->length <= route.length)
    return false;
  known = std::move(route);
  return true;
}

} // namespace

Links::Links(const grid::Grid &grid, const Window &window, std::span<const ClassFacts> facts)
    : grid_(grid), window_(window), facts_(facts) {
  for (const size_t axis : window.axes())
    ends_.emplace_back(0, window.cell(axis));
  for (size_t level = 1; level < window.levels().size(); ++level)
    ends_.emplace_back(level, 0);
}

plan::Interval Links::rangeIn(size_t slots, size_t link) const {
  return facts_[slots].differences[ends_[link].first][ends_[link].second];
}

plan::Interval Links::range(size_t link) const {
  plan::Interval values;
  for (const auto &[slots, stored] : required_)
    if (stored == link)
      values = values.hull(rangeIn(slots, link));
  return values;
}

Routes Links::routesFrom(size_t slots, size_t origin, bool afterSlot) const {
  struct Edge {
    size_t from;
    size_t to;
    Route route;
  };
  std::vector<Edge> edges;
  for (size_t place = afterSlot ? 0 : 1; place < window_.places(); ++place) {
    for (size_t link = 0; link < count(); ++link) {
      const std::optional<size_t> beyond =
          window_.beyond(place, window_.placeOf(ends_[link].second));
      plan::Interval values;
      for (const size_t writer : window_.neighbour(slots, place).classes)
        values = values.hull(rangeIn(writer, link));
      if (!beyond || values.empty() || reachOf(values) > kMaxLink)
        continue;
      const size_t head = window_.cell(place, ends_[link].first);
      const size_t tail = window_.cell(*beyond);
      edges.push_back({tail, head, {{{link, place, false}}, 0, 1 + lengthOf(values)}});
      edges.push_back({head, tail, {{{link, place, true}}, 0, 1 + lengthOf(values)}});
    }
  }
  Routes routes(window_.cells());
  routes[origin].emplace();
  for (bool shortened = true; std::exchange(shortened, false);) {
    for (const Edge &edge : edges) {
      if (std::optional<Route> longer = routes[edge.from]) {
        llvm::append_range(longer->hops, edge.route.hops);
        longer->length += edge.route.length;
        shortened |= improves(routes[edge.to], *longer);
      }
    }
    for (size_t cell = 0; cell < routes.size(); ++cell)
      if (const std::optional<plan::Affine> &form = window_.publicValue(slots, cell))
        if (const std::optional<Route> route = routeTo(*form, slots, routes))
          shortened |= improves(routes[cell], *route);
  }
  return routes;
}

std::optional<Route> Links::routeTo(const plan::Affine &form, size_t slots,
                                    const Routes &routes) const {
  std::optional<Route> best;
  for (size_t cell = 0; cell < routes.size(); ++cell) {
    const std::optional<plan::Affine> &anchor = window_.publicValue(slots, cell);
    if (!anchor || !routes[cell])
      continue;
    const plan::Interval values = clipped(grid_.classes[slots].region.range(form - *anchor));
    Route route = *routes[cell];
    route.offset = route.offset + (isSingle(values) ? values.low : form - *anchor);
    route.length += isSingle(values) ? reachOf(values) > kMaxLink : lengthOf(values);
    improves(best, std::move(route));
  }
  return best;
}

void Links::require(size_t slots, const Route &route) {
  for (const Hop &hop : route.hops)
    for (const size_t writer : window_.neighbour(slots, hop.place).classes)
      required_.emplace(writer, hop.link);
}

} // namespace wavegate::simplify
