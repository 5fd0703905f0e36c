#include "runtime/session/route.h"

#include "runtime/support/error.h"
#include "runtime/support/option_names.h"
#include "runtime/transport/tls_policy.h"

#include <cmath>

namespace wavegate::session {
namespace {

std::chrono::milliseconds timeoutOf(double seconds) {
  constexpr double kShortest = 0.1; // A TLS handshake must fit.
  constexpr double kLongest = 30 * 24 * 3600;
  if (!(seconds >= kShortest && seconds <= kLongest))
    fail(Fault::Usage, "{} takes {} to {} seconds", option("timeout"), kShortest, kLongest);
  return std::chrono::milliseconds(std::llround(1000 * seconds));
}

transport::LinkOptions linkOptionsOf(const RouteOptions &options, double timeout, Notice notice) {
  const auto peer = transport::Fingerprint::parse(options.peer);
  const std::chrono::milliseconds patience = timeoutOf(timeout);
  return {.identity = transport::Identity::load(options.key),
          .peer = peer,
          .timeout = patience,
          .notice = std::move(notice)};
}

} // namespace

Route::Route(transport::Endpoint endpoint, bool listens, transport::LinkOptions link)
    : endpoint_(std::move(endpoint)), link_(std::move(link)) {
  if (listens)
    endpoint_ = listener_.emplace(endpoint_, link_.timeout).endpoint();
}

Route::Route(const RouteOptions &options, double timeout, Notice notice)
    : Route{transport::Endpoint::parse(options.address), options.listens,
            linkOptionsOf(options, timeout, std::move(notice))} {}

plan::ByParty<Route> Route::local(double timeout) {
  const plan::ByParty<transport::Identity> keys{transport::Identity::generate(),
                                                transport::Identity::generate()};
  const auto linkOf = [&](plan::Party party) {
    return transport::LinkOptions{.identity = keys[party],
                                  .peer = keys[otherParty(party)].fingerprint(),
                                  .timeout = timeoutOf(timeout),
                                  .meetingTimeout = std::chrono::days(30)};
  };
  Route alice(transport::Endpoint{"127.0.0.1", 0}, true, linkOf(plan::Party::Alice));
  Route bob(alice.endpoint(), false, linkOf(plan::Party::Bob));
  return {std::move(alice), std::move(bob)};
}

transport::Link Route::meet(std::stop_token cancel) const {
  transport::LinkOptions options = link_;
  options.cancel = std::move(cancel);
  return open(std::move(options));
}

void Route::tellOfGivingUp(transport::Reason reason) const {
  constexpr std::chrono::milliseconds kPatience{1500};
  try {
    open({link_.identity, link_.peer, std::min(link_.timeout, kPatience)}).giveUp(reason);
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): nobody was there to be told.
  }
}

transport::Link Route::open(transport::LinkOptions options) const {
  return listener_ ? transport::Link::accept(*listener_, std::move(options))
                   : transport::Link::connect(endpoint_, std::move(options));
}

std::string makeKey(const std::filesystem::path &path) {
  const auto identity = transport::Identity::generate();
  // A key that this machine may not use is refused before its fingerprint goes to a peer.
  std::ignore = transport::newTlsContext(identity);
  identity.save(path);
  return identity.fingerprint().format();
}

} // namespace wavegate::session
