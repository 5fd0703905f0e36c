#include "runtime/values/lines.h"
#include "compiler/program_source.h"
#include "tools/report/page/parts.h"

#include <algorithm>

namespace wavegate::page {
namespace {

/// A longer program is shown only near the lines that have gates.
constexpr size_t kMaxWholeLines = 2000;
constexpr size_t kContextLines = 2;
/// A longer program gets links to its costliest lines.
constexpr size_t kLinesInSight = 50;
constexpr size_t kLinkedLines = 5;

/// The first number is that of line 1.
std::vector<uint64_t> countAndsByLine(const compiler::Trace &trace, const report::Inspected &job,
                                      size_t lines) {
  const schedule::Schedule schedule(trace.plan, {job.sizes().begin(), job.sizes().end()});
  std::vector<uint64_t> ands(lines);
  uint64_t total = 0;
  for (size_t number = 0; number < trace.plan.stages.size(); ++number) {
    const plan::Stage &stage = trace.plan.stages[number];
    for (size_t i = 0; i < stage.classes.size() && !stage.computedBy; ++i) {
      const uint64_t slots = schedule.stageTotals()[number].classSlots[i];
      for (const auto &[line, each] : trace.andsByLine[stage.classes[i].circuit]) {
        ands.at(line - 1) += slots * each;
        total += slots * each;
      }
    }
  }
  if (total != job.schedule().totals().andGates)
    throw std::logic_error("the AND gates of the source lines are not those of the plan");
  return ands;
}

std::string percentage(uint64_t part, uint64_t whole) {
  const double percent = 100.0 * part / whole;
  return percent < 0.1 ? "<0.1%" : fmt::format("{:.1f}%", percent);
}

Html linkToCostliest(const std::vector<uint64_t> &ands, uint64_t total) {
  Html links;
  for (const size_t i : greatest(ands, kLinkedLines))
    if (ands[i] != 0)
      links +=
          html(R"({0} <a href="#L{1}">{1}</a> ({2}))",
               links.text.empty() ? " Costliest lines:" : ",", i + 1, percentage(ands[i], total));
  return links;
}

Html listing(std::span<const std::string_view> lines, std::span<const uint64_t> ands,
             uint64_t total) {
  Html rows;
  bool isSkipping = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    const bool isShown =
        lines.size() <= kMaxWholeLines ||
        std::any_of(ands.begin() + (i - std::min(i, kContextLines)),
                    ands.begin() + std::min(i + kContextLines + 1, ands.size()), std::identity());
    if (!isShown && !isSkipping)
      rows +=
          html(R"(<tr class="gap"><td></td><td></td><th></th><td>lines with no gates</td></tr>)");
    isSkipping = !isShown;
    if (!isShown)
      continue;
    const Html cost = ands[i] == 0 ? html("<td></td><td></td>")
                                   : html(R"(<td>{}</td><td>{}{}</td>)", count(ands[i]),
                                          bar(ands[i], total), percentage(ands[i], total));
    rows += html("<tr id=\"L{0}\"{1}>{2}<th>{0}</th><td><code>{3}</code></td></tr>\n", i + 1,
                 ands[i] == 0 ? Html() : html(R"( class="costly")"), cost, lines[i]);
  }
  return html(R"(<div class="card scroll"><table class="source">{}</table></div>)", rows);
}

} // namespace

Html lineSection(const report::Inspected &job) {
  Html content = html(R"(<p class="note">A stored plan or a circuit has no source lines. )"
                      "Inspect the program to see them.</p>");
  if (auto *program = dynamic_cast<compiler::ProgramSource *>(&job.source())) {
    const compiler::Trace trace = program->trace(program->givenSizes());
    std::vector<std::string_view> lines;
    for (values::Lines cursor(trace.text); !cursor.done(); cursor.advance())
      lines.push_back(cursor.untrimmed());
    const std::vector<uint64_t> ands = countAndsByLine(trace, job, lines.size());
    const uint64_t total = job.schedule().totals().andGates;
    content = html(R"(<p class="note">Over all the slots and passes that run each statement. )"
                   "Imported code counts at the line that calls it.{}</p>{}",
                   lines.size() > kLinesInSight ? linkToCostliest(ands, total) : Html(),
                   listing(lines, ands, total));
  }
  return html(R"(<section id="lines"><h2>AND gates by source line</h2>{}</section>)", content);
}

} // namespace wavegate::page
