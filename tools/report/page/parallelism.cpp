#include "tools/report/page/parts.h"

#include <algorithm>
#include <numeric>

namespace wavegate::page {
namespace {

constexpr size_t kMaxColumns = 512;
constexpr double kChartWidth = 300;
constexpr double kChartHeight = 96;

/// The widths of any number of slices, in few columns.
struct Profile {
  std::vector<uint64_t> columns; ///< Each has the widest of its slices.
  uint64_t slicesPerColumn = 1;
  uint64_t slices = 0;

  void add(uint64_t slots) {
    if (slices == slicesPerColumn * kMaxColumns) {
      for (size_t i = 0; i < kMaxColumns / 2; ++i)
        columns[i] = std::max(columns[2 * i], columns[2 * i + 1]);
      columns.resize(kMaxColumns / 2);
      slicesPerColumn *= 2;
    }
    if (slices++ % slicesPerColumn == 0)
      columns.push_back(0);
    columns.back() = std::max(columns.back(), slots);
  }
};

} // namespace

Html drawParallelism(const schedule::Schedule &schedule, size_t stage) {
  const schedule::Totals &totals = schedule.stageTotals()[stage];
  if (totals.slices == 1)
    return html(R"(<p class="note">One slice, of {}.</p>)", count(totals.slots, "slot"));
  Profile profile;
  schedule.forEachSlice(stage, [&](std::span<const uint64_t> classSlots) {
    if (const uint64_t slots = std::reduce(classSlots.begin(), classSlots.end()); slots != 0)
      profile.add(slots);
  });
  std::string path = "M0 0";
  for (size_t i = 0; i < profile.columns.size(); ++i)
    if (i + 1 == profile.columns.size() || profile.columns[i + 1] != profile.columns[i])
      path +=
          fmt::format("V{:.1f}H{:.1f}", -kChartHeight * profile.columns[i] / totals.widestSlice,
                      kChartWidth * std::min((i + 1) * profile.slicesPerColumn, profile.slices) /
                          profile.slices);
  return html(
      R"(<svg class="chart" role="img" aria-label="The slots of each slice" )"
      R"(viewBox="0 {0} {1} {2}" width="{1}"><path class="area" d="{3}V0Z"/>)"
      R"(<path class="rule" d="M0 {4}H{1}M0 0H{1}"/><text y="{5}">{6} slot{7}</text>)"
      R"(<text y="15">slice 1</text><text x="{1}" y="15" text-anchor="end">{8}</text></svg>)"
      R"(<p class="note">A slice has {9} on average.</p>)",
      -kChartHeight - 18, kChartWidth, kChartHeight + 38, path, -kChartHeight, -kChartHeight - 6,
      grouped(totals.widestSlice), totals.widestSlice == 1 ? "" : "s", grouped(profile.slices),
      count((totals.slots + totals.slices / 2) / totals.slices, "slot"));
}

} // namespace wavegate::page
