#include "tools/report/page/page.h"

#include "runtime/plan/files/plan_files.h"
#include "runtime/support/block.h"
#include "tools/report/page/parts.h"

#include <algorithm>
#include <numeric>

namespace wavegate::page {
namespace {

constexpr const char *kStyle =
#include "page_style.inc"
    ;

constexpr size_t kMaxListedFields = 12;
constexpr size_t kMaxTypeLength = 200;
constexpr size_t kMaxListedStores = 8;
/// In the order of plan::kLabelCategories.
constexpr std::array kCategoryMeanings = {"from outside", "own wires", "results of calls",
                                          "internal"};

Html listFields(const std::vector<report::FieldDescription> &fields) {
  Html items;
  for (const auto &[name, type, bits] :
       std::span(fields).first(std::min(fields.size(), kMaxListedFields)))
    items += html("<li><code>{}{} <b>{}</b></code> <small>{}</small></li>",
                  type.substr(0, kMaxTypeLength), type.size() > kMaxTypeLength ? "..." : "", name,
                  count(bits, "bit"));
  if (fields.size() > kMaxListedFields)
    items += html("<li>and {} more</li>", fields.size() - kMaxListedFields);
  return fields.empty() ? html("nothing") : html("<ul>{}</ul>", items);
}

Html partyCard(const report::Inspected &job) {
  Html rows;
  for (const plan::Party party : plan::kParties)
    rows += html("<tr><th>{0} gives</th><td>{1}</td></tr><tr><th>{0} learns</th><td>{2}</td></tr>",
                 plan::nameOf(party), listFields(describeFields(job, job.plan().inputs, party)),
                 listFields(describeFields(job, job.plan().outputs, party)));
  return html(
      R"(<section class="card" id="parties"><h2>Who gives and learns what</h2>)"
      R"(<table>{}</table><p class="note">The program and its sizes are public.</p></section>)",
      rows);
}

Html timeCard(const report::Inspected &job) {
  const plan::Cost cost = job.cost();
  const std::vector<report::LinkTime> times = job.times();
  const std::vector<session::Forecast> &forecasts = job.forecasts();
  Html rows;
  const auto addRow = [&](const std::string &name, double seconds, double most) {
    rows += html(R"(<tr><th>{}</th><td><data value="{}">{}</data></td><td>{}</td></tr>)", name,
                 seconds, report::formatSeconds(seconds), bar(seconds, most));
  };
  for (const session::Forecast &each : forecasts)
    addRow(report::nameOf(each), each.seconds,
           std::ranges::max(forecasts, {}, &session::Forecast::seconds).seconds);
  for (size_t i = 0; forecasts.empty() && i < times.size(); ++i)
    addRow(times[i].link.format(), times[i].seconds, times[0].seconds);
  const std::string garblers = forecasts.empty() ? "" : report::garblersOf(forecasts.front());
  const Html traffic = html("{} from Alice, {} from Bob and {}", bytes(cost.bytesSent.alice),
                            bytes(cost.bytesSent.bob), count(cost.rounds, "round"));
  return html(
      R"(<section class="card" id="time"><h2>Estimated time</h2><table>{}</table>)"
      R"(<p class="note">An estimate, not a measurement: {}</p></section>)",
      rows,
      forecasts.empty()
          ? html("the time that a link of this rate and round trip needs for garbling's {}. On a "
                 "fast link the gates or TLS may take longer.",
                 traffic)
          : html("whole runs on the link {}. A run takes the first, with {}{}. The rest of this "
                 "page shows one pair, when garbled.",
                 times[0].link.format(), traffic,
                 garblers.empty() ? "" : ", garbled by " + garblers));
}

Html masthead(const report::Inspected &job) {
  Html sizes;
  for (const auto &[name, value] : job.publicValues())
    sizes += html("<li>{} = {}</li>", name, grouped(value));
  for (const plan::Size &size : job.plan().sizes)
    sizes += html("<li>the plan takes {} from 0 to {}</li>", size.name, grouped(size.max));
  const garble::Totals &totals = job.garbled().totals();
  return html(
      R"(<header><h1>{}</h1><ul class="sizes">{}</ul></header><dl id="totals">)"
      "<div><dt>AND gates</dt><dd>{}</dd></div><div><dt>Tables</dt><dd>{}</dd></div>"
      "<div><dt>Slices</dt><dd>{}</dd></div><div><dt>Label memory</dt><dd>{}</dd></div></dl>",
      job.plan().program, sizes, count(totals.andGates), bytes(totals.tableBytes),
      count(totals.slices), bytes(job.labelBytes()));
}

Html categoryTable(const plan::Peaks &peaks) {
  const uint64_t most = std::ranges::max(peaks.slice.labels);
  Html rows;
  for (const plan::LabelCategory category : plan::kLabelCategories) {
    const uint64_t labels = peaks.slice.labelsOf(category);
    rows +=
        html("<tr><th>{} <small>{}</small></th><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>",
             plan::keyOf(category), kCategoryMeanings[static_cast<size_t>(category)],
             count(peaks.slot.labelsOf(category)), count(peaks.task.labelsOf(category)),
             count(labels), bar(labels, most));
  }
  return html(R"(<table id="categories"><thead><tr><th>Category</th><td>Slot</td><td>Task</td>)"
              "<td>Slice</td><td></td></tr></thead><tbody>{}</tbody></table>",
              rows);
}

Html storeTable(const plan::Figures &figures, uint64_t allocatedBytes) {
  std::vector<uint64_t> sizes;
  sizes.reserve(figures.stores.size());
  for (const plan::StoreFigures &store : figures.stores)
    sizes.push_back(store.labels * sizeof(Block));
  Html rows;
  uint64_t rest = std::reduce(sizes.begin(), sizes.end(), figures.sharedLabels * sizeof(Block));
  const auto addRow = [&](const Html &name, const Html &lifetime, uint64_t size) {
    rows += html("<tr><th>{}</th><td>{}</td><td>{}</td><td>{}</td></tr>", name, lifetime,
                 bytes(size), bar(size, allocatedBytes));
    rest -= size;
  };
  for (const size_t i : greatest(sizes, kMaxListedStores))
    if (const uint32_t slices = figures.stores[i].lifetime; sizes[i] != 0)
      addRow(html("<code>{}</code>", figures.stores[i].name),
             slices == 0 ? html("its readers") : count(slices, "slice"), sizes[i]);
  if (rest != 0)
    addRow(html("The rest"), {}, rest);
  return html(R"(<table id="stores"><thead><tr><th>Stored wires</th><td>Kept for</td>)"
              "<td>Memory</td><td></td></tr></thead><tbody>{}</tbody></table>",
              rows);
}

Html memorySection(const plan::Figures &figures, uint64_t allocatedBytes) {
  return html(
      R"(<section id="memory"><h2>Label memory</h2><div class="pair">)"
      R"(<div class="card scroll"><h3>Peak labels by category</h3>{}<p class="note">A label )"
      "is {} bytes, and a task is the slots that one worker runs side by side. Registers "
      "are reused, so a run allocates less than these suggest.</p></div>"
      R"(<div class="card scroll"><h3>Allocated by each party: {}</h3>{}<p class="note">Wires )"
      "that are not needed at the same time share their memory.</p></div></div></section>",
      categoryTable(figures.peaks), sizeof(Block), bytes(allocatedBytes),
      storeTable(figures, allocatedBytes));
}

} // namespace

std::string render(const report::Inspected &job) {
  const plan::Figures figures = plan::figures(job.garbled());
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}: a Wavegate plan</title>
<style>{}</style>
</head>
<body>
{}
<div class="pair">{}{}</div>
{}
{}
{}
{}
<footer>Wavegate plan <code>{}</code></footer>
</body>
</html>
)",
              job.plan().program, Html{kStyle}, masthead(job), partyCard(job), timeCard(job),
              gridSection(job, figures), lineSection(job), memorySection(figures, job.labelBytes()),
              stageSection(job, figures), plan::digest(job.plan()))
      .text;
}

} // namespace wavegate::page
