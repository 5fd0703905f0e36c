// What `inspect` says of a job: who learns what, what a run costs, and how the work is laid out.
#pragma once

#include "runtime/plan_views/figures.h"
#include "runtime/session/source.h"

namespace wavegate::report {

/// A source, compiled and scheduled at the sizes that it was given.
class Inspected {
public:
  /// Fails if the program is wrong, or if the plan does not allow the sizes.
  Inspected(std::shared_ptr<session::Source> source, const garble::Scheme &scheme,
            session::UnsetSize unset);

  [[nodiscard]] session::Source &source() const { return *source_; }
  [[nodiscard]] const std::vector<Diagnostic> &warnings() const { return compiled_.warnings; }
  [[nodiscard]] const plan::Plan &plan() const { return *compiled_.plan; }
  [[nodiscard]] const garble::GarbledJob &garbled() const { return garbled_; }
  [[nodiscard]] const schedule::Schedule &schedule() const { return garbled_.schedule(); }
  /// The values of Plan::sizes, in order.
  [[nodiscard]] std::span<const int64_t> sizes() const { return schedule().sizes(); }
  /// The sizes, and the constants that the plan was compiled for.
  [[nodiscard]] plan::SizeValues publicValues() const;
  /// The cost of one live run.
  [[nodiscard]] plan::Cost cost() const;
  /// The memory for labels that each party allocates on any device.
  [[nodiscard]] uint64_t labelBytes() const;

private:
  std::shared_ptr<session::Source> source_;
  session::Compiled compiled_;
  garble::GarbledJob garbled_;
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

struct Link {
  const char *name;
  double bitsPerSecond;
  double roundTripSeconds;

  [[nodiscard]] double secondsFor(const plan::Cost &cost) const {
    return cost.secondsOn({bitsPerSecond, roundTripSeconds});
  }
};
/// The links for which a time is shown, slowest first.
inline constexpr std::array kLinks = {Link{"100 Mb/s, 50 ms", 1e8, 50e-3},
                                      Link{"1 Gb/s, 10 ms", 1e9, 10e-3},
                                      Link{"10 Gb/s, 1 ms", 1e10, 1e-3}};
/// "41.2 ms", "3.5 s" or "3 min 05 s".
[[nodiscard]] std::string formatSeconds(double seconds);

/// Whole lines: one screen, and then each stage and the stored wires if `showsStages`.
[[nodiscard]] std::string describeAsText(const Inspected &job, bool showsStages);
/// One object, and a line feed.
[[nodiscard]] std::string describeAsJson(const Inspected &job);

} // namespace wavegate::report
