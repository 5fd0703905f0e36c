#pragma once

#include "runtime/plan/party.h"
#include "runtime/protocol/roster.h"

#include <optional>

namespace wavegate::each {

/// One record of each party, counted from 0.
using Pair = plan::ByParty<uint32_t>;

/// What a process knows of one pair's run.
struct Result {
  Pair records;
  plan::ByParty<std::optional<std::string>> names;   ///< As their files have them.
  plan::ByParty<std::optional<std::string>> outputs; ///< JSON.
};

/// How far a party has come in a batch.
struct Standing {
  protocol::Token token{};
  protocol::Token peerToken{}; ///< Zero until there are results.
  std::vector<Pair> done;
  bool isKept = false; ///< A checkpoint holds the token.

  /// With a new token.
  [[nodiscard]] static Standing fresh();
};

} // namespace wavegate::each
