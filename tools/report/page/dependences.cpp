#include "tools/report/page/parts.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace wavegate::page {
namespace {

constexpr size_t kMaxListedReads = 10;
constexpr size_t kMaxDrawnOffsets = 8;
constexpr double kBoxHeight = 26;
constexpr double kBoxGap = 26;
constexpr double kDetour = 15;

using Offset = std::vector<int64_t>;

/// Such as "i-1, j".
std::string nameOfOffset(const plan::Stage &stage, const Offset &offset) {
  std::string name;
  for (size_t i = 0; i < offset.size(); ++i)
    name += (i == 0 ? "" : ", ") + stage.indices[i] +
            (offset[i] == 0 ? "" : fmt::format("{:+}", offset[i]));
  return name;
}

using Centre = std::pair<double, double>;

/// Between two boxes. One that spans other boxes of its row or column goes around them.
Html drawArrow(Centre from, Centre to, double boxWidth) {
  constexpr double kHead = 9;
  const double across = std::abs(from.first - to.first);
  const double down = std::abs(from.second - to.second);
  Html detour;
  if (down == 0 && across > boxWidth + kBoxGap + 1) {
    const double below = to.second + kBoxHeight / 2 + kDetour;
    detour = html("M{:.0f} {:.0f}V{:.0f}H{:.0f}", from.first, from.second, below, to.first);
    from = {to.first, below};
  } else if (across == 0 && down > kBoxHeight + kBoxGap + 1) {
    const double beside = to.first + boxWidth / 2 + kDetour;
    detour = html("M{:.0f} {:.0f}H{:.0f}V{:.0f}", from.first, from.second, beside, to.second);
    from = {beside, to.second};
  }
  const double x = from.first - to.first;
  const double y = from.second - to.second;
  const double length = std::hypot(x, y);
  const double edge = length / std::max(2 * std::abs(x) / boxWidth, 2 * std::abs(y) / kBoxHeight);
  return html(R"(<path class="detour" d="{}"/>)"
              R"svg(<path transform="translate({:.0f} {:.0f}) rotate({:.1f})" )svg"
              R"(d="M{:.0f} 0H{:.0f}v-3l-7 3l7 3v-3"/>)",
              detour, to.first, to.second, std::atan2(y, x) * 180 / M_PI, length, edge + kHead);
}

/// A box for the slot and for each offset, in the order of the grid but not to its scale. The first
/// of several indices runs down, and the others across.
Html drawStencil(const plan::Stage &stage, std::set<Offset> offsets) {
  const Offset own(stage.indices.size());
  offsets.insert(own);
  const auto rowOf = [&](const Offset &offset) { return own.size() > 1 ? offset[0] : 0; };
  const auto columnOf = [&](const Offset &offset) {
    return Offset(offset.begin() + (own.size() > 1), offset.end());
  };
  std::set<int64_t> rows;
  std::set<Offset> columns;
  double width = 0;
  for (const Offset &offset : offsets) {
    rows.insert(rowOf(offset));
    columns.insert(columnOf(offset));
    width = std::max(width, 16 + 6.0 * nameOfOffset(stage, offset).size());
  }
  const auto centreOf = [&](const Offset &offset) {
    return std::pair(
        std::distance(columns.begin(), columns.find(columnOf(offset))) * (width + kBoxGap) +
            width / 2,
        std::distance(rows.begin(), rows.find(rowOf(offset))) * (kBoxHeight + kBoxGap) +
            kBoxHeight / 2);
  };

  Html arrows;
  Html boxes;
  for (const Offset &offset : offsets) {
    const auto [x, y] = centreOf(offset);
    boxes += html(R"(<g class="{}"><rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{}" rx="5"/>)"
                  R"(<text x="{:.0f}" y="{:.0f}">{}</text></g>)",
                  offset == own ? "own" : "read", x - width / 2, y - kBoxHeight / 2, width,
                  kBoxHeight, x, y + 4, nameOfOffset(stage, offset));
    if (offset != own)
      arrows += drawArrow({x, y}, centreOf(own), width);
  }
  const double total = columns.size() * (width + kBoxGap) - kBoxGap + kDetour + 2;
  return html(R"(<svg class="stencil" role="img" aria-label="The positions that a slot reads" )"
              R"(viewBox="-1 -1 {:.0f} {:.0f}" width="{:.0f}">{}{}</svg>)",
              total, rows.size() * (kBoxHeight + kBoxGap) - kBoxGap + kDetour + 2, total, arrows,
              boxes);
}

} // namespace

Html drawDependences(const plan::Stage &stage, const plan::StageFigures &figures) {
  if (figures.dependences.empty())
    return html(R"(<p class="note">No slot reads another position.</p>)");
  std::set<Offset> offsets;
  Html list;
  size_t listed = 0;
  for (const plan::Dependence &dependence : figures.dependences) {
    if (dependence.offset && dependence.offset->size() == stage.indices.size())
      offsets.insert(*dependence.offset);
    if (listed++ < kMaxListedReads)
      list += html("<li><code>{}</code></li>", dependence.read);
  }
  if (listed > kMaxListedReads)
    list += html("<li>and {} more</li>", listed - kMaxListedReads);
  const bool isDrawn = !offsets.empty() && offsets.size() <= kMaxDrawnOffsets;
  return html(R"({}<ul class="reads">{}</ul>)", isDrawn ? drawStencil(stage, offsets) : Html(),
              list);
}

} // namespace wavegate::page
