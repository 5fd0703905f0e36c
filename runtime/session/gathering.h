// A program with `each` runs in two parts on one link: a batch, whose results stay split into the
// parties' shares, and then a single run on those shares. Each record so pays for its own sizes.
#pragma once

#include "runtime/session/party.h"
#include "runtime/session/session.h"

namespace wavegate::session {

/// For any other program, the first part is the whole run.
class Gathering {
public:
  /// Fails if the request does not suit two parts. Both arguments outlive this.
  Gathering(const Request &request, const Observer &observer);

  /// What a Party of the first part is made of.
  [[nodiscard]] const Request &firstRequest(plan::Party party) const {
    return each_ ? firstRequests_[party] : request_;
  }
  [[nodiscard]] const Observer &firstObserver() const { return firstObserver_; }

  /// As Party::run() of `first`, which has greeted, but through both parts.
  [[nodiscard]] Outcome run(Party &first, plan::Party party, transport::Link &link,
                            const transport::Identity *identity, const storage::Standing &standing,
                            const Party::Deliver &deliver) const;
  /// As session::simulate(), for a program with `each`. It watches the second part.
  [[nodiscard]] Outcome simulate(const InputWatch &watch) const;

private:
  /// Checks the second part at once, and compiles it while the first waits for the link.
  void startCompilingSecond(uint32_t records) const;
  [[nodiscard]] Request secondRequest(std::vector<Result> shares) const;

  const Request &request_;
  std::optional<Source::Each> each_;
  ByParty<Request> firstRequests_;
  Observer firstObserver_;
};

} // namespace wavegate::session
