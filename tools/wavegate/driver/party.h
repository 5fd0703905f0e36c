#pragma once

#include "runtime/support/stopwatch.h"
#include "tools/wavegate/driver/participant.h"
#include "tools/wavegate/driver/report.h"
#include "tools/wavegate/driver/results.h"
#include "tools/wavegate/driver/task.h"

namespace wavegate::driver {

/// Gives a party's input to the source that it runs, or fails.
using InputReader = std::function<values::Document(Source &)>;

/// What a party has to tell on its way, in this order and from the thread that runs it. Each may
/// be empty, and may throw to stop the run.
struct Observer {
  /// Whole lines, or none.
  std::function<void(const std::string &)> warnings;
  /// See describeDisclosure().
  std::function<void(const std::string &)> disclosure;
  /// The tables are about to move.
  std::function<void(uint64_t andGates)> start;
  protocol::Progress progress;
};

/// Takes one party through a run, and times each phase.
class Party {
public:
  /// Reads the input, unless the task is to prepare, and fails if that is bad. `task` must outlive
  /// this.
  Party(plan::Party party, Task &task, const InputReader &readInput,
        const garble::DeviceOptions &backEnd);

  /// Fails if the device that was asked for is not usable. run() does too, but does not make the
  /// compiler wait for CUDA to answer.
  void requireDevice() const { backEnd_.requireUsable(); }

  /// `link` is newly made.
  void greet(transport::Link &link);
  [[nodiscard]] PartyResult run(transport::Link &link, unsigned streams, const Observer &observer);

private:
  plan::Party party_;
  Task &task_;
  Stopwatch watch_;
  garble::DeviceChoice backEnd_;
  Participant participant_;
  Report report_;
};

} // namespace wavegate::driver
