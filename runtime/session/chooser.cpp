#include "runtime/session/chooser.h"

#include <algorithm>
#include <ranges>

namespace wavegate::session {
namespace {

/// Garbling that takes less than this leaves too little to gain.
constexpr double kShortSeconds = 0.25;
/// Another protocol has to lay the plan out again, once to be weighed and about twice to run.
constexpr double kWeighingsToRepay = 3;
/// The link on which a job is judged to be small.
constexpr double kSlowRate = 100e6;
/// Another method must be this far below garbling's time on the link, and that far below its whole
/// forecast, since processors differ by more than a forecast knows.
constexpr double kPartOfLinkTime = 0.95;
constexpr double kPartOfForecast = 0.65;

/// The corners of the links that are met in practice: slow or fast, and near or far.
constexpr std::array kExtremeLinks = {plan::LinkSpeed{10e6, 1e-3}, plan::LinkSpeed{100e6, 0.1e-3},
                                      plan::kLoopback, plan::LinkSpeed{10e9, 0.3}};

/// The parts of a list run one after another.
void addLater(plan::Cost &cost, plan::Cost later) {
  later.rounds += cost.rounds;
  cost += later;
}

double secondsToStart(const protocol::Setting &setting) {
  const bool startsGpu = setting.machines.alice.usesGpu || setting.machines.bob.usesGpu;
  return startsGpu ? device::kGpuStartSeconds : 0;
}

} // namespace

std::optional<Method> Chooser::choose(std::optional<plan::LinkSpeed> link) {
  const auto isShort = [&] {
    return (link ? forecast({}, settingOn(*link)) : describe({}).cost.secondsOn({kSlowRate, 0})) <
           kShortSeconds + kWeighingsToRepay * guessWeighingSeconds();
  };
  if (allows(Method()) && isShort())
    return Method();
  if (!link && (isCostlyToWeigh() || !isSameOn(kExtremeLinks)))
    return std::nullopt;
  Method method = weigh(link.value_or(plan::kLoopback)).front().method;
  // Those links are as fast one way as the other, and turns follow the difference.
  if (!link && std::ranges::any_of(method.divisions, &garble::Division::hasTurns) && !isShort())
    return std::nullopt;
  return method;
}

std::vector<Chooser::Candidate> Chooser::weigh(plan::LinkSpeed link) {
  auto [candidates, wantsShallowPlan] = sketch(link);
  if (wantsShallowPlan)
    addCandidates(plan::Goal::Depth, link, candidates);
  putChoiceFirst(link, candidates);
  return candidates;
}

double Chooser::stakesAbove(plan::LinkSpeed link) {
  if (isCostlyToWeigh())
    return forecast({}, settingOn(link));
  const std::array links = {link, link.withoutLimit()};
  return isSameOn(links) ? 0 : sketch(link).candidates.front().seconds;
}

double Chooser::secondsToBeat(const Candidate &candidate, plan::LinkSpeed link) {
  if (candidate.method != Method())
    return candidate.seconds;
  return std::max(kPartOfLinkTime * describe({}).cost.secondsOn(link),
                  kPartOfForecast * candidate.seconds);
}

void Chooser::putChoiceFirst(plan::LinkSpeed link, std::vector<Candidate> &candidates) {
  std::ranges::sort(candidates, {}, [&](const Candidate &each) {
    return std::tuple(secondsToBeat(each, link), each.method.goal, each.method.row);
  });
}

bool Chooser::isSameOn(std::span<const plan::LinkSpeed> links) {
  std::optional<Method> common;
  return std::ranges::all_of(links, [&](plan::LinkSpeed link) {
    const Sketch found = sketch(link);
    const Method &method = found.candidates.front().method;
    return !found.wantsShallowPlan && std::exchange(common, method).value_or(method) == method;
  });
}

protocol::Setting Chooser::gpuSettingOn(plan::LinkSpeed link) const {
  protocol::Setting setting = settingOn(link);
  for (device::Machine *machine : {&setting.machines.alice, &setting.machines.bob})
    machine->usesGpu = machine->mayUseGpu;
  return setting;
}

Chooser::Sketch Chooser::sketch(plan::LinkSpeed link) {
  Sketch found;
  addCandidates(plan::Goal::Size, link, found.candidates);
  // This side's own name was checked with its request.
  if (found.candidates.empty())
    fail(Fault::Peer, "the peer insists on the protocol '{}', which this side does not offer",
         terms_.protocol);
  putChoiceFirst(link, found.candidates);
  if (!terms_.hasShallowPlan)
    return found;
  // A shallow plan often halves the rounds. Where trying costs next to nothing, it may be hoped to
  // do as well as it does for wide adders.
  const double best = secondsToBeat(found.candidates.front(), link);
  const double compiling = guessCompileSeconds();
  const double savedPart = compiling < 0.1 * best ? 0.85 : 0.5;
  found.wantsShallowPlan = std::ranges::any_of(found.candidates, [&](const Candidate &each) {
    const double waiting = each.cost.rounds * link.roundTripSeconds;
    return each.method != Method() && each.method.divisions.empty() &&
           each.seconds - savedPart * waiting + compiling < best;
  });
  return found;
}

void Chooser::addCandidates(plan::Goal goal, plan::LinkSpeed link,
                            std::vector<Candidate> &candidates) {
  const protocol::Setting onCpus = settingOn(link);
  const protocol::Setting onGpus = gpuSettingOn(link);
  for (size_t row = goal == plan::Goal::Depth; row < terms_.rows.size(); ++row) {
    if (!allows(row))
      continue;
    // A divided run computes more in order to wait less for the link, and its garbled stages gain
    // nothing from being shallow.
    if (terms_.rows[row].pick != nullptr &&
        (goal == plan::Goal::Depth ||
         (terms_.protocol == "auto" &&
          describe({}).cost.secondsOn(link) < forecast({}, onGpus) / 2)))
      continue;
    try {
      std::optional<Candidate> best = candidateOf(row, goal, onCpus);
      if (onGpus.machines.alice != onCpus.machines.alice ||
          onGpus.machines.bob != onCpus.machines.bob)
        if (const auto other = candidateOf(row, goal, onGpus);
            other && (!best || other->seconds < best->seconds))
          best = other;
      if (best && (row == 0 || terms_.protocol != "auto" || fits(*best, onCpus)))
        candidates.push_back(*best);
    } catch (const Error &) {
      // A plan may pass a limit of one protocol, or of the compiler only when it is shallow.
      if (candidates.empty())
        throw;
    }
  }
}

std::optional<Chooser::Candidate> Chooser::candidateOf(uint8_t row, plan::Goal goal,
                                                       const protocol::Setting &setting) {
  Candidate found{{row, goal}, secondsToStart(setting) + (row == 0 ? 0 : guessWeighingSeconds())};
  if (terms_.rows[row].pick == nullptr) {
    found.seconds += forecast(found.method, setting);
    found.cost = describe(found.method).cost;
    return found;
  }
  bool divides = false;
  for (size_t number = 0; number < list_->parts().size(); ++number) {
    const JobList::Part &part = *list_->parts()[number];
    if (number == figures_.size())
      figures_.emplace_back(*plansOf(goal)[number], part.jobs());
    std::optional<mix::Pick> pick = terms_.rows[row].pick(figures_[number], setting, means_);
    divides |= pick.has_value();
    if (!pick) {
      pick.emplace().seconds = part.garbled()->forecast(part.jobs(), setting);
      pick->cost = part.garbled()->costOf(part.jobs());
    }
    found.method.divisions.push_back(pick->division);
    found.seconds += pick->seconds;
    addLater(found.cost, pick->cost);
  }
  return divides ? std::optional(found) : std::nullopt;
}

/// Other protocols take more memory than garbling, so they must not be chosen where only it fits.
bool Chooser::fits(const Candidate &candidate, const protocol::Setting &setting) {
  // Buffers grow with a run's bytes, up to a bound. Small jobs fill an engine side by side.
  constexpr double kMostBufferBytes = 1.4e9;
  constexpr uint64_t kGroupLabels = 1 << 25;
  if (!mostLabels_) {
    mostLabels_ = 0;
    for (const JobList::Part *part : list_->parts()) {
      const protocol::Jobs jobs = part->jobs();
      const size_t largest =
          std::ranges::max(std::views::iota(size_t{0}, jobs.count), {}, [&](size_t job) {
            return part->garbled()->costAt(jobs.sizesOf(job)).bytes();
          });
      const uint64_t labels = part->garbled()->scheduleAt(jobs.sizesOf(largest))->runLabels();
      mostLabels_ = std::max({*mostLabels_, labels, std::min(labels * jobs.count, kGroupLabels)});
    }
  }
  const std::vector<garble::Division> &divisions = candidate.method.divisions;
  const double bytesOfALabel = divisions.empty() ? 2
                               : std::ranges::any_of(divisions, &garble::Division::hasTurns)
                                   ? 2 * sizeof(Block) + 2
                                   : sizeof(Block) + 2;
  const double bytes =
      bytesOfALabel * *mostLabels_ +
      std::min(kMostBufferBytes, (divisions.empty() ? 4.0 : 1.2) * candidate.cost.bytes());
  return bytes * (setting.sharesMachine ? 2 : 1) <=
         0x1p20 *
             std::min(setting.machines.alice.spareMebibytes, setting.machines.bob.spareMebibytes);
}

/// A measured time would let the parties differ, and one of them compile only after the other.
double Chooser::guessCompileSeconds() const {
  constexpr double kPlanSeconds = 0.3;
  constexpr double kWeighingsOfACompile = 5;
  return kPlanSeconds * list_->parts().size() + kWeighingsOfACompile * guessWeighingSeconds();
}

double Chooser::guessWeighingSeconds() const {
  constexpr double kGateSeconds = 0.4e-6;
  double seconds = 0;
  for (const JobList::Part *part : list_->parts())
    for (const plan::Circuit &circuit : part->plan().circuits)
      seconds += kGateSeconds * circuit.gates.size();
  return seconds;
}

bool Chooser::isCostlyToWeigh() const {
  constexpr double kProbeSeconds = 0.05;
  return allows(Method()) && guessWeighingSeconds() > kProbeSeconds;
}

bool Chooser::allows(size_t row) const {
  return row < terms_.rows.size() &&
         (terms_.protocol == "auto" || terms_.protocol == terms_.rows[row].name);
}

bool Chooser::allows(const Method &method) const {
  return allows(method.row) &&
         (method.goal == plan::Goal::Size ||
          (method.goal == plan::Goal::Depth && terms_.hasShallowPlan)) &&
         method.divisions.size() ==
             (terms_.rows[method.row].pick != nullptr ? list_->parts().size() : 0);
}

const std::vector<std::shared_ptr<const plan::Plan>> &Chooser::plansOf(plan::Goal goal) {
  auto &plans = plans_[goal];
  while (plans.size() < list_->parts().size())
    plans.push_back(list_->parts()[plans.size()]->planFor(goal));
  return plans;
}

const std::vector<Chooser::Runner> &Chooser::runnersOf(const Method &method) {
  std::vector<Runner> &runners = runners_[method];
  for (size_t part = runners.size(); part < list_->parts().size(); ++part) {
    const auto &plan = plansOf(method.goal)[part];
    const garble::Division division =
        method.divisions.empty() ? garble::Division() : method.divisions[part];
    const size_t row = !method.divisions.empty() && division == garble::Division() ? 0 : method.row;
    runners.push_back({plan, row == 0 && method.goal == plan::Goal::Size
                                 ? list_->parts()[part]->garbled()
                                 : terms_.rows[row].make(*plan, means_, division)});
  }
  return runners;
}

Choice Chooser::describe(const Method &method) {
  Choice choice{terms_.rows[method.row].name, method.goal};
  for (size_t part = 0; part < list_->parts().size(); ++part)
    addLater(choice.cost, runnersOf(method)[part].protocol->costOf(list_->parts()[part]->jobs()));
  choice.isActive = means_.isActive;
  choice.garbles[means_.garbler] = method.row == 0;
  choice.garbles[otherParty(means_.garbler)] = means_.isActive;
  for (const garble::Division &division : method.divisions)
    for (const plan::Party party : plan::kParties)
      choice.garbles[party] |=
          division == garble::Division() ? party == means_.garbler : division.gatesOf(party) != 0;
  return choice;
}

double Chooser::forecast(const Method &method, const protocol::Setting &setting) {
  double seconds = 0;
  for (size_t part = 0; part < list_->parts().size(); ++part)
    seconds += runnersOf(method)[part].protocol->forecast(list_->parts()[part]->jobs(), setting);
  return seconds;
}

double Chooser::secondsOf(const Method &method, plan::LinkSpeed link) {
  const auto secondsIn = [&](const protocol::Setting &setting) {
    return secondsToStart(setting) + forecast(method, setting);
  };
  return std::min(secondsIn(settingOn(link)), secondsIn(gpuSettingOn(link)));
}

} // namespace wavegate::session
