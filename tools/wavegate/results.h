#pragma once

#include "tools/wavegate/commands.h"
#include "tools/wavegate/driver/job.h"

namespace wavegate::command {

/// What one party has at the end.
struct PartyResult {
  std::string output; ///< JSON; null for a party with no output, and empty after preparing.
  std::string device;
  std::string cost;    ///< JSON members that both parties share; see formatCost().
  std::string stats;   ///< A JSON object of this party's own figures, or empty.
  std::string summary; ///< The same in a line of text.
};

/// The members "and_gates", "table_bytes" and "sizes".
[[nodiscard]] std::string formatCost(const driver::Job &job);

/// Prints the results that this process has, of one party or of both.
void printResults(const ByParty<std::optional<PartyResult>> &results, bool json, double seconds,
                  std::span<const driver::GridTable> grids = {});

} // namespace wavegate::command
