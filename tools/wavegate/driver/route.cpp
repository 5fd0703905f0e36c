#include "tools/wavegate/driver/route.h"

#include "runtime/support/error.h"

namespace wavegate::driver {

Route::Route(RouteOptions options) : options_(std::move(options)) {
  if (options_.listens)
    options_.endpoint = listener_.emplace(options_.endpoint, options_.link.timeout).endpoint();
}

plan::ByParty<Route> Route::local(std::chrono::milliseconds timeout) {
  const plan::ByParty<transport::Identity> keys{transport::Identity::generate(),
                                                transport::Identity::generate()};
  const auto linkOf = [&](plan::Party party) {
    return transport::LinkOptions{.identity = keys[party],
                                  .peer = keys[otherParty(party)].fingerprint(),
                                  .timeout = timeout,
                                  .meetingTimeout = std::chrono::days(30)};
  };
  Route alice({{"127.0.0.1", 0}, true, linkOf(plan::Party::Alice)});
  Route bob({alice.endpoint(), false, linkOf(plan::Party::Bob)});
  return {std::move(alice), std::move(bob)};
}

transport::Link Route::meet(std::stop_token cancel) const {
  transport::LinkOptions options = options_.link;
  options.cancel = std::move(cancel);
  return open(std::move(options));
}

void Route::tellOfGivingUp(transport::Reason reason) const {
  constexpr std::chrono::milliseconds kPatience{1500};
  const transport::LinkOptions &link = options_.link;
  try {
    open({link.identity, link.peer, std::min(link.timeout, kPatience)}).giveUp(reason);
  } catch (const Error &) { // NOLINT(bugprone-empty-catch): nobody was there to be told.
  }
}

transport::Link Route::open(transport::LinkOptions options) const {
  return listener_ ? transport::Link::accept(*listener_, std::move(options))
                   : transport::Link::connect(options_.endpoint, std::move(options));
}

} // namespace wavegate::driver
