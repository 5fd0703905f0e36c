// A small grid is drawn position by position. A large one is drawn as the outlines of its classes'
// pieces, with a stroke that keeps a border or a band in sight at any size.
#include "tools/report/page/parts.h"

#include <algorithm>
#include <set>

namespace wavegate::page {
namespace {

constexpr double kMapSide = 240;
constexpr double kShortestSide = 90;
constexpr double kStripHeight = 28;
constexpr int64_t kMaxCellsAcross = 32;
constexpr size_t kMaxDrawnPieces = 64;
constexpr int kSliceLines = 7;

/// A position, by row and column.
using Point = std::array<double, 2>;

/// An affine function of a row and a column.
struct Slope {
  Point factors;
  double constant;

  [[nodiscard]] double at(Point point) const {
    return factors[0] * point[0] + factors[1] * point[1] + constant;
  }
};

/// The part of a convex polygon where `slope` is 0 or more, by Sutherland and Hodgman's method.
std::vector<Point> clipped(const std::vector<Point> &polygon, const Slope &slope) {
  std::vector<Point> result;
  for (size_t i = 0; i < polygon.size(); ++i) {
    const Point from = polygon[i];
    const Point to = polygon[(i + 1) % polygon.size()];
    if (slope.at(from) >= 0)
      result.push_back(from);
    if ((slope.at(from) >= 0) != (slope.at(to) >= 0)) {
      const double way = slope.at(from) / (slope.at(from) - slope.at(to));
      result.push_back({from[0] + way * (to[0] - from[0]), from[1] + way * (to[1] - from[1])});
    }
  }
  return result;
}

/// A stage's first two indices, or its only one as a single row. The others are fixed.
class GridMap {
public:
  /// It shows at most `reach` positions of each index.
  GridMap(const plan::Stage &stage, std::span<const int64_t> sizes, std::span<const int64_t> fixed,
          int64_t reach = INT64_MAX)
      : stage_(stage), firstIndex_(sizes.size()), origin_(sizes.begin(), sizes.end()),
        isStrip_(stage.indices.size() == 1),
        rows_(isStrip_ ? plan::Interval{0, 0} : stage.domain[0].at(sizes)),
        columns_(stage.domain[!isStrip_].at(sizes)) {
    for (plan::Interval *values : {&rows_, &columns_})
      values->high = values->low + std::min(values->count(), reach) - 1;
    origin_.resize(firstIndex_ + 2);
    origin_.insert(origin_.end(), fixed.begin(), fixed.end());
    const double scale = kMapSide / std::max(rows_.count(), columns_.count());
    width_ = isStrip_ ? kMapSide : std::max(scale * columns_.count(), kShortestSide);
    height_ = isStrip_ ? kStripHeight : std::max(scale * rows_.count(), kShortestSide);
  }

  [[nodiscard]] Html draw(std::span<const size_t> classes) const {
    const bool isSmall = std::max(rows_.count(), columns_.count()) <= kMaxCellsAcross;
    Html shapes = html(R"(<rect class="vacant" width="{:.0f}" height="{:.0f}"/>)", width_, height_);
    for (size_t colour = 0; colour < classes.size(); ++colour) {
      const plan::SlotClass &slots = stage_.classes[classes[colour]];
      shapes += html(R"(<path class="c{} {}" d="{}"><title>{}</title></path>)", colour,
                     isSmall ? "cells" : "region", isSmall ? cellsOf(slots) : outlinesOf(slots),
                     slots.name);
    }
    const double margin =
        isStrip_ ? 8 : 14 + 6.5 * std::max(grouped(rows_.low).size(), grouped(rows_.high).size());
    return html(R"(<svg class="map" role="img" aria-label="The classes of {}" )"
                R"(viewBox="{:.0f} -22 {:.0f} {:.0f}" width="{:.0f}">{}{}{}</svg>)",
                stage_.name, -margin, margin + width_ + 8, height_ + 28, margin + width_ + 8,
                shapes, sliceLines(), axes());
  }

private:
  [[nodiscard]] Slope slopeOf(const plan::Affine &affine) const {
    const auto factor = [&](size_t k) -> double { return affine.coefficient(firstIndex_ + k); };
    double constant = affine.constant();
    for (size_t i = 0; i < origin_.size(); ++i)
      constant += static_cast<double>(affine.coefficient(i)) * origin_[i];
    return {{isStrip_ ? 0 : factor(0), factor(!isStrip_)}, constant};
  }

  /// A position is the centre of its cell.
  [[nodiscard]] std::vector<Point> boxAround(plan::Interval rows, plan::Interval columns) const {
    return {{rows.low - 0.5, columns.low - 0.5},
            {rows.low - 0.5, columns.high + 0.5},
            {rows.high + 0.5, columns.high + 0.5},
            {rows.high + 0.5, columns.low - 0.5}};
  }

  [[nodiscard]] std::string pathOf(const std::vector<Point> &polygon) const {
    std::string path;
    for (const auto &[row, column] : polygon)
      path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L',
                          (column - columns_.low + 0.5) * width_ / columns_.count(),
                          (row - rows_.low + 0.5) * height_ / rows_.count());
    return polygon.size() > 2 ? path + 'Z' : path;
  }

  [[nodiscard]] std::string cellsOf(const plan::SlotClass &slots) const {
    std::string path;
    for (int64_t i = 0; i < rows_.count() * columns_.count(); ++i) {
      const int64_t row = rows_.low + i / columns_.count();
      const int64_t column = columns_.low + i % columns_.count();
      const auto holds = [&](const plan::Affine &constraint) {
        return slopeOf(constraint).at({1.0 * row, 1.0 * column}) >= 0;
      };
      if (std::ranges::any_of(slots.region, [&](const plan::Piece &piece) {
            return std::ranges::all_of(piece, holds);
          }))
        path += pathOf(boxAround({row, row}, {column, column}));
    }
    return path;
  }

  [[nodiscard]] std::string outlinesOf(const plan::SlotClass &slots) const {
    // Under one half, so that the pieces take in no further position.
    constexpr double kSlack = 0.49;
    std::string path;
    size_t drawn = 0;
    for (const plan::Piece &piece : slots.region) {
      std::vector<Point> polygon = boxAround(rows_, columns_);
      for (const plan::Affine &constraint : piece) {
        const Slope slope = slopeOf(constraint);
        polygon = clipped(polygon, {slope.factors, slope.constant + kSlack});
      }
      if (!polygon.empty() && drawn++ < kMaxDrawnPieces)
        path += pathOf(polygon);
    }
    return path;
  }

  [[nodiscard]] Html sliceLines() const {
    if (isStrip_ || (stage_.schedule[0] == 0 && stage_.schedule[1] == 0))
      return {};
    const Slope slice{{1.0 * stage_.schedule[0], 1.0 * stage_.schedule[1]}, 0};
    const std::vector<Point> box = boxAround(rows_, columns_);
    std::set<double> corners;
    for (const Point corner : box)
      corners.insert(slice.at(corner));
    const double range = *corners.rbegin() - *corners.begin();
    std::string path;
    for (int line = 1; line <= kSliceLines; ++line) {
      const double value = *corners.begin() + range * line / (kSliceLines + 1);
      std::vector<Point> ends = clipped(box, {slice.factors, -value});
      std::erase_if(ends, [&](Point end) { return slice.at(end) > value + range / 1000; });
      if (!ends.empty())
        path += pathOf({std::ranges::min(ends), std::ranges::max(ends)});
    }
    return html(R"(<path class="slices" d="{}"/>)", path);
  }

  [[nodiscard]] Html axes() const {
    Html labels =
        html(R"(<text y="-8">{} = {}</text>)"
             R"(<text x="{:.0f}" y="-8" text-anchor="end">{}</text>)",
             stage_.indices[!isStrip_], grouped(columns_.low), width_, grouped(columns_.high));
    if (!isStrip_)
      labels += html(R"(<g text-anchor="end"><text x="-8" y="9">{}</text>)"
                     R"(<text x="-8" y="{:.0f}">{}</text><text x="-8" y="{:.0f}">{}</text></g>)",
                     grouped(rows_.low), height_ / 2 + 4, stage_.indices[0], height_,
                     grouped(rows_.high));
    return labels;
  }

  const plan::Stage &stage_;
  size_t firstIndex_;
  std::vector<int64_t> origin_; // The sizes, zeros for the row and column, and the fixed indices.
  bool isStrip_;
  plan::Interval rows_;
  plan::Interval columns_;
  double width_;
  double height_;
};

/// How much of the corner in which a thin band starts shows its classes; nothing for other grids.
std::optional<int64_t> reachOfCloseUp(const plan::Stage &stage, std::span<const int64_t> sizes) {
  constexpr int64_t kWidthsInSight = 2;
  constexpr int64_t kLeastEnlargement = 4;
  if (!stage.band || stage.indices.size() != 2)
    return std::nullopt;
  const plan::Interval rows = stage.domain[0].at(sizes);
  const plan::Interval columns = stage.domain[1].at(sizes);
  std::vector<int64_t> corner(sizes.begin(), sizes.end());
  corner.insert(corner.end(), {rows.low, columns.low});
  const int64_t width = stage.band->values.count();
  if (!stage.band->values.contains(stage.band->form.evaluate(corner)) ||
      width > std::max(rows.count(), columns.count()) / (kWidthsInSight * kLeastEnlargement))
    return std::nullopt;
  return std::max<int64_t>(width * kWidthsInSight, 8);
}

} // namespace

Html drawGrid(const plan::Stage &stage, std::span<const int64_t> sizes,
              std::span<const size_t> classes) {
  if (const std::optional<int64_t> reach = reachOfCloseUp(stage, sizes))
    return html(R"(<div class="sections"><div>{}<p>the whole grid</p></div>)"
                "<div>{}<p>its start</p></div></div>",
                GridMap(stage, sizes, {}).draw(classes),
                GridMap(stage, sizes, {}, *reach).draw(classes));
  if (stage.indices.size() <= 2)
    return GridMap(stage, sizes, {}).draw(classes);
  // The first two sections show the classes of a border, and of its neighbours.
  std::array<std::vector<int64_t>, 4> sections;
  for (const plan::Bounds &bounds : std::span(stage.domain).subspan(2)) {
    const auto [low, high] = bounds.at(sizes);
    const std::array values = {low, std::min(low + 1, high), low + (high - low) / 2, high};
    for (size_t i = 0; i < sections.size(); ++i)
      sections[i].push_back(values[i]);
  }
  Html maps;
  for (const std::vector<int64_t> &fixed : std::set(sections.begin(), sections.end())) {
    Html where;
    for (size_t i = 0; i < fixed.size(); ++i)
      where += html("{}{} = {}", i == 0 ? "" : ", ", stage.indices[i + 2], grouped(fixed[i]));
    maps += html("<div>{}<p>{}</p></div>", GridMap(stage, sizes, fixed).draw(classes), where);
  }
  return html(R"(<div class="sections">{}</div>)", maps);
}

} // namespace wavegate::page
