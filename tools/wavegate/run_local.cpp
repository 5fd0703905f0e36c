// Each party gets a process of its own, and this one only watches them. So it can always end both,
// and their GPU contexts close at the same time.

#include "tools/wavegate/arguments.h"
#include "tools/wavegate/child.h"
#include "tools/wavegate/driver/route.h"
#include "tools/wavegate/failure.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/observer.h"
#include "tools/wavegate/results.h"

namespace wavegate::command {
namespace {

using driver::PartyResult;
using transport::Link;

/// How long a party may take to say why it left its peer.
constexpr double kExplanationSeconds = 5;

/// How a party's process ended.
struct Outcome {
  std::optional<Failure> failure;
  bool failedToGreet = false;
  PartyResult result;

  [[nodiscard]] bool blamesPeer() const { return failure && failure->fault == Fault::Peer; }
};

// No field holds a zero byte, so that can end each.
std::string pack(const Outcome &outcome) {
  const PartyResult &result = outcome.result;
  const std::vector<std::string> fields =
      outcome.failure
          ? std::vector<std::string>{std::to_string(static_cast<int>(outcome.failure->fault)),
                                     outcome.failure->text, outcome.failedToGreet ? "greeting" : ""}
          : std::vector<std::string>{"0",         result.output, result.device,
                                     result.cost, result.stats,  result.summary};
  std::string message;
  for (const std::string &field : fields)
    message += field + '\0';
  return message;
}

Outcome unpack(std::string_view message) {
  const auto next = [&] {
    std::string field(message.substr(0, message.find('\0')));
    message.remove_prefix(field.size() + 1);
    return field;
  };
  if (const int status = std::stoi(next()); status != 0)
    return {.failure = Failure{static_cast<Fault>(status), next()},
            .failedToGreet = !next().empty()};
  return {.result = {next(), next(), next(), next(), next()}};
}

class LocalRun {
public:
  explicit LocalRun(const RunArguments &arguments)
      : arguments_(arguments), backEnds_(backEndOptions(arguments)),
        routes_(driver::Route::local(driver::timeoutOf(arguments.timeout))),
        source_(loadSource(arguments)) {
    if (!arguments.prepare && !arguments.prepared)
      requireInputs(*source_, arguments.inputs);
  }

  /// In the party's own process.
  std::string play(plan::Party role) noexcept {
    Outcome outcome;
    try {
      const bool isAlice = role == plan::Party::Alice;
      std::optional<DeferredStop> stop; // It acts once all that follows is destroyed.
      driver::Task task(role, source_, taskOptions(arguments_));
      driver::Party party(role, task, inputReader(role, arguments_.inputs[role]), backEnds_[role]);
      // The peer may be waiting for its input to be typed, and the parent sees if it dies.
      Link link = routes_[role].meet(stop.emplace(DeferredStop::Work::IsCancelled).token());
      outcome.failedToGreet = true;
      party.greet(link);
      outcome.failedToGreet = false;
      outcome.result = party.run(
          link, arguments_.streams,
          consoleObserver(arguments_,
                          {.warnings = isAlice, .disclosure = isAlice, .progress = !isAlice}));
    } catch (...) {
      outcome.failure = currentFailure();
    }
    return pack(outcome);
  }

private:
  const RunArguments &arguments_;
  ByParty<driver::BackEndOptions> backEnds_;
  ByParty<driver::Route> routes_;
  std::shared_ptr<driver::Source> source_;
};

/// Of a finished child. Throws its failure, unless that may be the echo of its peer's.
Outcome collect(Child &child, plan::Party role) {
  const std::optional<std::string> message = child.message();
  if (!message)
    fail(Fault::Machine, "{}'s process {}", plan::nameOf(role), child.causeOfDeath());
  Outcome outcome = unpack(*message);
  if (outcome.failure && !outcome.blamesPeer())
    throw Failure(*outcome.failure);
  return outcome;
}

/// Waits for both results, or throws the root cause of their absence.
driver::Results supervise(const ByParty<Child *> &children) {
  const bool aliceIsFirst =
      Child::waitForAny(std::array{children.alice, children.bob}) == children.alice;
  const plan::Party firstRole = aliceIsFirst ? plan::Party::Alice : plan::Party::Bob;
  const plan::Party secondRole = plan::otherParty(firstRole);

  Outcome first = collect(*children[firstRole], firstRole);
  const auto patience = first.failure ? std::optional(kExplanationSeconds) : std::nullopt;
  if (Child::waitForAny(std::array{children[secondRole]}, patience) == nullptr)
    throw Failure(*first.failure);
  Outcome second = collect(*children[secondRole], secondRole);

  // With one program and one set of options, only the inputs can set the greetings at odds.
  if (first.failedToGreet && second.failedToGreet)
    throw Failure{Fault::Input, first.failure->text};
  if (first.failure || second.failure)
    throw Failure(first.failure ? *first.failure : *second.failure);
  driver::Results results;
  results[firstRole] = std::move(first.result);
  results[secondRole] = std::move(second.result);
  return results;
}

} // namespace

void runLocal(const RunArguments &arguments) {
  const driver::Stopwatch watch;
  LocalRun run(arguments);
  Child alice([&] { return run.play(plan::Party::Alice); });
  Child bob([&] { return run.play(plan::Party::Bob); });
  const auto results = supervise({&alice, &bob});
  printResults(results, arguments.json, watch.seconds());
}

} // namespace wavegate::command
