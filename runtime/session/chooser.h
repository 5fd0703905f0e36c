#pragma once

#include "runtime/session/job_list.h"

namespace wavegate::session {

/// A way to run a list of jobs. The default is garbling.
struct Method {
  uint8_t row = 0; ///< Of protocols().
  plan::Goal goal = plan::Goal::Size;
  /// For each part, if the protocol divides a run. A part with the default one is garbled.
  std::vector<garble::Division> divisions;

  friend auto operator<=>(const Method &, const Method &) = default;
};

/// Finds the method that should end soonest. It sees only the plans, the sizes and what the parties
/// have said of their machines, and so nothing of any input. One thread at a time may use it.
class Chooser {
public:
  struct Terms {
    std::string protocol = "auto";
    /// Both parties can compile the program for depth.
    bool hasShallowPlan = false;
    ByParty<device::Machine> machines;
    bool sharesMachine = false; ///< On loopback they do in any case.
    std::span<const ProtocolRow> rows = protocols();
  };
  struct Candidate {
    Method method;
    double seconds = 0;
    plan::Cost cost{}; ///< For a divided run, an estimate.
  };
  /// One part of the list, as a method runs it.
  struct Runner {
    std::shared_ptr<const plan::Plan> plan;
    std::shared_ptr<protocol::Protocol> protocol;
  };

  Chooser(std::shared_ptr<const JobList> list, Means means, Terms terms)
      : list_(std::move(list)), means_(means), terms_(std::move(terms)) {}

  /// With no link, it gives a method only if that is the choice on every link.
  [[nodiscard]] std::optional<Method> choose(std::optional<plan::LinkSpeed> link);
  /// The methods that were weighed for this link, with the choice first.
  [[nodiscard]] std::vector<Candidate> weigh(plan::LinkSpeed link);
  /// As protocol::Stakes.
  [[nodiscard]] double stakesAbove(plan::LinkSpeed link);

  /// Whether a method that the peer has sent is one that this side could have chosen.
  [[nodiscard]] bool allows(const Method &method) const;
  /// They follow the list's parts, and last as long as this.
  [[nodiscard]] const std::vector<Runner> &runnersOf(const Method &method);
  /// The method's cost, and what it is, but nothing of the link.
  [[nodiscard]] Choice describe(const Method &method);
  /// As Protocol::forecast().
  [[nodiscard]] double forecast(const Method &method, const protocol::Setting &setting);
  /// The same on the devices that suit the method best, with a GPU's start.
  [[nodiscard]] double secondsOf(const Method &method, plan::LinkSpeed link);

private:
  /// What can be said before a shallow plan is compiled.
  struct Sketch {
    std::vector<Candidate> candidates; ///< With the choice first.
    bool wantsShallowPlan = false;
  };

  [[nodiscard]] bool allows(size_t row) const;
  [[nodiscard]] protocol::Setting settingOn(plan::LinkSpeed link) const {
    return {link, terms_.machines, terms_.sharesMachine || link == plan::kLoopback};
  }
  /// With each GPU that may be used.
  [[nodiscard]] protocol::Setting gpuSettingOn(plan::LinkSpeed link) const;
  [[nodiscard]] Sketch sketch(plan::LinkSpeed link);
  [[nodiscard]] double secondsToBeat(const Candidate &candidate, plan::LinkSpeed link);
  void putChoiceFirst(plan::LinkSpeed link, std::vector<Candidate> &candidates);
  [[nodiscard]] bool isSameOn(std::span<const plan::LinkSpeed> links);
  void addCandidates(plan::Goal goal, plan::LinkSpeed link, std::vector<Candidate> &candidates);
  [[nodiscard]] std::optional<Candidate> candidateOf(uint8_t row, plan::Goal goal,
                                                     const protocol::Setting &setting);
  [[nodiscard]] const std::vector<std::shared_ptr<const plan::Plan>> &plansOf(plan::Goal goal);
  [[nodiscard]] bool fits(const Candidate &candidate, const protocol::Setting &setting);
  [[nodiscard]] double guessCompileSeconds() const;
  [[nodiscard]] double guessWeighingSeconds() const;
  /// Whether a plan has so many gates that a probe should first show if others are worth weighing.
  [[nodiscard]] bool isCostlyToWeigh() const;

  std::shared_ptr<const JobList> list_;
  Means means_;
  Terms terms_;
  std::map<plan::Goal, std::vector<std::shared_ptr<const plan::Plan>>> plans_;
  std::optional<uint64_t> mostLabels_; ///< That an engine holds when garbling.
  std::vector<mix::Figures> figures_;  ///< Of each part's small plan.
  std::map<Method, std::vector<Runner>> runners_;
};

} // namespace wavegate::session
