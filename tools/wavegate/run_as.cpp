#include "tools/wavegate/arguments.h"
#include "tools/wavegate/console.h"
#include "tools/wavegate/interruption.h"
#include "tools/wavegate/party.h"

namespace wavegate::command {
namespace {

using transport::Link;

/// How long a party that cannot take part looks for a waiting peer, to tell it so.
constexpr std::chrono::milliseconds kFarewellTimeout{1500};

plan::Party roleNamed(const std::string &name) {
  for (const plan::Party party : kParties)
    if (name == plan::keyOf(party))
      return party;
  fail(Fault::Usage, "--as takes alice or bob, not '{}'", name);
}

transport::Endpoint endpointOf(const RunArguments &arguments) {
  if (arguments.listen.has_value() == arguments.connect.has_value())
    fail(Fault::Usage, "--as needs exactly one of --listen HOST:PORT and --connect HOST:PORT");
  return transport::Endpoint::parse(arguments.listen ? *arguments.listen : *arguments.connect);
}

/// The way to the peer.
class Route {
public:
  explicit Route(const RunArguments &arguments)
      : endpoint_(endpointOf(arguments)), peer_(transport::Fingerprint::parse(arguments.peer)),
        timeout_(timeoutOf(arguments)), identity_(transport::Identity::load(arguments.key)) {
    if (arguments.listen)
      listener_.emplace(endpoint_, timeout_);
    if (arguments.listen && endpoint_.port == 0)
      printDiagnostic(fmt::format("listening on {}\n", listener_->endpoint().format()));
  }

  [[nodiscard]] Link meet(std::stop_token cancel) const {
    return open(
        {.identity = identity_,
         .peer = peer_,
         .timeout = timeout_,
         .notice =
             [](const std::string &line) { printDiagnostic(fmt::format("wavegate: {}\n", line)); },
         .cancel = std::move(cancel)});
  }

  void tellOfGivingUp(transport::Reason reason) const {
    try {
      open({identity_, peer_, std::min(timeout_, kFarewellTimeout)}).giveUp(reason);
    } catch (const Error &) { // NOLINT(bugprone-empty-catch): nobody was there to be told.
    }
  }

private:
  [[nodiscard]] Link open(transport::LinkOptions options) const {
    return listener_ ? Link::accept(*listener_, std::move(options))
                     : Link::connect(endpoint_, std::move(options));
  }

  transport::Endpoint endpoint_;
  transport::Fingerprint peer_;
  std::chrono::milliseconds timeout_;
  transport::Identity identity_;
  std::optional<transport::Listener> listener_;
};

} // namespace

void runAs(const RunArguments &arguments) {
  const driver::Stopwatch watch;
  const plan::Party role = roleNamed(arguments.role);
  const driver::BackEndOptions backEnd = backEndOptions(arguments)[role];
  std::ignore = sourceOptions(arguments.source); // Wrong usage comes before any connection.
  const Route route(arguments);

  std::optional<DeferredStop> stop; // It acts once all that follows is destroyed.
  std::shared_ptr<driver::Source> source;
  std::optional<Task> task;
  std::optional<Party> party;
  transport::Reason reason = transport::Reason::BadProgram;
  try {
    source = loadSource(arguments);
    reason = transport::Reason::BadPreparation;
    task.emplace(role, source.get(), arguments);
    party.emplace(role, *task, arguments.input, backEnd);
    party->requireDevice();
  } catch (...) {
    route.tellOfGivingUp(task ? driver::reasonFor(std::current_exception()) : reason);
    throw;
  }

  Link link = route.meet(stop.emplace(DeferredStop::Work::IsCancelled).token());
  party->greet(link);
  ByParty<std::optional<PartyResult>> results;
  results[role] = party->run(link, arguments.streams, {});
  printResults(results, arguments.json, watch.seconds());
}

} // namespace wavegate::command
