// What `inspect` says of a job: who learns what, what a run costs, and how the work is laid out.
#pragma once

#include "runtime/plan_views/figures.h"
#include "runtime/session/session.h"

#include <nlohmann/json_fwd.hpp>

namespace wavegate::report {

/// The time of a run on a link.
struct LinkTime {
  plan::LinkSpeed link;
  double seconds;
};

/// A source, compiled and scheduled at the sizes that it was given.
class Inspected {
public:
  /// Fails if the program is wrong, or if the plan does not allow the sizes.
  Inspected(std::shared_ptr<session::Source> source, const garble::Scheme &scheme,
            session::UnsetSize unset);

  /// Weighs the protocols as a run would under this request, whose source it sets.
  void choose(session::Request request);

  /// The program that runs on each record first, or null.
  [[nodiscard]] const Inspected *each() const { return each_.get(); }
  [[nodiscard]] session::Source &source() const { return *source_; }
  [[nodiscard]] const std::vector<Diagnostic> &warnings() const { return compiled_.warnings; }
  [[nodiscard]] const auto &unrolledLoops() const { return compiled_.unrolledLoops; }
  [[nodiscard]] const plan::Plan &plan() const { return *compiled_.plan; }
  [[nodiscard]] const garble::GarbledJob &garbled() const { return garbled_; }
  [[nodiscard]] const schedule::Schedule &schedule() const { return garbled_.schedule(); }
  /// The values of Plan::sizes, in order.
  [[nodiscard]] std::span<const int64_t> sizes() const { return schedule().sizes(); }
  /// The sizes, and the constants that the plan was compiled for.
  [[nodiscard]] plan::SizeValues publicValues() const;
  /// What choose() has weighed, with its choice first. The seconds include compiling.
  [[nodiscard]] const std::vector<session::Forecast> &forecasts() const { return forecasts_; }
  /// The cost of that choice, or else of one garbled run.
  [[nodiscard]] plan::Cost cost() const { return choice().cost; }
  [[nodiscard]] const session::Choice &choice() const {
    return forecasts_.empty() ? oneRun_ : forecasts_.front();
  }
  /// Of one pair, in both executions if there are two.
  [[nodiscard]] uint64_t tableBytes() const { return oneRun_.cost.gateBytes; }
  /// The whole time of that choice, or else the time of garbling's bytes and rounds on three links,
  /// slowest first.
  [[nodiscard]] std::vector<LinkTime> times() const;
  /// The memory for labels that each party allocates on any device.
  [[nodiscard]] uint64_t labelBytes() const;

private:
  Stopwatch watch_;
  std::shared_ptr<session::Source> source_;
  std::unique_ptr<Inspected> each_;
  session::Compiled compiled_;
  garble::GarbledJob garbled_;
  session::Choice oneRun_;
  plan::LinkSpeed link_ = plan::kLoopback;
  std::vector<session::Forecast> forecasts_;
};

/// An input or an output of one party.
struct FieldDescription {
  std::string name;
  std::string type; ///< As a program would write it.
  int64_t bits = 0;
};
/// `all` is the plan's inputs or its outputs.
[[nodiscard]] std::vector<FieldDescription>
describeFields(const Inspected &job, const std::vector<plan::Field> &all, plan::Party party);

/// "garbled", or "shared on a shallow plan".
[[nodiscard]] std::string nameOf(const session::Choice &choice);
/// "Bob", "Alice and Bob, in turns", or nothing if no party garbles.
[[nodiscard]] std::string garblersOf(const session::Choice &choice);
/// As `inspect` and the statistics give a link.
[[nodiscard]] nlohmann::ordered_json jsonOf(plan::LinkSpeed link);
/// "41.2 ms", "3.5 s" or "3 min 05 s".
[[nodiscard]] std::string formatSeconds(double seconds);

/// Whole lines: one screen, and then each stage and the stored wires if `showsStages`.
[[nodiscard]] std::string describeAsText(const Inspected &job, bool showsStages);
/// One object, and a line feed.
[[nodiscard]] std::string describeAsJson(const Inspected &job);

} // namespace wavegate::report
