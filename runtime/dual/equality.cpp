#include "runtime/dual/equality.h"

#include "runtime/crypto/constant_time.h"
#include "runtime/crypto/random.h"
#include "runtime/protocol/messages.h"

#include <sodium.h>

namespace wavegate::dual {

EqualityTest::EqualityTest(transport::Link &link, plan::Party party, const protocol::SessionId &id,
                           std::span<const uint8_t, kSecretBytes> secret,
                           const std::function<void()> &takeTurn)
    : link_(link), party_(party), key_(crypto_hash_sha512_BYTES) {
  using Point = std::array<uint8_t, crypto_core_ristretto255_BYTES>;
  SecretVector<uint8_t> base(sizeof(Point));
  SecretVector<uint8_t> wide(crypto_core_ristretto255_NONREDUCEDSCALARBYTES);
  SecretVector<uint8_t> scalar(crypto_core_ristretto255_SCALARBYTES);
  crypto::fillRandom(as_writable_bytes(std::span(wide)));
  crypto_core_ristretto255_scalar_reduce(scalar.data(), wide.data());
  crypto_core_ristretto255_from_hash(base.data(), secret.data());
  plan::ByParty<Point> points;
  if (crypto_scalarmult_ristretto255(points[party].data(), scalar.data(), base.data()) != 0)
    throw std::logic_error("a random multiple of a hashed point is the identity");
  crypto::makePublic(points[party]);
  if (party == plan::Party::Alice)
    takeTurn();
  const Point &peer = points[otherParty(party)] =
      protocol::exchangePlain(link, protocol::kTestPoint, points[party]);
  if (party == plan::Party::Bob)
    takeTurn();

  constexpr std::string_view kTag = "wavegate test key";
  SecretVector<uint8_t> text(kTag.begin(), kTag.end());
  for (const Point &part : {id, points.alice, points.bob, Point()})
    text.insert(text.end(), part.begin(), part.end());
  // libsodium ignores the top bit of an encoding.
  if (peer.back() >= 0x80 || crypto_scalarmult_ristretto255(&text[text.size() - sizeof(Point)],
                                                            scalar.data(), peer.data()) != 0)
    fail(Fault::Peer, "the peer sent an invalid point in the test of active security");
  crypto_hash_sha512(key_.data(), text.data(), text.size());
}

protocol::SessionId EqualityTest::confirmationOf(plan::Party sender) const {
  const std::string head = fmt::format("wavegate test confirmation {:<5}", plan::keyOf(sender));
  SecretVector<uint8_t> text(head.begin(), head.end());
  text.insert(text.end(), key_.begin(), key_.end());
  protocol::SessionId confirmation;
  crypto_hash_sha256(confirmation.data(), text.data(), text.size());
  return confirmation;
}

bool EqualityTest::confirm() const {
  const protocol::SessionId received =
      protocol::exchangePlain(link_, protocol::kConfirmation, confirmationOf(party_));
  return crypto_verify_32(received.data(), confirmationOf(otherParty(party_)).data()) == 0;
}

} // namespace wavegate::dual
