#include "tools/report/page/parts.h"

#include <algorithm>
#include <numeric>

namespace wavegate::page {
namespace {

/// The classes of style.css, from c0 on.
constexpr size_t kColours = 12;
constexpr size_t kMaxGrids = 8;
constexpr size_t kMaxListedStages = 48;
constexpr size_t kMaxColumns = 512;
constexpr double kChartWidth = 300;
constexpr double kChartHeight = 96;

/// The program's grids, in the order in which they run. The stages that the compiler makes have a
/// dot in their names, and so has a grid that runs again, from its second run on.
std::vector<size_t> findGrids(const plan::Plan &plan) {
  std::vector<size_t> grids;
  for (size_t i = 0; i < plan.stages.size() && grids.size() < kMaxGrids; ++i)
    if (!plan.stages[i].indices.empty() && plan.stages[i].name.find('.') == std::string::npos)
      grids.push_back(i);
  return grids;
}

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

/// The slots of each slice of a stage.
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

class StageCard {
public:
  StageCard(const report::Inspected &job, const plan::Figures &figures, size_t number)
      : job_(job), number_(number), stage_(job.plan().stages[number]),
        figures_(figures.stages[number]), names_(job.plan().variableNames(&stage_)),
        shown_(greatest(figures_.totals.classSlots, kColours)) {
    std::erase_if(shown_, [&](size_t slots) { return figures_.classes[slots].slots == 0; });
  }

  [[nodiscard]] Html heading() const {
    Html domain;
    for (size_t i = 0; i < stage_.indices.size(); ++i)
      domain += html("<wbr>[{} = {} to {}]", stage_.indices[i], stage_.domain[i].low.format(names_),
                     stage_.domain[i].high.format(names_));
    return html("<code><b>{}</b>{}</code>", stage_.name, domain);
  }

  [[nodiscard]] Html body() const {
    if (shown_.empty())
      return html(R"(<p class="note">It has no slots at these sizes.</p>)");
    if (stage_.indices.empty())
      return html("{}{}", remarks(), classTable());
    const schedule::Schedule &schedule =
        stage_.computedBy ? *job_.schedule().ownWork(*stage_.computedBy) : job_.schedule();
    return html(R"({}<div class="figures"><figure><h4>Slot classes</h4>{}</figure>)"
                "<figure><h4>Dependences</h4>{}</figure>"
                "<figure><h4>Parallelism</h4>{}</figure></div>{}",
                remarks(), drawGrid(stage_, job_.sizes(), shown_),
                drawDependences(stage_, figures_), drawParallelism(schedule, number_),
                classTable());
  }

private:
  [[nodiscard]] Html remarks() const {
    Html text = html("{} and {}.", count(figures_.totals.slots, "slot"),
                     count(figures_.totals.andGates, "AND gate"));
    plan::Affine slice;
    for (size_t i = 0; i < stage_.schedule.size(); ++i)
      slice = slice + plan::Affine::variable(job_.sizes().size() + i) * stage_.schedule[i];
    if (!slice.isConstant())
      text += html(" Slots with the same <code>{}</code> make a slice.", slice.format(names_));
    if (stage_.pace == plan::Pace::Ahead)
      text += html(" It runs ahead of its wavefront, many slices at once.");
    if (stage_.pace == plan::Pace::Serial)
      text += html(" A slice runs one <code>{}</code> at a time.", stage_.indices.back());
    if (stage_.band)
      text +=
          html(" It keeps to the band where <code>{}</code> is from {} to {}.",
               stage_.band->form.format(names_), stage_.band->values.low, stage_.band->values.high);
    if (stage_.computedBy)
      text += html(" {} computes it alone, in the clear.", plan::nameOf(*stage_.computedBy));
    if (!stage_.form.empty())
      text += html(" It carries {}.", stage_.form);
    return html(R"(<p class="note">{}</p>)", text);
  }

  [[nodiscard]] Html classTable() const {
    Html rows;
    uint64_t rest = figures_.totals.slots;
    for (size_t colour = 0; colour < shown_.size(); ++colour) {
      const plan::ClassFigures &slots = figures_.classes[shown_[colour]];
      rest -= slots.slots;
      rows += html(R"(<tr><th><i class="key c{}"></i>{}</th><td>{}</td><td>{}</td><td>{}</td>)"
                   "<td>{}</td></tr>",
                   colour, slots.name, count(slots.slots), count(slots.andGates),
                   count(slots.xorGates), count(slots.andDepth));
    }
    if (rest != 0)
      rows += html("<tr><th>Smaller classes, not drawn</th><td>{}</td></tr>", count(rest));
    return html(R"(<div class="scroll"><table class="classes"><thead><tr><th>Class</th>)"
                "<td>Slots</td><td>AND a slot</td><td>XOR a slot</td><td>AND depth</td></tr>"
                "</thead><tbody>{}</tbody></table></div>",
                rows);
  }

  const report::Inspected &job_;
  size_t number_;
  const plan::Stage &stage_;
  const plan::StageFigures &figures_;
  std::vector<std::string> names_;
  std::vector<size_t> shown_; // The largest classes, in falling order.
};

} // namespace

Html gridSection(const report::Inspected &job, const plan::Figures &figures) {
  Html cards;
  for (const size_t number : findGrids(job.plan())) {
    const StageCard card(job, figures, number);
    cards += html(R"(<article class="card"><h3>{}</h3>{}</article>)", card.heading(), card.body());
  }
  const Html note =
      cards.text.empty()
          ? html("No grid of the program has slots to run.")
          : html("Colours are classes of slots that share a circuit, and dashed lines follow "
                 "slices. Grey positions run nothing: their values are public, or not needed. "
                 "Gates that moved out of a grid are in other stages, below.");
  return html(R"(<section id="grids"><h2>Grids</h2><p class="note">{}</p>{}</section>)", note,
              cards);
}

Html stageSection(const report::Inspected &job, const plan::Figures &figures) {
  const std::vector<size_t> grids = findGrids(job.plan());
  std::vector<uint64_t> ands;
  ands.reserve(figures.stages.size());
  for (const plan::StageFigures &stage : figures.stages)
    ands.push_back(stage.totals.andGates);
  std::vector<size_t> shown = greatest(ands, kMaxListedStages);
  std::ranges::sort(shown);

  Html rows;
  uint64_t rest = figures.totals.andGates;
  for (const size_t number : shown) {
    const StageCard card(job, figures, number);
    const bool isAbove = std::ranges::count(grids, number) > 0;
    rest -= ands[number];
    rows += html("<details><summary><span>{}</span>{}{}</summary>{}</details>", card.heading(),
                 count(ands[number]), bar(ands[number], figures.totals.andGates),
                 isAbove ? html(R"(<p class="note">See <a href="#grids">Grids</a>.</p>)")
                         : card.body());
  }
  if (shown.size() < ands.size())
    rows += html(R"(<p class="note rest">{} more stages have {}.</p>)", ands.size() - shown.size(),
                 count(rest, "AND gate"));
  return html(R"(<section id="stages"><h2>AND gates by stage</h2><p class="note">In the order in )"
              R"(which they run. Each row opens.</p><div class="card">{}</div></section>)",
              ands.empty() ? html(R"(<p class="note">The plan has no stages.</p>)") : rows);
}

} // namespace wavegate::page
