#pragma once

#include "runtime/plan/party.h"
#include "runtime/transport/link.h"

namespace wavegate::driver {

struct RouteOptions {
  transport::Endpoint endpoint;
  bool listens = false; ///< At the endpoint; else it connects there.
  /// Its `cancel` is left for meet() to set.
  transport::LinkOptions link;
};

/// The way to the peer.
class Route {
public:
  /// Binds the port, if it listens.
  explicit Route(RouteOptions options);
  /// For two parties on this machine, over loopback and with throwaway keys. Each waits for the
  /// other without end, so whoever runs them must stop one if the other fails. They may be made
  /// before fork().
  [[nodiscard]] static plan::ByParty<Route> local(std::chrono::milliseconds timeout);

  /// With the port that was bound, if it listens.
  [[nodiscard]] const transport::Endpoint &endpoint() const { return options_.endpoint; }
  [[nodiscard]] const transport::Identity &identity() const { return options_.link.identity; }

  [[nodiscard]] transport::Link meet(std::stop_token cancel) const;
  /// For a party that cannot take part: looks briefly for a waiting peer, to tell it so.
  void tellOfGivingUp(transport::Reason reason) const;

private:
  [[nodiscard]] transport::Link open(transport::LinkOptions options) const;

  RouteOptions options_;
  std::optional<transport::Listener> listener_;
};

} // namespace wavegate::driver
