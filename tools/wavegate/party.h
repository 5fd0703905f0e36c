// What `run --as` and each process of `run --local` have in common.
#pragma once

#include "tools/wavegate/driver/participant.h"
#include "tools/wavegate/driver/stopwatch.h"
#include "tools/wavegate/report.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {

/// Each party's back end. Fails with Fault::Usage if --device is wrong.
[[nodiscard]] ByParty<driver::BackEndOptions> backEndOptions(const RunArguments &arguments);
/// Fails with Fault::Usage if --timeout is out of range.
[[nodiscard]] std::chrono::milliseconds timeoutOf(const RunArguments &arguments);

/// What one party runs: SOURCE, or its side of a preparation.
class Task {
public:
  /// `given` is SOURCE, which outlives this, and may be null with --prepared. Fails if the folder
  /// of --prepare or --prepared does not serve.
  Task(plan::Party party, driver::Source *given, const RunArguments &arguments);

  [[nodiscard]] driver::Source &source() const { return stored_ ? *stored_ : *given_; }

  std::optional<prepared::Draft> draft;
  std::optional<prepared::Preparation> preparation;

private:
  driver::Source *given_;
  std::shared_ptr<driver::Source> stored_;
};

/// Takes one party through a run, and times each phase.
class Party {
public:
  /// What it prints on standard error. Two parties on one terminal share these out.
  struct Shows {
    bool warnings = true;
    bool disclosure = true;
    bool progress = true;
  };

  /// Reads the input, and fails if that is bad.
  Party(plan::Party party, Task &task, const InputArguments &input,
        const driver::BackEndOptions &backEnd);

  /// Fails if the device that was asked for is not usable. run() does too, but does not make the
  /// compiler wait for CUDA to answer.
  void requireDevice() const { backEnd_.requireUsable(); }

  /// `link` is newly made.
  void greet(transport::Link &link);
  [[nodiscard]] PartyResult run(transport::Link &link, unsigned streams, Shows shows);

private:
  plan::Party party_;
  Task &task_;
  driver::Stopwatch watch_;
  driver::BackEnd backEnd_;
  driver::Participant participant_;
  Report report_;
};

} // namespace wavegate::command
