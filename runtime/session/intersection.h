// From two files of items to what they share.
#pragma once

#include "runtime/session/request.h"
#include "runtime/sets/terms.h"

namespace wavegate::session {

/// One party's items, and how they are read.
struct SetInput {
  /// Gets the limit on its bytes.
  std::function<values::Document(size_t maxBytes)> load;
  std::vector<std::string> columns;
  bool isList = false; ///< See values::ItemOptions.
};
[[nodiscard]] SetInput fileOfItems(std::filesystem::path path, values::InputOptions options = {});

struct SetRequest {
  ByParty<SetInput> inputs;
  values::ItemRules rules;
  sets::Reveal reveal = sets::Reveal::Count;
  std::optional<plan::Party> to; ///< The only party that gets the result.
  /// Each set here passes for one of this size, and must not be larger.
  std::optional<uint32_t> padTo;
  /// The most items that a peer may have; by default 1,000, or four times this side's.
  std::optional<uint32_t> peerItems;

  std::optional<plan::LinkSpeed> link; ///< A GPU is not started for what the link would hold up.
  ByParty<std::string> devices{"auto", "auto"};
  unsigned threads = 0; ///< 0 takes all cores.
  unsigned streams = 0;
};

/// What one party learns.
struct SharedItems {
  uint64_t count = 0;
  /// The items or this party's rows, in the order of the items' bytes, unless only the count is
  /// revealed.
  SecretVector<std::string_view> texts;
  std::optional<std::string_view> header; ///< Above the rows.
  std::shared_ptr<const values::ItemList> owner;
};

struct SetFigures {
  std::string_view device;
  protocol::Phase read, meet, startDevice, intersect;
  uint64_t peakMemoryBytes = 0;
};

struct SetOutcome {
  sets::Deal deal;
  /// Of those that played here.
  ByParty<std::optional<SharedItems>> results;
  ByParty<std::optional<SetFigures>> figures;
};

/// Each function may throw to stop the session. Of a local run, one party tells all.
struct SetObserver {
  /// As for Observer.
  std::function<std::stop_token()> cancellation = [] { return std::stop_token(); };
  std::function<void(const sets::Deal &)> start = [](const sets::Deal &) {};
  /// Counts a party's multiplications.
  protocol::Progress progress = [](uint64_t, uint64_t) {};
  Notice notice;
};

/// Plays one party against a peer elsewhere. If it fails, the peer learns that this side gave up,
/// and nothing more.
[[nodiscard]] SetOutcome intersectAs(plan::Party party, const SetRequest &request,
                                     const Route &route, const SetObserver &observer = {});
/// Plays both parties, as threads. It throws the root cause of a failure.
[[nodiscard]] SetOutcome intersectLocal(const SetRequest &request, const SetObserver &observer = {},
                                        double timeout = 60);

} // namespace wavegate::session
