#pragma once

#include "runtime/plan/party.h"
#include "tools/wavegate/driver/job.h"

namespace wavegate::driver {

/// What one party has at the end.
struct PartyResult {
  std::string output; ///< JSON; null for a party with no output, and empty after preparing.
  std::string device;
  std::string cost;    ///< JSON members that both parties share; see formatCost().
  std::string stats;   ///< A JSON object of this party's own figures, or empty.
  std::string summary; ///< The same in a line of text.
};

/// The members "and_gates", "table_bytes" and "sizes".
[[nodiscard]] std::string formatCost(const Job &job);

/// Of one party or of both.
using Results = plan::ByParty<std::optional<PartyResult>>;

/// The `stats` of --json: one object.
[[nodiscard]] std::string formatStats(const Results &results, double seconds);
/// The object that --json prints, on one line.
[[nodiscard]] std::string formatJson(const Results &results, double seconds,
                                     std::span<const GridTable> grids = {});

} // namespace wavegate::driver
