#include "tools/wavegate/driver/results.h"

#include <fmt/format.h>

// JSON is spliced as text, since a JSON library would round outputs that are wider than 64 bits.

namespace wavegate::driver {

std::string formatCost(const Job &job) {
  const garble::Totals &totals = job.garbled().totals();
  std::vector<std::string> members;
  for (const auto &[name, value] : job.publicValues())
    members.push_back(fmt::format(R"("{}": {})", name, value));
  return fmt::format(R"("and_gates": {}, "table_bytes": {}, "sizes": {{{}}})", totals.andGates,
                     totals.tableBytes, fmt::join(members, ", "));
}

std::string formatStats(const Results &results, double seconds) {
  const PartyResult &first = results.alice ? *results.alice : *results.bob;
  std::string device = first.device;
  if (results.bob && device == "none")
    device = results.bob->device;
  else if (results.bob && results.bob->device != device && results.bob->device != "none")
    device += "," + results.bob->device;

  std::string own;
  for (const plan::Party party : plan::kParties)
    if (results[party] && !results[party]->stats.empty())
      own += fmt::format(R"(, "{}": {})", plan::keyOf(party), results[party]->stats);
  return fmt::format(R"({{"device": "{}", {}, "seconds": {:.4f}{}}})", device, first.cost, seconds,
                     own);
}

std::string formatJson(const Results &results, double seconds, std::span<const GridTable> grids) {
  std::vector<std::string> outputs;
  for (const plan::Party party : plan::kParties)
    if (results[party] && results[party]->output != "null" && !results[party]->output.empty())
      outputs.push_back(fmt::format(R"("{}": {})", plan::keyOf(party), results[party]->output));
  std::vector<std::string> tables;
  for (const GridTable &grid : grids)
    tables.push_back(fmt::format(R"({{"wire": "{}", "values": {}}})", grid.name, grid.json));
  return fmt::format(R"({{"outputs": {{{}}}, {}"stats": {}}})", fmt::join(outputs, ", "),
                     tables.empty() ? ""
                                    : fmt::format(R"("grids": [{}], )", fmt::join(tables, ", ")),
                     formatStats(results, seconds));
}

} // namespace wavegate::driver
