// What `run --as` and each process of `run --local` have in common.
#pragma once

#include "tools/wavegate/driver/participant.h"
#include "tools/wavegate/driver/stopwatch.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {

/// Each party's back end. Fails with Fault::Usage if --device is wrong.
[[nodiscard]] ByParty<driver::BackEndOptions> backEndOptions(const RunArguments &arguments);
/// Fails with Fault::Usage if --timeout is out of range.
[[nodiscard]] std::chrono::milliseconds timeoutOf(const RunArguments &arguments);

/// Takes one party through a run, and times each phase.
class Party {
public:
  /// What it prints on standard error. Two parties on one terminal share these out.
  struct Shows {
    bool warnings = true;
    bool progress = true;
  };

  /// Reads the input, and fails if that is bad or the device that was asked for is not usable.
  Party(plan::Party party, driver::Source &source, const InputArguments &input,
        const driver::BackEndOptions &backEnd);

  /// `link` is newly made.
  void greet(transport::Link &link);
  [[nodiscard]] PartyResult run(transport::Link &link, unsigned streams, Shows shows);

private:
  [[nodiscard]] std::string formatStats(const protocol::RunStats &stats) const;

  plan::Party party_;
  driver::Source &source_;
  driver::Stopwatch watch_;
  driver::BackEnd backEnd_;
  driver::Participant participant_;
  double readSeconds_ = 0;
  double meetSeconds_ = 0;
  double compileSeconds_ = 0;
};

} // namespace wavegate::command
