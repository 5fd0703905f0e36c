// How two parties come to one method. Both weigh the same public figures, so that they compile a
// shallow plan at the same time; but only the evaluator's result counts, and it is sent, since two
// machines may round differently. It travels behind the first plan's digest, at no round trip.
#pragma once

#include "runtime/protocol/probe.h"
#include "runtime/session/chooser.h"

namespace wavegate::session {

struct Negotiated {
  Method method;
  protocol::Agreement agreement; ///< On the first part's small plan.
  std::optional<plan::LinkSpeed> probed;
};

struct Negotiator {
  /// The link is probed only if `speed` is empty, and the choice depends on it.
  [[nodiscard]] Negotiated negotiate(std::optional<plan::LinkSpeed> speed) const;

  transport::Link &link;
  std::shared_ptr<Chooser> chooser;
  bool decides;
  protocol::Prober prober;
  /// Calls protocol::agree() for the first part's small plan.
  std::function<protocol::Agreement(const std::function<void()> &afterSending)> agree;
};

} // namespace wavegate::session
