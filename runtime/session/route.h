#pragma once

#include "runtime/plan/party.h"
#include "runtime/transport/link.h"

#include <filesystem>

namespace wavegate::session {

using Notice = std::function<void(const std::string &line)>;

struct RouteOptions {
  std::filesystem::path key; ///< This party's key file.
  std::string peer;          ///< The peer's fingerprint.
  std::string address;       ///< HOST:PORT.
  bool listens = false;      ///< At the address; else it connects there.
  /// With a credential, the key and the fingerprint may both be empty.
  std::filesystem::path credential;
  std::string peerRole;
  std::filesystem::path revoked; ///< A newer list than the credential's, or empty.
};

/// The way to the peer. A timeout is how many seconds the peer may be absent or silent.
class Route {
public:
  /// Binds the port, if it listens. `notice` hears of each connection that it drops.
  explicit Route(const RouteOptions &options, double timeout = 60, Notice notice = {});
  /// For two parties on this machine, over loopback and with throwaway keys. Each waits for the
  /// other without end, so whoever runs them must stop one if the other fails. They may be made
  /// before fork().
  [[nodiscard]] static plan::ByParty<Route> local(double timeout);

  /// With the port that was bound, if it listens.
  [[nodiscard]] const transport::Endpoint &endpoint() const { return endpoint_; }
  /// The same in each run with this key or credential, although that may use a throwaway key.
  [[nodiscard]] const transport::Identity &identity() const { return identity_; }
  /// What stays the same of the peer, in hexadecimal: its fingerprint, its role, or both.
  [[nodiscard]] std::vector<std::string> peerNames() const;

  [[nodiscard]] transport::Link meet(std::stop_token cancel) const;
  /// For a party that cannot take part: looks briefly for a waiting peer, to tell it so.
  void tellOfGivingUp(transport::Reason reason) const;
  /// Returns what `load` does, or tells the peer that the program did not load.
  template <typename Load>
  auto orTellOfBadProgram(const Load &load) const try {
    return load();
  } catch (...) {
    tellOfGivingUp(transport::Reason::BadProgram);
    throw;
  }

private:
  Route(transport::Endpoint endpoint, bool listens, transport::LinkOptions link);
  [[nodiscard]] transport::Link open(transport::LinkOptions options) const;

  transport::Endpoint endpoint_;
  transport::LinkOptions link_;
  transport::Identity identity_;
  std::optional<transport::Listener> listener_;
};

/// Makes a key file, never over an existing one, and returns its fingerprint.
std::string makeKey(const std::filesystem::path &path);

} // namespace wavegate::session
