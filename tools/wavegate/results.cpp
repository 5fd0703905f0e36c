#include "tools/wavegate/results.h"

#include "tools/wavegate/console.h"

#include <fmt/format.h>

// JSON is spliced as text, since a JSON library would round outputs that are wider than 64 bits.

namespace wavegate::command {
namespace {

using Results = ByParty<std::optional<PartyResult>>;

std::string formatJson(const Results &results, double seconds,
                       std::span<const driver::GridTable> grids) {
  const PartyResult &first = results.alice ? *results.alice : *results.bob;
  std::string device = first.device;
  if (results.bob && device == "none")
    device = results.bob->device;
  else if (results.bob && results.bob->device != device && results.bob->device != "none")
    device += "," + results.bob->device;

  std::vector<std::string> outputs;
  std::string stats;
  for (const plan::Party party : kParties) {
    if (!results[party])
      continue;
    if (results[party]->output != "null" && !results[party]->output.empty())
      outputs.push_back(fmt::format(R"("{}": {})", plan::keyOf(party), results[party]->output));
    if (!results[party]->stats.empty())
      stats += fmt::format(R"(, "{}": {})", plan::keyOf(party), results[party]->stats);
  }
  std::vector<std::string> tables;
  for (const driver::GridTable &grid : grids)
    tables.push_back(fmt::format(R"({{"wire": "{}", "values": {}}})", grid.name, grid.json));
  return fmt::format(
      R"({{"outputs": {{{}}}, {}"stats": {{"device": "{}", {}, "seconds": {:.4f}{}}}}})",
      fmt::join(outputs, ", "),
      tables.empty() ? "" : fmt::format(R"("grids": [{}], )", fmt::join(tables, ", ")), device,
      first.cost, seconds, stats);
}

std::string formatPlain(const Results &results) {
  if (results.alice && results.bob)
    return fmt::format("alice: {}\nbob: {}", results.alice->output, results.bob->output);
  return results.alice ? results.alice->output : results.bob->output;
}

} // namespace

std::string formatCost(const driver::Job &job) {
  const schedule::Totals &totals = job.schedule().totals();
  std::vector<std::string> members;
  for (const auto &[name, value] : job.publicValues())
    members.push_back(fmt::format(R"("{}": {})", name, value));
  return fmt::format(R"("and_gates": {}, "table_bytes": {}, "sizes": {{{}}})", totals.andGates,
                     totals.tableBytes, fmt::join(members, ", "));
}

void printResults(const Results &results, bool json, double seconds,
                  std::span<const driver::GridTable> grids) {
  if (json)
    return printResult(formatJson(results, seconds, grids) + "\n");
  const PartyResult &last = results.bob ? *results.bob : *results.alice;
  std::string text;
  for (const driver::GridTable &grid : grids)
    text += fmt::format("{}\n{}\n", grid.name, grid.text);
  if (!last.output.empty())
    printResult(text + formatPlain(results) + "\n");
  printDiagnostic(last.summary);
}

} // namespace wavegate::command
