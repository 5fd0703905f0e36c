// Tells two parties whether their secrets are equal, and allows each one guess at the other's. It
// is CPace (draft-irtf-cfrg-cpace) on ristretto255, with the secret as the password.
#pragma once

#include "runtime/plan/party.h"
#include "runtime/protocol/handshake.h"

namespace wavegate::dual {

constexpr size_t kSecretBytes = 64;
/// A point and a confirmation.
constexpr uint64_t kBytesOfEqualityTest = 64;

class EqualityTest {
public:
  /// Exchanges the points, which tell nothing. `id` is new for each test. Fails with Fault::Peer if
  /// the peer's is no point, or the identity. Alice calls `takeTurn` before she sends hers, and Bob
  /// once he has it. So runs that wait for their turns take them in one order on both sides.
  EqualityTest(transport::Link &link, plan::Party party, const protocol::SessionId &id,
               std::span<const uint8_t, kSecretBytes> secret,
               const std::function<void()> &takeTurn);

  /// Exchanges the confirmations. The peer may learn the answer, and hang up.
  [[nodiscard]] bool confirm() const;

private:
  [[nodiscard]] protocol::SessionId confirmationOf(plan::Party sender) const;

  transport::Link &link_;
  plan::Party party_;
  SecretVector<uint8_t> key_;
};

} // namespace wavegate::dual
