#include "tools/wavegate/local_pair.h"

#include "tools/wavegate/failure.h"

namespace wavegate::command {
namespace {

using driver::PartyResult;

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

/// In the party's own process.
std::string playAndPack(const Play &play, plan::Party role, const Child::Note &send) noexcept {
  Outcome outcome;
  try {
    outcome.result = play({role, send, outcome.failedToGreet});
  } catch (...) {
    outcome.failure = currentFailure();
  }
  return pack(outcome);
}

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
driver::Results supervise(const plan::ByParty<Child *> &children) {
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

driver::Results playBoth(const Play &play, const Hear &hear) {
  const auto start = [&](plan::Party role) {
    return Child([&](const Child::Note &send) { return playAndPack(play, role, send); },
                 [&hear, role](std::string_view note) { hear(role, note); });
  };
  Child alice = start(plan::Party::Alice);
  Child bob = start(plan::Party::Bob);
  return supervise({&alice, &bob});
}

} // namespace wavegate::command
