// From a source and records to typed results. A single run is a batch of one.
#pragma once

#include "runtime/session/request.h"

namespace wavegate::session {

/// Of Wavegate, such as "0.1.0".
[[nodiscard]] const char *version();

/// Runs one party against a peer elsewhere. If it fails, the peer learns that this side gave up,
/// and nothing more.
[[nodiscard]] Outcome runAs(plan::Party party, const Request &request, const Route &route,
                            const Observer &observer = {});

/// How one party of a local run ended.
struct Ending {
  plan::Party party;
  Outcome outcome;
  std::exception_ptr failure;
  bool failedToGreet = false;
};
using Deliver = std::function<void(plan::Party, std::span<const Result>)>;
using Play = std::function<Ending(plan::Party, const Deliver &,
                                  const std::function<std::stop_token()> &cancellation)>;
/// Plays both parties at once, and returns their endings as they came. Once one has failed, it must
/// stop the other, whose ending it may leave out.
using Launcher = std::function<std::vector<Ending>(const Play &, const Deliver &)>;

/// Runs both parties on this machine, by default as threads. It throws the root cause of a failure.
[[nodiscard]] Outcome runLocal(const Request &request, const Observer &observer = {},
                               double timeout = 60, const Launcher &launcher = {});

/// Of failures in the order in which they came, the first that may not be the echo of another.
[[nodiscard]] size_t rootCause(std::span<const Fault> faults);

struct Forecast : Choice {
  double seconds = 0; ///< Once the plan is compiled.
};
/// What a run at these sizes would weigh, with its choice first, if it had the request's link or
/// else loopback, and both parties had a machine like this one. A batch has `request.pairs` jobs.
[[nodiscard]] std::vector<Forecast> forecast(const Request &request, const Sizes &sizes);

/// Gets the sizes and both inputs of a simulated job.
using InputWatch = std::function<void(const Sizes &, std::span<const int64_t> symbolicSizes,
                                      const ByParty<SecretBits> &inputs)>;
/// Computes both parties' results in the clear. Nothing is disclosed.
[[nodiscard]] Outcome simulate(const Request &request, const Observer &observer = {},
                               const InputWatch &watch = {});

} // namespace wavegate::session
