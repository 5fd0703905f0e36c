#include "runtime/membership/introduction.h"

#include "runtime/crypto/random.h"
#include "runtime/pairings/bls.h"
#include "runtime/support/error.h"

#include <sodium.h>

#include <algorithm>

namespace wavegate::membership {
namespace {

Tag randomTag() {
  Tag tag;
  crypto::fillRandom(as_writable_bytes(std::span(tag)));
  return tag;
}

} // namespace

Member::Member(Credential credential, std::string peerRole, Pick pick,
               std::function<time_t()> clock)
    : credential_(std::move(credential)), peerRole_(std::move(peerRole)), pick_(std::move(pick)),
      clock_(std::move(clock)) {
  checkRole(peerRole_);
  std::ignore = badgesOf(periodAt(clock_()));
}

bool Member::isNearMonthsEnd() const {
  constexpr time_t kClocksDiffer = 300;
  return periodAt(clock_() - kClocksDiffer) != periodAt(clock_() + kClocksDiffer);
}

std::span<const Badge> Member::badgesOf(Period now) const {
  const auto found = credential_.badges.find(now);
  if (found == credential_.badges.end())
    fail(Fault::Input,
         "the credential holds from {} to {}, and so {}; ask its authority for another",
         formatPeriod(credential_.badges.begin()->first),
         formatPeriod(credential_.badges.rbegin()->first),
         now > credential_.badges.begin()->first ? "has expired" : "not yet");
  return found->second;
}

Member::Own Member::own() {
  const std::lock_guard lock(mutex_);
  const Period now = periodAt(clock_());
  if (own_ && (met_ || own_->period == now))
    return *own_;
  const std::span<const Badge> badges = badgesOf(now);
  return own_.emplace(&badges[pick_(badges)], now);
}

SecretVector<uint8_t> Member::keyFor(bool isClient, const Own &own, const Pseudonym &peer) const {
  const SecretVector<uint8_t> other = pointOf(!isClient, peer, own.period, peerRole_);
  const SecretVector<uint8_t> value = isClient ? pairings::bls::pair(own.badge->asClient, other)
                                               : pairings::bls::pair(other, own.badge->asServer);
  // A point at infinity would give a key that anybody knows.
  constexpr uint8_t kInfinity = 0x40;
  if (value.empty() || ((own.badge->asClient[0] | own.badge->asServer[0]) & kInfinity) != 0)
    fail(Fault::Input, "the credential holds an invalid point");
  SecretVector<uint8_t> key(crypto_hash_sha256_BYTES);
  crypto_hash_sha256(key.data(), value.data(), value.size());
  return key;
}

Member::Tags Member::tagsFor(bool isClient, const Own &own, const Pseudonym &peer,
                             const Binding &binding) {
  const StackWiper wiper;
  std::unique_lock lock(mutex_);
  SecretVector<uint8_t> key = met_ == peer ? keyOfMet_ : SecretVector<uint8_t>();
  lock.unlock();
  if (key.empty())
    key = keyFor(isClient, own, peer);
  std::vector<uint8_t> text(1);
  text.insert(text.end(), binding.begin(), binding.end());
  for (const Pseudonym &each :
       {isClient ? own.badge->pseudonym : peer, isClient ? peer : own.badge->pseudonym})
    text.insert(text.end(), each.begin(), each.end());
  Tags tags{};
  for (Tag *tag : {&tags.ofServer, &tags.ofClient}) {
    crypto_auth_hmacsha256(tag->data(), text.data(), text.size(), key.data());
    ++text[0];
  }
  const std::pair random{randomTag(), randomTag()};
  if (credential_.revoked.contains(peer))
    std::tie(tags.ofServer, tags.ofClient) = random;
  tags.key = std::move(key);
  return tags;
}

void Member::keep(const Own &own, const Pseudonym &peer, const Tags &tags) {
  const std::lock_guard lock(mutex_);
  keyOfMet_ = tags.key;
  own_ = own;
  met_ = peer;
}

Introduction::Introduction(Member &member, bool isClient, const Binding &binding)
    : member_(member), isClient_(isClient), binding_(binding), own_(member.own()),
      incoming_(sizeof(Pseudonym) + (isClient ? sizeof(Tag) : 0)) {
  if (isClient)
    send(own_.badge->pseudonym);
}

void Introduction::send(std::span<const uint8_t> bytes) {
  outgoing_.insert(outgoing_.end(), bytes.begin(), bytes.end());
}

void Introduction::received(size_t count) {
  filled_ += count;
  if (filled_ < incoming_.size())
    return;
  if (!tags_) {
    std::copy_n(incoming_.begin(), peer_.size(), peer_.begin());
    tags_ = member_.tagsFor(isClient_, own_, peer_, binding_);
    if (!isClient_) {
      send(own_.badge->pseudonym);
      send(tags_->ofServer);
      incoming_.resize(sizeof(Pseudonym) + sizeof(Tag));
      return;
    }
  }
  const Tag &expected = isClient_ ? tags_->ofServer : tags_->ofClient;
  const bool isRight = crypto_verify_32(&incoming_[sizeof(Pseudonym)], expected.data()) == 0;
  if (isClient_)
    send(isRight ? tags_->ofClient : randomTag());
  if (isRight)
    member_.keep(own_, peer_, *tags_);
  state_ = isRight ? State::Met : State::Refused;
}

} // namespace wavegate::membership
