// What a session is asked to do, and what it tells on its way.
#pragma once

#include "runtime/protocol/protocol.h"
#include "runtime/protocol/record_lists.h"
#include "runtime/session/route.h"
#include "runtime/session/source.h"
#include "runtime/storage/result_file.h"
#include "runtime/values/input.h"

namespace wavegate::session {

using plan::ByParty;
using storage::Pair;
using storage::Result;

/// Reads an input for a party's fields, once the session needs it. An empty one is no input.
using Input = std::function<values::Document(std::span<const plan::Field> fields)>;
[[nodiscard]] Input fileInput(std::filesystem::path path, values::InputOptions options = {});

struct Request {
  /// It may be null for a prepared run, which then takes only `sourceOptions`.
  std::shared_ptr<Source> source;
  SourceOptions sourceOptions;
  /// A single run takes one for each party. In a batch, each may hold many records.
  ByParty<std::vector<Input>> inputs{{Input()}, {Input()}};

  /// "garbled", "shared", "turns", or "auto", which follows a peer that names one and else takes
  /// the fastest. Beside a `garbler`, "auto" means "garbled".
  std::string protocol = "auto";
  /// What "auto" chooses by. Without it, that is the peer's, or loopback, or else a probe's.
  std::optional<plan::LinkSpeed> link;
  std::optional<plan::Party> garbler; ///< By default Alice, or the garbler of the preparation.
  schedule::Tiling tiling;
  ByParty<std::string> devices{"auto", "auto"};
  unsigned threads = 0; ///< Of the CPU back end; 0 leaves about half of the cores to TLS.
  unsigned streams = 0; ///< Data connections; 0 follows the size of the run.

  /// Runs each of Alice's records against each of Bob's.
  bool isBatch = false;
  /// Only a Gathering sets these two.
  ByParty<bool> hasOneRecord{}; ///< Even in a batch.
  bool isGathering = false;     ///< The inputs are shares of what the source's each() gave.
  uint32_t peerRecords = 1;     ///< The most that a peer elsewhere may bring.
  protocol::Rank rank;
  /// Keeps a batch's results, and knows those of an earlier try.
  std::shared_ptr<storage::ResultStore> store;

  /// These two apply if the source is for active security.
  uint32_t tests = 1;       ///< Of a batch, through all ranks.
  uint32_t failedTests = 0; ///< How many with this peer the user knows of, and goes on after.

  /// Stores `pairs` jobs in this folder, before their inputs exist.
  std::optional<std::filesystem::path> prepare;
  uint32_t pairs = 1;
  /// Spends jobs that this folder stores.
  std::optional<std::filesystem::path> prepared;

  [[nodiscard]] bool isActive() const {
    return (source ? source->options() : sourceOptions).isActive;
  }
};

/// A protocol, and what it costs.
struct Choice {
  std::string_view protocol; ///< As a request names it, or "mixed"; empty in a simulation.
  plan::Goal goal = plan::Goal::Size;
  plan::Cost cost{};
  ByParty<bool> garbles{};
  bool isActive = false; ///< Each party then garbles all.
};

/// The work of this process, which both parties know.
struct Totals : Choice {
  std::optional<plan::LinkSpeed> link; ///< That the protocol was chosen for, if one was needed.
  bool wasProbed = false;              ///< Then the link's rates may be higher.
  /// This party's time until the choice, and the forecast of the rest. Only a live run on a known
  /// link has it.
  std::optional<double> forecastSeconds;
  Pair records{1, 1};
  uint64_t pairs = 0;
  uint64_t pairsDoneBefore = 0;
  uint64_t plans = 0;
};

/// What a run makes public.
struct Disclosure {
  std::map<std::string, plan::Interval> sizes; ///< With the constants, over all pairs.
  std::optional<Pair> records;                 ///< How many each party has, in a batch.
  const plan::Plan *plan = nullptr;            ///< It says who learns what. Null if nothing runs.
  bool isForEachPair = true; ///< Whether a batch gives the plan's outputs for each pair, or once.
  bool isActive = false;
};

/// Each function may throw to stop the session.
struct Observer {
  /// Called as a party goes to meet its peer. A stop request on the result then ends its run.
  std::function<std::stop_token()> cancellation = [] { return std::stop_token(); };
  std::function<void(std::span<const Diagnostic>)> warnings = [](std::span<const Diagnostic>) {};
  std::function<void(const Disclosure &)> disclosure = [](const Disclosure &) {};
  /// The gates are about to run.
  std::function<void(const Totals &)> start = [](const Totals &) {};
  protocol::Progress progress = [](uint64_t, uint64_t) {};
  /// Hears, on any thread, of a GPU that was wanted and could not be used.
  Notice notice;
  /// Gets a batch's new results as they come, on any thread. Without it they go into the Outcome.
  std::function<void(std::span<const Result>)> results;
};

/// One party's figures.
struct Figures {
  protocol::Phase read;
  protocol::Phase meet;
  protocol::Phase compile;
  double chooseSeconds = 0; ///< Of `compile`: weighing protocols, the probe and a shallow plan.
  protocol::RunStats run;
  double releaseSeconds = 0;
  uint64_t peakMemoryBytes = 0; ///< Resident, in the party's process; 0 if the system does not say.
};

struct Outcome {
  /// A single run has one, and preparing has none.
  std::vector<Result> results;
  plan::SizeValues sizes; ///< With the constants, unless this is a batch.
  Totals totals;
  ByParty<std::optional<Figures>> figures; ///< Of those that played here. A simulation has none.
};

} // namespace wavegate::session
