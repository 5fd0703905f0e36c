// The secret handshake (after Balfanz and others, 2003). docs/internals/protocol.md has its
// messages.
#pragma once

#include "runtime/membership/credential.h"

#include <functional>
#include <mutex>
#include <optional>
#include <utility>

namespace wavegate::membership {

using Tag = std::array<uint8_t, 32>;
/// Only the two ends of one TLS connection have it.
using Binding = std::array<uint8_t, 32>;

/// A member that wants to meet one in a given role. Threads may share it.
class Member {
public:
  /// What one connection's handshake starts from.
  struct Own {
    const Badge *badge; ///< It lasts as long as the member.
    Period period;
  };

  /// Both are random if the peer is revoked, and so match nothing.
  struct Tags {
    Tag ofServer;
    Tag ofClient;
    SecretVector<uint8_t> key; ///< It makes the tags of every connection with this peer.
  };

  /// Picks one of a period's badges, once for each period in which one is shown.
  using Pick = std::function<size_t(std::span<const Badge>)>;

  /// Fails with Fault::Usage if the role is none, and as own() does.
  Member(
      Credential credential, std::string peerRole, Pick pick,
      std::function<time_t()> clock = [] { return std::time(nullptr); });

  [[nodiscard]] const Credential &credential() const { return credential_; }
  [[nodiscard]] const std::string &peerRole() const { return peerRole_; }
  /// Whether the peer's clock may well be in another month.
  [[nodiscard]] bool isNearMonthsEnd() const;

  /// Fails with Fault::Input if the credential does not hold now.
  [[nodiscard]] Own own();
  /// It takes the same work for any peer, but for one that it has met: that key is kept.
  [[nodiscard]] Tags tagsFor(bool isClient, const Own &own, const Pseudonym &peer,
                             const Binding &binding);
  /// The peer's tag was right. Further connections keep this period, also past its end.
  void keep(const Own &own, const Pseudonym &peer, const Tags &tags);

private:
  [[nodiscard]] std::span<const Badge> badgesOf(Period now) const;
  [[nodiscard]] SecretVector<uint8_t> keyFor(bool isClient, const Own &own,
                                             const Pseudonym &peer) const;

  const Credential credential_;
  const std::string peerRole_;
  const Pick pick_;
  const std::function<time_t()> clock_;
  std::mutex mutex_;
  std::optional<Own> own_;
  std::optional<Pseudonym> met_;
  SecretVector<uint8_t> keyOfMet_;
};

/// One side of one connection's handshake, which the caller carries over that connection.
class Introduction {
public:
  enum class State { Waiting, Met, Refused };

  /// The member outlives this.
  Introduction(Member &member, bool isClient, const Binding &binding);

  [[nodiscard]] State state() const { return state_; }
  /// What is to be sent now. It must go out even if the peer is refused.
  [[nodiscard]] std::vector<uint8_t> takeOutgoing() { return std::exchange(outgoing_, {}); }
  /// Room for the bytes that it waits for. Tell received() how many were put there.
  [[nodiscard]] std::span<uint8_t> room() { return std::span(incoming_).subspan(filled_); }
  void received(size_t count);

private:
  void send(std::span<const uint8_t> bytes);

  Member &member_;
  const bool isClient_;
  const Binding binding_;
  const Member::Own own_;
  State state_ = State::Waiting;
  Pseudonym peer_{};
  std::optional<Member::Tags> tags_;
  std::vector<uint8_t> outgoing_;
  std::vector<uint8_t> incoming_;
  size_t filled_ = 0;
};

} // namespace wavegate::membership
