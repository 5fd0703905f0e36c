#include "runtime/ot/base_ot.h"

#include "runtime/crypto/random.h"
#include "runtime/support/error.h"

#include <sodium.h>

#include <cstring>

namespace wavegate::ot {
namespace {

using Point = std::array<unsigned char, crypto_core_ristretto255_BYTES>;
using Scalar = std::array<unsigned char, crypto_core_ristretto255_SCALARBYTES>;
using WideBytes = std::array<unsigned char, crypto_core_ristretto255_HASHBYTES>;
using PointPair = std::array<Point, 2>;
using Tag = std::array<char, 16>;

constexpr Tag kPointTag = {"wavegate ot pnt"};
constexpr Tag kKeyTag = {"wavegate ot key"};

/// The receiver's pairs travel a few at a time, so that the sender, who has more to compute,
/// starts long before the last is made.
constexpr size_t kPairsPerMessage = 8;

/// A secret on the stack.
template <typename T>
struct Wiped {
  T value{};
  ~Wiped() { sodium_memzero(&value, sizeof value); }
};

/// What goes into every hash, so that no two transfers, sides or sessions share one.
struct Context {
  Block sessionId;
  uint8_t transfer;
  uint8_t side;
};

void startSodium() {
  if (sodium_init() < 0)
    fail(Fault::Machine, "cannot start libsodium");
}

void checkOwn(int status) {
  crypto::makePublic(status);
  if (status != 0)
    fail(Fault::Machine, "libsodium failed during oblivious transfer");
}

void checkPeer(bool isValid) {
  crypto::makePublic(isValid);
  if (!isValid)
    fail(Fault::Peer, "the other party sent an invalid curve point during oblivious transfer");
}

void checkReceived(const Point &point) {
  // libsodium 1.0.18 ignores the top bit, which a canonical encoding never has.
  checkPeer(point.back() < 0x80 && crypto_core_ristretto255_is_valid_point(point.data()) == 1 &&
            sodium_is_zero(point.data(), point.size()) == 0);
}

/// Hashes fixed-width fields, laid end to end.
template <typename Hash, typename... Fields>
void hashFields(Hash hash, unsigned char *digest, const Fields &...fields) {
  Wiped<std::array<unsigned char, (sizeof fields + ...)>> input;
  unsigned char *next = input.value.data();
  ((std::memcpy(next, &fields, sizeof fields), next += sizeof fields), ...);
  checkOwn(hash(digest, input.value.data(), input.value.size()));
}

void hashToPoint(Point &result, const Context &context, const Point &point) {
  Wiped<WideBytes> digest;
  hashFields(crypto_hash_sha512, digest.value.data(), kPointTag, context.sessionId,
             context.transfer, context.side, point);
  checkOwn(crypto_core_ristretto255_from_hash(result.data(), digest.value.data()));
}

/// The key that follows from the Diffie-Hellman value scalar·point.
Block deriveKey(const Context &context, const Point &senderPoint, const PointPair &pair,
                const Scalar &scalar, const Point &point) {
  Wiped<Point> product;
  checkPeer(crypto_scalarmult_ristretto255(product.value.data(), scalar.data(), point.data()) == 0);
  Wiped<std::array<unsigned char, crypto_hash_sha256_BYTES>> digest;
  hashFields(crypto_hash_sha256, digest.value.data(), kKeyTag, context.sessionId, context.transfer,
             context.side, senderPoint, pair, product.value);
  Block key{};
  std::memcpy(&key, digest.value.data(), sizeof key);
  return key;
}

/// Draws a scalar, and sets `point` to that multiple of the generator.
void drawKeyPair(Scalar &scalar, Point &point) {
  Wiped<WideBytes> bytes;
  crypto::fillRandom(std::as_writable_bytes(std::span(bytes.value)));
  crypto_core_ristretto255_scalar_reduce(scalar.data(), bytes.value.data());
  checkOwn(crypto_scalarmult_ristretto255_base(point.data(), scalar.data()));
}

void drawPoint(Point &point) {
  Wiped<WideBytes> bytes;
  crypto::fillRandom(std::as_writable_bytes(std::span(bytes.value)));
  checkOwn(crypto_core_ristretto255_from_hash(point.data(), bytes.value.data()));
}

void swapIf(uint64_t bit, PointPair &pair) {
  for (size_t i = 0; i < sizeof(Point); ++i) {
    const unsigned char difference = (pair[0][i] ^ pair[1][i]) & -bit;
    pair[0][i] ^= difference;
    pair[1][i] ^= difference;
  }
}

/// Draws `scalar` and two uniform points, of which the chosen one plus the hash of the other is
/// that multiple of the generator.
void drawPair(const Context &context, Scalar &scalar, PointPair &pair) {
  Wiped<Point> multiple;
  Wiped<Point> mask;
  drawKeyPair(scalar, multiple.value);
  drawPoint(pair[1]);
  hashToPoint(mask.value, context, pair[1]);
  checkOwn(crypto_core_ristretto255_sub(pair[0].data(), multiple.value.data(), mask.value.data()));
  swapIf(context.side, pair);
}

Block senderKey(const Context &context, const Scalar &scalar, const Point &senderPoint,
                const PointPair &pair) {
  const Point &masked = pair[context.side];
  checkReceived(masked);
  Point mask;
  Point unmasked;
  hashToPoint(mask, context, pair[1 - context.side]);
  checkPeer(crypto_core_ristretto255_add(unmasked.data(), masked.data(), mask.data()) == 0);
  return deriveKey(context, senderPoint, pair, scalar, unmasked);
}

} // namespace

std::array<BaseKeys, 2> sendBaseKeys(Channel &channel, Block sessionId) {
  startSodium();
  Wiped<Scalar> scalar;
  Point senderPoint;
  drawKeyPair(scalar.value, senderPoint);
  channel.send(std::as_bytes(std::span(senderPoint)));

  std::array keys = {BaseKeys(kBaseTransfers), BaseKeys(kBaseTransfers)};
  std::array<PointPair, kPairsPerMessage> pairs{};
  for (size_t k = 0; k < kBaseTransfers; ++k) {
    if (k % kPairsPerMessage == 0)
      channel.receive(std::as_writable_bytes(std::span(pairs)));
    for (const uint8_t side : {0, 1})
      keys[side][k] = senderKey({sessionId, static_cast<uint8_t>(k), side}, scalar.value,
                                senderPoint, pairs[k % kPairsPerMessage]);
  }
  return keys;
}

BaseKeys receiveBaseKeys(Channel &channel, Block sessionId, const Block &choices) {
  startSodium();
  const auto context = [&](size_t k) {
    return Context{sessionId, static_cast<uint8_t>(k),
                   static_cast<uint8_t>(baseChoice(choices, k))};
  };
  Wiped<std::array<Scalar, kBaseTransfers>> scalars;
  std::array<PointPair, kBaseTransfers> pairs{};
  for (size_t k = 0; k < kBaseTransfers; ++k) {
    drawPair(context(k), scalars.value[k], pairs[k]);
    if ((k + 1) % kPairsPerMessage == 0)
      channel.send(std::as_bytes(std::span(pairs).first(k + 1).last(kPairsPerMessage)));
  }

  Point senderPoint;
  channel.receive(std::as_writable_bytes(std::span(senderPoint)));
  checkReceived(senderPoint);
  BaseKeys keys(kBaseTransfers);
  for (size_t k = 0; k < kBaseTransfers; ++k)
    keys[k] = deriveKey(context(k), senderPoint, pairs[k], scalars.value[k], senderPoint);
  return keys;
}

} // namespace wavegate::ot
