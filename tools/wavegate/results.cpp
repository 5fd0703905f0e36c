#include "tools/wavegate/results.h"

#include "tools/wavegate/console.h"

#include <fmt/format.h>

namespace wavegate::command {
namespace {

std::string formatPlain(const driver::Results &results) {
  if (results.alice && results.bob)
    return fmt::format("alice: {}\nbob: {}", results.alice->output, results.bob->output);
  return results.alice ? results.alice->output : results.bob->output;
}

} // namespace

void printResults(const driver::Results &results, bool json, double seconds,
                  std::span<const driver::GridTable> grids) {
  if (json)
    return printResult(driver::formatJson(results, seconds, grids) + "\n");
  const driver::PartyResult &last = results.bob ? *results.bob : *results.alice;
  std::string text;
  for (const driver::GridTable &grid : grids)
    text += fmt::format("{}\n{}\n", grid.name, grid.text);
  if (!last.output.empty())
    printResult(text + formatPlain(results) + "\n");
  printDiagnostic(last.summary);
}

} // namespace wavegate::command
